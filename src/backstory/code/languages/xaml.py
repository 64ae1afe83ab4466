"""XAML. A file becomes one more part of the C# class behind it, with a field for each handler and binding."""

import re

from msgspec.structs import replace

from backstory.code.languages import csharp
from backstory.code.languages.embedded import on_their_lines

_CLASS = re.compile(r'x:Class="(?:([\w.]+)\.)?(\w+)"')
# Only the name of an attribute tells an event from a text, as in `Click="Save" Content="Save"`.
_USE = re.compile(
    r"""<!--.*?(?:-->|\Z)
    | (?:Click|ed|ing|Down|Up|Enter|Leave|Move|Over|Drop|Wheel|Focus|Input|Startup|Exit|Exception|Handler|Execute)
      ="(?P<handler>\w+)"
    | \{x:Bind\s+(?:Path=)?(?P<member>\w+(?:\.\w+)*)(?![\w=:])
    | \{(?:Compiled)?Binding\s+(?:Path=)?(?P<bound>\w+(?:\.\w+)*)(?![\w=:])""",
    re.DOTALL | re.VERBOSE,
)


def _translate(text: str, path: str) -> str:
    behind = _CLASS.search(text)
    if behind is None:
        return ""
    namespace = f"namespace {behind[1]};" if behind[1] else ""
    pieces = [(behind.start(), f"{namespace}partial class {behind[2]} {{")]
    for found in _USE.finditer(text, behind.end()):
        if found["bound"]:
            pieces.append((found.start(), f"object _ = dataContext.{found['bound']};"))
        elif found.lastgroup:
            pieces.append((found.start(), f"object _ = {found[found.lastgroup]};"))
    return on_their_lines(text, [*pieces, (len(text.rstrip()), "}")])


LANGUAGE = replace(csharp.LANGUAGE, name="xaml", family="csharp", queries=("csharp",), translate=_translate)
