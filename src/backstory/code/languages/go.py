"""Go."""

import re

from backstory.code.languages.language import Language
from backstory.code.languages.layout import Layout, join
from backstory.code.syntax.expressions import inner, literal, member, name, result, typed
from backstory.code.syntax.facts import ELEMENT, MODULE, Expression


def _find_module(spelled: str, importer: str, layout: Layout) -> str | None:
    """A package's folder, after a slash: by `go.mod`, in `vendor`, or else by the repository's own name."""
    modules = layout.manifests("go.mod")
    for folder, manifest in sorted(modules.items(), key=lambda item: -len(item[0])):
        named = re.search(r'(?m)^module\s+"?([^\s"]+)', manifest)
        if named and f"{spelled}/".startswith(f"{named[1]}/"):
            return "/" + join(folder, spelled[len(named[1]) + 1 :])
    if f"vendor/{spelled}" in layout.folders:
        return f"/vendor/{spelled}"
    _, inside, rest = f"{spelled}/".partition(f"/{layout.root.name}/")
    return "/" + rest.rstrip("/") if inside and not modules else None


def _bare_import(module: str) -> tuple[str, Expression]:
    """By convention a package is named after the last part of its path, without any version or `go-`."""
    last = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2]
    return last.removeprefix("go-").removesuffix("-go"), (MODULE + module,)


LANGUAGE = Language(
    name="go",
    grammar="tree_sitter_go",
    expressions={
        **dict.fromkeys(("identifier", "field_identifier", "type_identifier", "package_identifier"), name),
        "selector_expression": member("operand", "field"),
        "qualified_type": member("package", "name"),
        "call_expression": result,
        "index_expression": inner("operand", ELEMENT),
        "slice_expression": inner("operand"),
        "unary_expression": inner("operand"),
        **dict.fromkeys(("parenthesized_expression", "expression_list", "pointer_type", "generic_type"), inner(0)),
        **dict.fromkeys(
            ("composite_literal", "type_assertion_expression", "type_conversion_expression"), typed("type")
        ),
        "interpreted_string_literal": literal("string"),
    },
    bare_import=_bare_import,
    find_module=_find_module,
    folder_packages=True,
    self_names=frozenset(),
    super_names=frozenset(),
    open_classes=True,
    structural=True,
    capitals_mean_classes=False,
    exported=r"^(func (\([^)]*\) )?|type )?[A-Z]",
    implicit_calls=r"(main|init)$",
)
