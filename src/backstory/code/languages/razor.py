"""Razor's pages and components. A file becomes a C# class, with a field for each expression in its markup."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from backstory.code.languages import csharp
from backstory.code.languages.embedded import Piece, after_brackets, named_by_file, on_their_lines, pascal_case

_HEADER = re.compile(r"(?m)^@(using|namespace) +([\w. =]+);?$")
_BASE = re.compile(r"(?m)^@inherits +(.+)")
_CODE = re.compile(
    r"""@\*(?s:.*?)(?:\*@|\Z) | @@
    | ^@(?:using|namespace|page|inherits|implements|layout|attribute|typeparam|rendermode|\w+TagHelper)\ (?!\().*
    | ^@model\ +(?P<model>.+) | ^@inject\ +(?P<injected>.+)
    | @(?:code|functions)\s*(?P<members>\{) | @(?P<statements>\{)
    | @foreach\s*\(\s*\S+\s+\w+\s+in\s(?P<items>.*)\)
    | (?:@(?:if|while|switch)|\belse\ if)\s*(?P<condition>\()
    | \s(?:@on\w+|On[A-Z]\w+|@bind[\w-]*)="(?!@)(?P<handler>[^"]+)" | \s@[\w:-]+=
    | (?<!\w)@(?:await\ )?(?P<expression>[A-Za-z_]\w*|(?=\())
    | <(?P<component>[A-Z][\w.]*)""",
    re.MULTILINE | re.VERBOSE,
)
_MEMBER = re.compile(r"[?!]?\.[A-Za-z_]\w*")
_MARKUP_LINE = re.compile(r"(?m)^[ \t]*(?:<\w|@:)")


def _translate(text: str, path: str) -> str:
    # The imports of these two files hold for the others.
    shared = "global " if path.endswith(("_Imports.razor", "_ViewImports.cshtml")) else ""
    header = [f"{shared if word == 'using' else ''}{word} {name};" for word, name in _HEADER.findall(text)]
    base = _BASE.search(text)
    name = pascal_case(named_by_file(path))
    if path.endswith(".cshtml"):
        name += "View"  # `Order.cshtml` must not hide the class `Order`
    opening = f"partial class {name} : {base[1]} {{" if base else f"partial class {name} {{"
    return on_their_lines(text, [(0, "".join(header) + opening), *_members(text), (len(text.rstrip()), "}")])


def _members(text: str) -> Iterator[Piece]:
    position = 0
    while found := _CODE.search(text, position):
        kind, position = found.lastgroup, found.end()
        if kind is None:
            continue
        start = found.start(kind)
        if kind == "model":
            yield start, f"{found[kind]} Model;"
        elif kind == "injected":
            yield start, f"{found[kind].rstrip('; ')};"
        elif kind == "component":
            yield start, f"object _ = new {found[kind]}();"
        elif kind == "members":
            position = after_brackets(text, start)
            yield start, text[start + 1 : position - 1]
        elif kind == "statements":
            end = after_brackets(text, start)
            if not _MARKUP_LINE.search(text, start, end):  # else its expressions are read one by one
                position = end
                yield start, f"object _ = () => {text[start:end]};"
        else:
            if kind == "condition":
                position = after_brackets(text, start)
            elif kind == "expression":
                position = _expression_end(text, position)
            end = position if kind in ("condition", "expression") else found.end(kind)
            yield start, f"object _ = {text[start:end]};"


def _expression_end(text: str, position: int) -> int:
    """An expression without brackets around it goes on while members, arguments or indexes follow."""
    while True:
        if text.startswith(("(", "["), position):
            position = after_brackets(text, position)
        elif member := _MEMBER.match(text, position):
            position = member.end()
        else:
            return position


LANGUAGE = replace(csharp.LANGUAGE, name="razor", family="csharp", queries=("csharp",), translate=_translate)
