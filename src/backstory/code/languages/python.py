"""Python."""

import posixpath
import sys

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.languages.layout import Layout, join, shared_depth
from backstory.code.syntax.expressions import Reader, child, inner, literal, member, name, result
from backstory.code.syntax.facts import ELEMENT, LISTED, MODULE, PAIRS, TYPED, Expression

_MODULE_FILES = (".py", "/__init__.py", ".pyi", "/__init__.pyi")
# The steps by which a built-in function's result follows from its first argument.
_FROM_ARGUMENT: dict[str, Expression] = {
    **dict.fromkeys(("list", "tuple", "set", "sorted", "reversed", "iter"), (LISTED,)),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), ()),
    "next": (ELEMENT,),
    "enumerate": (PAIRS,),
}
_CASTS = ("cast", "typing.cast", "t.cast")
_CALLEE_BYTES = 20  # more than any of those names has; a chain of calls makes a very long callee


def _find_module(spelled: str, importer: str, layout: Layout) -> str | None:
    dotted = spelled.lstrip(".")
    tail = dotted.replace(".", "/")
    levels = len(spelled) - len(dotted)
    if levels:
        return join(posixpath.dirname(importer), *[".."] * (levels - 1), tail)
    found = []  # in a form that sorts best first: regular packages, near the importer, with short paths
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
        return tail.partition("/")[2]  # the repository's root is itself the package
    return min(found)[-1] if found else None


def _bare_import(module: str) -> tuple[str, Expression]:
    """`import a.b` binds `a`."""
    top = module.partition(".")[0]
    return top, (MODULE + top,)


def _call(node: Node, reader: Reader) -> Expression:
    """A call's result. That of a cast, and of some built-in functions, follows from the first argument."""
    callee, arguments = child(node, "function"), child(node, "arguments")
    spelled = reader.start_of(callee, _CALLEE_BYTES) if callee else ""
    first = child(arguments, 0) if arguments and (spelled in _CASTS or spelled in _FROM_ARGUMENT) else None
    if first is None:
        return result(node, reader)
    if spelled in _CASTS:
        return (TYPED + reader.text(first),)
    value = reader.read(first)
    return value + _FROM_ARGUMENT[spelled] if value else result(node, reader)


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
    bare_import=_bare_import,
    find_module=_find_module,
    module_files=_MODULE_FILES,
    submodules=True,
    self_names=frozenset({"self", "cls"}),
    constructor="__init__",
    inherits_constructors=True,
    super_constructs=False,
    dynamic=True,
    wrappers=frozenset({"Optional", "Union", "Final", "ClassVar", "Annotated", "Awaitable", "Type", "type"}),
    library_results={"get": ELEMENT, "pop": ELEMENT, "values": "", "items": PAIRS, "copy": ""},
    exported=r"\bdef [^_]|\bclass [^_]",
    implicit_calls=r"__\w+__$|main$",
)
