"""Text from logs and cards as inert HTML: it runs nothing and loads nothing. Give it text that is already masked."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.util import ClassNotFound

from backstory.core.matching import Span
from backstory.core.text import printable

# Longer texts are shown plain: both libraries, and comparing, can take quadratic time.
_LONGEST_RENDERED = 100_000
_LONGEST_HIGHLIGHTED = 30_000
_MOST_LINES_COMPARED = 2000
_FORMATTER = HtmlFormatter[str](nowrap=True, classprefix="t-")
_MARKS = (
    (r"```\w*|`", ""),
    (r"!?\[([^\[\]]*)\]\([^\s()]*[/.#][^\s()]*(?:\)|…$)", r"\1"),  # a link
    (r"(?<![\w*(/])\*\*(?!kwargs|/)(?=\S|$)|(?<![\s/])\*\*(?![A-Za-z0-9/])|^\*\*", ""),  # either end of bold text
    (r"(?<![\w*])\*(\w[^*]*?\w)\*(?![\w*])", r"\1"),
    (r"(?:^|(?<=…))#{1,6} |(?<= )#{2,6} |(?<= )# (?=[A-Z])", ""),  # a heading
    (r"\|(?: ?[:-]{2,} ?\|)+|(?<!\S)-{3,}(?!\S)", ""),  # a table's rule, or a plain one
    (r"\|\s+\|", "|"),  # the end of a row, and the start of the next
)


def markdown(text: str) -> Markup:
    text = printable(text)
    if len(text) > _LONGEST_RENDERED:
        return Markup('<p class="typed">{}</p>').format(text)
    return Markup(_MARKDOWN.render(text))


def unformatted(text: str) -> str:
    """The start of some Markdown, as the words that a reader would see."""
    blocks = []
    for block in _MARKDOWN.parse(printable(text[:600])):
        tokens = block.children or [block]
        blocks.append("".join(" " if token.type.endswith("break") else token.content for token in tokens))
    return " ".join(blocks)


def is_markdown(snippet: str) -> bool:
    """Whether it has a heading or bold words. Backticks and single stars are as common in code."""
    return bool(re.search(r"(?:^|[\s…])#{2,6} \w|(?<![\w*/(])\*\*\w[^*]*\*\*(?![A-Za-z0-9/])", snippet))


def without_markdown(snippet: str) -> str:
    """A snippet less its Markdown. It is one line and may be cut anywhere, so no parser could read it."""
    snippet = re.sub(r"^[-*>] ", "", snippet)
    pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", snippet)  # the odd ones are code, and stay as they are
    for place in range(0, len(pieces), 2):
        for pattern, kept in _MARKS:
            pieces[place] = re.sub(pattern, kept, pieces[place])
    return " ".join("".join(pieces).split())


def sentence(text: str) -> Markup:
    """One of our own sentences as HTML, in which backticks mark a command."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def code(text: str, language: str = "") -> Markup:
    """Highlighted source. `language` is its name, or a file's path."""
    text = printable(text)
    if len(text) > _LONGEST_HIGHLIGHTED:
        return escape(text)
    lexer = _lexer(PurePosixPath(language.replace("\\", "/")).name)
    return Markup(highlight(text, lexer, _FORMATTER)) if lexer else escape(text)


def code_lines(lines: Sequence[str], language: str) -> list[Markup]:
    return code("\n".join(lines), language).split("\n")[: len(lines)]


def difference(old: str, new: str, language: str = "") -> list[tuple[str, Markup]]:
    """Each line with `same`, `removed` or `added`."""
    before, after = printable(old).splitlines(), printable(new).splitlines()
    shown_before, shown_after = code_lines(before, language), code_lines(after, language)
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(before), 0, len(after))]
    if max(len(before), len(after)) <= _MOST_LINES_COMPARED:
        steps = SequenceMatcher(None, before, after).get_opcodes()
    lines = []
    for step, old_start, old_end, new_start, new_end in steps:
        if step != "equal":
            lines += [("removed", line) for line in shown_before[old_start:old_end]]
        lines += [("same" if step == "equal" else "added", line) for line in shown_after[new_start:new_end]]
    return lines


def marked(text: str, spans: Iterable[Span]) -> Markup:
    """The text with these spans marked. They are in order, and may overlap."""
    pieces, position = [], 0
    for start, end in spans:
        if end > position:
            pieces += [escape(text[position:start]), Markup("<mark>{}</mark>").format(text[max(start, position) : end])]
            position = end
    return Markup("").join([*pieces, text[position:]])


@lru_cache(maxsize=512)
def _lexer(name: str) -> Lexer | None:
    try:
        return (get_lexer_for_filename if "." in name else get_lexer_by_name)(name, stripnl=False)
    except ClassNotFound:
        return None


def _block(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    token = tokens[index]
    return f'<pre tabindex="0"><code>{code(token.content, token.info.strip().partition(" ")[0])}</code></pre>'


def _image(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """An image as its description: loading it would tell its host, and its address can carry data."""
    token = tokens[index]
    return Markup('<span class="image">{} ({})</span>').format(token.content, str(token.attrs["src"])[:200])


def _link(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """A link that can lead only to the web. Agents also link to files, which lead nowhere here."""
    target = str(tokens[index].attrs["href"])
    if not target.lower().startswith(("http://", "https://")):
        return Markup('<a title="{}">').format(target)
    return Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">').format(target)


def _cell(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """A table cell, aligned by a class: the content security policy forbids `style`."""
    token = tokens[index]
    return f'<{token.tag} class="{str(token.attrs.get("style", "")).removeprefix("text-align:")}">'


_MARKDOWN = MarkdownIt("js-default", {"breaks": True})
_MARKDOWN.add_render_rule("fence", _block)
_MARKDOWN.add_render_rule("code_block", _block)
_MARKDOWN.add_render_rule("image", _image)
_MARKDOWN.add_render_rule("link_open", _link)
_MARKDOWN.add_render_rule("th_open", _cell)
_MARKDOWN.add_render_rule("td_open", _cell)
