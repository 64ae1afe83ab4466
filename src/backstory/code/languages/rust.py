"""Rust."""

import posixpath
import re

from tree_sitter import Node

from backstory.code.languages.language import Language
from backstory.code.languages.layout import Layout, join, upwards
from backstory.code.syntax.expressions import Reader, inner, literal, member, name, result, typed
from backstory.code.syntax.facts import ELEMENT, MODULE, UNWRAP, Expression

_MODULE_FILES = (".rs", "/mod.rs", "/lib.rs", "/main.rs")
_ITEM_MACRO = re.compile(
    rb"(?m)^([ \t]*)(?!macro_rules)([\w:]{5,}!)(?= ?\{\s*(?://.*\s*)*(?:#!?\[|(?:pub|use|mod|impl|fn|struct|enum|"
    rb"trait|type|const|static|async fn|unsafe (?:impl|fn))\b|\w+! ?\{))"
)
_CALL_MACRO = re.compile(rb"!(?<=\w!)(?=\()")
_TOP_LEVEL_MACRO = re.compile(rb"(?m)^([\w:]+)_(?=\()")


def _open_macros(source: bytes) -> bytes:
    """Rewrite `cfg_x! { items }` as `extern { items }`, and `assert!(f())` as `assert_(f())`.

    The grammar leaves a macro's arguments as bare tokens, which would hide the items and calls in them.
    """
    source = _ITEM_MACRO.sub(lambda found: found[1] + b"extern".ljust(len(found[2])), source)
    return _TOP_LEVEL_MACRO.sub(rb"\1!", _CALL_MACRO.sub(b"_", source))


def _module_of(path: str) -> str:
    return re.sub(r"(^|/)(mod|lib|main)\.rs$|\.rs$", "", path)


def _find_module(spelled: str, importer: str, layout: Layout) -> str | None:
    own = _module_of(importer)
    if spelled.endswith(".rs"):  # `#[path = "unix.rs"] mod imp;`
        return _module_of(join(posixpath.dirname(importer), spelled))
    if spelled == "self":
        return own
    if spelled == "super":
        return posixpath.dirname(own)
    if spelled == "crate":
        folders = upwards(posixpath.dirname(importer))
        return next((folder for folder in folders if layout.file_of(folder, ("/lib.rs", "/main.rs"))), own)
    if spelled.startswith("./"):  # `mod name;`, whose file lies beside the root of a test or example
        beside = (join(own, spelled), join(posixpath.dirname(importer), spelled))
        return next((module for module in beside if layout.file_of(module, _MODULE_FILES)), None)
    for folder, manifest in layout.manifests("Cargo.toml").items():
        named = re.search(r'(?m)^\[package\][^\[]*?^name\s*=\s*"([^"]+)"', manifest)
        if named and named[1].replace("-", "_") == spelled:
            return join(folder, "src")
    return None


def _import_path(path: Expression) -> Expression:
    if path and path[0] in ("crate", "self", "super"):
        return (MODULE + path[0], *path[1:])
    return path


def _path(node: Node, reader: Reader) -> Expression:
    return _import_path(member("path", "name")(node, reader))


def _definition_path(node: Node, text: str, kind: str) -> Expression:
    if kind == "macro":
        return (f"{text}!",)
    return tuple(re.findall(r"\w+", text.partition("<")[0])[-1:])


_UNWRAPPING = "unwrap expect unwrap_or unwrap_or_else unwrap_or_default lock read write borrow borrow_mut"
_KEEPING = "clone as_ref as_mut as_deref take ok ok_or ok_or_else map_err iter iter_mut into_iter values context"

LANGUAGE = Language(
    name="rust",
    grammar="tree_sitter_rust",
    expressions={
        **dict.fromkeys(("identifier", "field_identifier", "type_identifier", "self", "super", "crate"), name),
        "integer_literal": name,  # as in `pair.0`
        "field_expression": member("value", "field"),
        **dict.fromkeys(("scoped_identifier", "scoped_type_identifier"), _path),
        "call_expression": result,
        "generic_function": inner("function"),
        "generic_type": inner("type"),
        "try_expression": inner(0, UNWRAP),
        "index_expression": inner(0, ELEMENT),
        "reference_expression": inner("value"),
        **dict.fromkeys(("await_expression", "parenthesized_expression", "unary_expression", "unsafe_block"), inner(0)),
        "block": inner(-1),
        "struct_expression": typed("name"),
        "type_cast_expression": typed("type"),
        "string_literal": literal("str"),
    },
    prepare=_open_macros,
    definition_path=_definition_path,
    bare_import=lambda module: (module, (f"{MODULE}./{module}",)),
    import_path=_import_path,
    find_module=_find_module,
    module_files=_MODULE_FILES,
    module_tree=True,
    self_names=frozenset({"self", "Self"}),
    super_names=frozenset(),
    open_classes=True,
    wrappers=frozenset({"Box", "Rc", "Arc", "Pin", "Cow", "Ref", "RefMut", "MutexGuard", "ManuallyDrop"}),
    library_results={**dict.fromkeys(_UNWRAPPING.split(), UNWRAP), **dict.fromkeys(_KEEPING.split(), "")},
    exported=r"^pub (?!\()|\bextern\b",
)
