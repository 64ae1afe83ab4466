"""What Vue, Svelte and Astro share: a file is one component, made of scripts and of markup that uses their names."""

import re
from collections.abc import Callable, Iterable, Iterator

from backstory.code.languages.embedded import Piece, after_brackets, on_their_lines

_ATTRIBUTES = r"""(?>(?:"[^"]*"|'[^']*'|[^<>"'])*)"""
_NOT_MARKUP = re.compile(
    rf"<!--.*?(?:-->|\Z)|<(?P<tag>script|style)(?P<attributes>\s{_ATTRIBUTES})?(?<!/)>(?P<body>.*?)(?:</(?P=tag)\s*>|\Z)",
    re.DOTALL,
)
_FRONT_MATTER = re.compile(r"\s*---\n(.*?)^---", re.DOTALL | re.MULTILINE)
_OPTIONS = re.compile(r"\bexport default\s+(?:(?:defineComponent|defineNuxtComponent|Vue\.extend)(?=\(\s*\{)|(?=\{))")
_BRACE_OR_USE = re.compile(r"\{|<(?P<component>[A-Z][\w.]*)|\s(?:use|transition|in|out|animate):(?P<action>[\w.]+)")

ReadMarkup = Callable[[str, int, int], Iterable[Piece]]  # the code in a text between two offsets


def translate_component(text: str, read_markup: ReadMarkup) -> str:
    """A component as one TypeScript module, whose default export is the component."""
    pieces: list[Piece] = []
    position = 0
    has_options = _OPTIONS.search(text) is not None
    if not has_options:
        pieces.append((0, "export default function () {};"))
    # As in Vue's own compiled code, `with` lets the markup see the members of an object of options.
    opening = "{"
    if has_options:
        setup = "with ($self.setup()) {" if re.search(r"\bsetup\s*\(", text) else "{"
        opening = "export {default as $self}; with ($self) {" + setup
    closing = "}};" if has_options else "};"

    def add_markup(start: int, end: int) -> None:
        found = list(read_markup(text, start, end))
        if found:
            pieces.extend([(found[0][0], ";" + opening), *found, (found[-1][0], closing)])

    if front_matter := _FRONT_MATTER.match(text):
        pieces.append((front_matter.start(1), front_matter[1]))
        position = front_matter.end()
    # A comment is blanked rather than cut at, since it may stand inside a loop.
    text = _NOT_MARKUP.sub(lambda found: found[0] if found["tag"] else re.sub(r".", " ", found[0]), text)
    for block in _NOT_MARKUP.finditer(text, position):
        add_markup(position, block.start())
        if block["tag"] == "script" and "json" not in (block["attributes"] or ""):
            pieces.append((block.start("body"), ";" + _OPTIONS.sub("export default ", block["body"])))
        position = block.end()
    add_markup(position, len(text))
    return on_their_lines(text, pieces)


def braced_code(text: str, start: int, end: int, statement: Callable[[str], str]) -> Iterator[Piece]:
    """The components that markup uses, and the `statement` for each `{...}` in it."""
    while found := _BRACE_OR_USE.search(text, start, end):
        if found[0] == "{":
            start = after_brackets(text, found.start())
            yield found.start(), statement(text[found.end() : start - 1])
        else:
            start = found.end()
            yield start, f"{found['component'] or found['action']}();"


def evaluated(expression: str) -> str:
    """A statement that evaluates an expression."""
    expression = expression.removeprefix("...")
    is_empty = not re.sub(r"(?s)/\*.*?\*/", "", expression).strip()
    return "" if is_empty else f"({expression});"
