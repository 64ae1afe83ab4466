"""A session as a document. No message can break out of its place, run a script or load an image."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from backstory.core.redaction import redact
from backstory.core.text import one_line, printable
from backstory.history.sessions import Session
from backstory.history.transcripts import Message, Page, ShownEdit

_PARSER = MarkdownIt().enable("table")
_RENDERER = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_LONGEST_COMPARED = 1000  # lines; comparing takes quadratic time


def as_html(page: Page) -> Iterator[str]:
    """One file that runs nothing, loads nothing and links nowhere."""
    title, style = escape(page.session.title), Path(__file__).with_name("page.css").read_text("utf-8")
    yield f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
<main>
<header><h1>{title}</h1><p>{escape(_byline(page.session))}</p></header>
"""
    for message in page.messages:
        yield _said(message) if message.is_talk else _folded(message)
    yield "<footer>Exported by Backstory, with the secrets that it recognised masked.</footer>\n</main>\n</html>\n"


def _said(message: Message) -> str:
    text = printable(message.text)
    body = _RENDERER.render(text) if message.role == "assistant" else f'<p class="typed">{escape(text)}</p>'
    label = f'<div class="label">{escape(_heading(message))}</div>'
    return f'<article id="m{message.number}" class="{message.role}">{label}{body}</article>\n'


def _folded(message: Message) -> str:
    gist = message.command or next(iter([edit.path for edit in message.edits] + message.files_read), message.text)
    differences = [] if message.command else [_difference(edit) for edit in message.edits]  # a command does more
    blocks = differences or [escape(printable(message.text))]
    body = "".join(f"<pre>{block}</pre>" for block in (*blocks, escape(printable(message.output or ""))) if block)
    summary = f"{escape(_heading(message))} <code>{escape(one_line(printable(gist), 100))}</code>"
    kind = "failed" if message.ok is False else "work"
    return f'<details id="m{message.number}" class="{kind}"><summary>{summary}</summary>{body}</details>\n'


def _difference(edit: ShownEdit) -> str:
    old, new = printable(edit.old).splitlines(), printable(edit.new).splitlines()
    lines = list(unified_diff(old, new, n=_LONGEST_COMPARED))[3:] if max(len(old), len(new)) < _LONGEST_COMPARED else []
    lines = lines or [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    tags = {"-": "del", "+": "ins"}
    marked = [f"<{tag}>{escape(line)}</{tag}>" if (tag := tags.get(line[0])) else escape(line) for line in lines]
    what = f"{edit.kind} {edit.path}" + (f" → {edit.moved_to}" if edit.moved_to else "")
    return "\n".join([f"<b>{escape(printable(what))}</b>", *marked])


def as_markdown(page: Page) -> Iterator[str]:
    yield f"# {_escaped(page.session.title)}\n\n{_escaped(_byline(page.session))}\n"
    for message in page.messages:
        yield f"\n{'##' if message.is_talk else '###'} {_escaped(_heading(message))}\n"
        for text in map(printable, filter(None, (message.text, message.output))):
            yield f"\n{_quoted(text) if message.is_talk else _fenced(text)}\n"


def _escaped(line: str) -> str:
    return re.sub(r"[\\`*\[\]<>&~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", line)


def _quoted(text: str) -> str:
    """The text as a quotation, which ends any block that it leaves open. With HTML or images, it is fenced instead."""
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


def _byline(session: Session) -> str:
    return one_line(" · ".join(filter(None, (session.facts(), session.describe_cost(), session.id))), 1000)


def _heading(message: Message) -> str:
    label = one_line(redact(message.label()), 100)
    return f"{label} · {message.time:%Y-%m-%d %H:%M}" if message.time else label
