"""Python."""

import posixpath
import sys
from typing import TYPE_CHECKING

from backstory.code.languages.language import Language
from backstory.code.languages.layout import Layout, join, shared_depth
from backstory.code.syntax.expressions import Reader, child, inner, literal, member, name, result
from backstory.code.syntax.facts import ELEMENT, LISTED, MODULE, PAIRS, TYPED, Expression

if TYPE_CHECKING:
    from tree_sitter import Node

_MODULE_FILES = (".py", "/__init__.py", ".pyi", "/__init__.pyi")
# The steps by which a built-in function's result follows from its first argument.
_FROM_ARGUMENT: dict[str, Expression] = {
    **dict.fromkeys(("list", "tuple", "set", "sorted", "reversed", "iter"), (LISTED,)),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), ()),
    "next": (ELEMENT,),
    "enumerate": (PAIRS,),
}


def _find_module(spelled: str, importer: str, layout: Layout) -> str | None:
    dotted = spelled.lstrip(".")
    tail = dotted.replace(".", "/")
    if levels := len(spelled) - len(dotted):
        return join(posixpath.dirname(importer), *[".."] * (levels - 1), tail)
    found = []
    for stem in layout.ending_in(tail):
        search_path = stem.removesuffix(tail)
        # Only a folder that is no package can be on the search path.
        if search_path and f"{search_path}__init__.py" in layout.paths:
            continue
        is_regular = layout.file_of(stem, _MODULE_FILES) is not None
        is_near = importer.startswith(search_path)
        if dotted.partition(".")[0] in sys.stdlib_module_names and not (is_near and is_regular):
            continue
        if is_regular or (stem in layout.folders and (is_near or search_path == "src/")):
            found.append((not is_regular, -shared_depth(search_path, importer), len(stem), stem))
    if not found and dotted.partition(".")[0] == layout.root.name and "__init__.py" in layout.paths:
        return tail.partition("/")[2]
    return min(found)[-1] if found else None


def _call(node: "Node", reader: Reader) -> Expression:
    callee, arguments = child(node, "function"), child(node, "arguments")
    spelled = reader.text(callee) if callee and callee.end_byte - callee.start_byte < 14 else ""
    is_cast = spelled in ("cast", "typing.cast", "t.cast")
    if (is_cast or spelled in _FROM_ARGUMENT) and arguments and (first := child(arguments, 0)):
        if is_cast:
            return (TYPED + reader.text(first),)
        if value := reader.read(first):
            return value + _FROM_ARGUMENT[spelled]
    return result(node, reader)


LANGUAGE = Language(
    name="python",
    grammar="tree_sitter_python",
    expressions={
        "identifier": name,
        "attribute": member("object", "attribute"),
        "call": _call,
        "subscript": inner("value", ELEMENT),
        "await": inner(0),
        "parenthesized_expression": inner(0),
        "conditional_expression": inner(0),
        "boolean_operator": inner("right"),
        "assignment": inner("right"),
        "none": literal("None"),
        "string": literal("str"),
        "concatenated_string": literal("str"),
        **dict.fromkeys(("list", "list_comprehension"), literal("list")),
        **dict.fromkeys(("dictionary", "dictionary_comprehension"), literal("dict")),
        **dict.fromkeys(("set", "set_comprehension"), literal("set")),
    },
    bare_import=lambda module: (top := module.partition(".")[0], (MODULE + top,)),
    find_module=_find_module,
    module_files=_MODULE_FILES,
    submodules=True,
    self_names=frozenset({"self", "cls"}),
    constructor="__init__",
    dynamic=True,
    wrappers=frozenset({"Optional", "Union", "Final", "ClassVar", "Annotated", "Awaitable", "Type", "type"}),
    library_results={"get": ELEMENT, "pop": ELEMENT, "values": "", "items": PAIRS, "copy": ""},
    exported=r"\bdef [^_]|\bclass [^_]",
    implicit_calls=r"__\w+__$|main$",
)
