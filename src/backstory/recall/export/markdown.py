"""A session as Markdown. No message can break out of its place, run a script or load an image."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from backstory.core.text import printable
from backstory.history.chunks import TALK_ROLES
from backstory.history.transcripts import Page
from backstory.recall.export.parts import byline, heading

_PARSER = MarkdownIt().enable("table")


def document(page: Page) -> Iterator[str]:
    yield f"# {_escaped(page.session.title)}\n\n{_escaped(byline(page.session))}\n"
    for message in page.messages:
        is_talk = message.role in TALK_ROLES
        yield f"\n{'##' if is_talk else '###'} {_escaped(heading(message))}\n"
        for text in map(printable, filter(None, (message.text, message.output))):
            yield f"\n{_quoted(text) if is_talk else _fenced(text)}\n"


def _escaped(line: str) -> str:
    return re.sub(r"[\\`*\[\]<>&~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", line)


def _quoted(text: str) -> str:
    """The quotation ends any block that the message leaves open. One with HTML or images is shown as it was typed."""
    quoted = "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))
    if "<" in text or "![" in text:
        for block in _PARSER.parse(quoted):
            for token in (block, *(block.children or ())):
                # An image's address may be defined in another message.
                if token.type in ("html_block", "html_inline", "image") or (
                    token.type == "text" and "![" in token.content
                ):
                    return _fenced(text)
    return quoted


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}text\n{text}\n{fence}"
