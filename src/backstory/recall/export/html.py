"""A session as one HTML file that runs nothing, loads nothing and links nowhere."""

from collections.abc import Iterator
from difflib import unified_diff
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from backstory.core.text import one_line, printable
from backstory.history.chunks import TALK_ROLES
from backstory.history.transcripts import Message, Page, ShownEdit
from backstory.recall.export.parts import byline, heading

_RENDERER = MarkdownIt("js-default", {"breaks": True}).disable(["image", "link", "autolink", "reference"])
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_LONGEST_COMPARED = 1000  # lines; comparing takes quadratic time


def document(page: Page) -> Iterator[str]:
    title, style = escape(page.session.title), Path(__file__).with_name("page.css").read_text("utf-8")
    yield f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
<main>
<header><h1>{title}</h1><p>{escape(byline(page.session))}</p></header>
"""
    for message in page.messages:
        yield _said(message) if message.role in TALK_ROLES else _folded(message)
    yield "<footer>Exported by Backstory, with the secrets that it recognised masked.</footer>\n</main>\n</html>\n"


def _said(message: Message) -> str:
    text = printable(message.text)
    body = _RENDERER.render(text) if message.role == "assistant" else f'<p class="typed">{escape(text)}</p>'
    label = f'<div class="label">{escape(heading(message))}</div>'
    return f'<article id="m{message.number}" class="{message.role}">{label}{body}</article>\n'


def _folded(message: Message) -> str:
    gist = message.command or next(iter([edit.path for edit in message.edits] + message.files_read), message.text)
    differences = [] if message.command else [_difference(edit) for edit in message.edits]  # a command does more
    blocks = differences or [escape(printable(message.text))]
    body = "".join(f"<pre>{block}</pre>" for block in (*blocks, escape(printable(message.output or ""))) if block)
    summary = f"{escape(heading(message))} <code>{escape(one_line(printable(gist), 100))}</code>"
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
