"""JavaScript, and what TypeScript shares with it."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.languages.layout import Layout, join, upwards
from backstory.code.syntax.expressions import Reader, child, fallback, inner, literal, member, name, result, typed
from backstory.code.syntax.facts import ELEMENT, MODULE, Expression

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue")
_MODULE_FILES = ("", *_EXTENSIONS, *(f"/index{extension}" for extension in _EXTENSIONS))
# Where Vite's, Nuxt's and SvelteKit's usual aliases lead. They are set in code, or in files that are generated.
_USUAL_ALIASES = {"@": ("src", "app", ""), "~": ("src", "app", ""), "~~": ("",), "$lib": ("src/lib",)}
_CALLEE_BYTES = 10  # more than `require` has; a chain of calls makes a very long callee


def _find_module(spelled: str, importer: str, layout: Layout) -> str | None:
    # TypeScript imports `./a.js` to mean `./a.ts`.
    spelled = re.sub(r"\.[cm]?[jt]sx?$", "", spelled)
    folder = posixpath.dirname(importer)
    candidates = [join(folder, spelled)] if spelled.startswith(".") else _configured(spelled, folder, layout)
    return next((module for module in candidates if layout.file_of(module, _MODULE_FILES)), None)


def _configured(spelled: str, folder: str, layout: Layout) -> Iterator[str]:
    """Where `paths` and `baseUrl`, or a package of the same workspace, may put a module."""
    for above in upwards(folder):
        for config in ("tsconfig.json", "jsconfig.json", "tsconfig.base.json"):
            base, aliases = _path_aliases(layout.manifests(config).get(above, ""))
            for pattern, target in aliases:
                prefix = pattern.removesuffix("*")
                if spelled == pattern or (prefix != pattern and spelled.startswith(prefix)):
                    yield join(above, base, re.sub(r"\.[jt]sx?$", "", target.replace("*", spelled[len(prefix) :])))
            if base:
                yield join(above, base, spelled)
    for package, manifest in layout.manifests("package.json").items():
        named = re.search(r'"name"\s*:\s*"([^"]+)"', manifest)
        if named and f"{spelled}/".startswith(f"{named[1]}/"):
            yield from (join(package, sources, spelled[len(named[1]) + 1 :]) for sources in ("src", "", "lib"))
    alias, _, rest = spelled.partition("/")
    if alias in _USUAL_ALIASES:
        package = next((above for above in upwards(folder) if above in layout.manifests("package.json")), "")
        yield from (join(package, sources, rest) for sources in _USUAL_ALIASES[alias])


@lru_cache(maxsize=256)
def _path_aliases(config: str) -> tuple[str, list[tuple[str, str]]]:
    """A configuration's `baseUrl`, and each pattern of its `paths` with a target."""
    # These files allow comments and trailing commas, so a JSON parser would refuse many.
    base = re.search(r'(?m)^[^/\n]*"baseUrl"\s*:\s*"([^"]*)"', config)
    paths = re.search(r'"paths"\s*:\s*\{([^}]*)', config)
    listed = re.findall(r'"([^"]+)"\s*:\s*\[([^\]]*)', paths[1] if paths else "")
    aliases = [(pattern, target) for pattern, targets in listed for target in re.findall(r'"([^"]+)"', targets)]
    return base[1] if base else "", aliases


def _call(node: Node, reader: Reader) -> Expression:
    """A call's result, which for `require` and `import` is a module."""
    callee, arguments = child(node, "function"), child(node, "arguments")
    if callee and arguments and reader.start_of(callee, _CALLEE_BYTES) in ("require", "import"):
        return (MODULE + reader.text(arguments).strip("()\"'` \n"),)
    return result(node, reader)


def _cast(node: Node, reader: Reader) -> Expression:
    rule = typed(1) if node.named_child_count > 1 else inner(0)  # `as const` has no type
    return rule(node, reader)


LANGUAGE = Language(
    name="javascript",
    family="javascript",
    grammar="tree_sitter_javascript",
    queries=("ecmascript", "javascript", "jsx"),
    expressions={
        **dict.fromkeys(("identifier", "property_identifier", "private_property_identifier", "this", "super"), name),
        "shorthand_property_identifier": name,
        "member_expression": member("object", "property"),
        "call_expression": _call,
        "new_expression": result,
        "subscript_expression": inner("object", ELEMENT),
        **dict.fromkeys(("await_expression", "parenthesized_expression", "non_null_expression"), inner(0)),
        "satisfies_expression": inner(0),
        "as_expression": _cast,
        "binary_expression": fallback("??", "||"),
        "ternary_expression": inner("consequence"),
        "assignment_expression": inner("right"),
        **dict.fromkeys(("string", "template_string"), literal("string")),
        "null": literal("null"),
        "array": literal("Array"),
        "regex": literal("RegExp"),
    },
    names_closures=True,
    find_module=_find_module,
    module_files=_MODULE_FILES,
    default_exports=True,
    constructor="constructor",
    inherits_constructors=True,
    prototypes=True,
    getter=r"(\w+ )*get \w",
    dynamic=True,
    wrappers=frozenset({"Promise", "Readonly", "Partial", "Required", "NonNullable", "Omit", "Pick", "Awaited"}),
    library_results={
        **dict.fromkeys(("get", "pop", "shift", "find", "findLast", "at"), ELEMENT),
        **dict.fromkeys(("filter", "slice", "splice", "values", "concat", "sort", "reverse"), ""),
    },
    element_callbacks=frozenset({"forEach", "map", "flatMap", "filter", "find", "findIndex", "some", "every", "sort"}),
    exported=r"^export\b|exports\b",
    implicit_calls=r"(constructor|main|toString|toJSON|valueOf|then)$",
)
