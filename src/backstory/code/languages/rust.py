"""Rust."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from backstory.code.languages.language import Language, by_method
from backstory.code.languages.layout import Layout, join, upwards
from backstory.code.syntax.expressions import Reader, child, inner, literal, member, name, result, typed
from backstory.code.syntax.facts import (
    ELEMENT,
    ENTRIES,
    MODULE,
    PAIRS,
    POSITION,
    RESULT,
    TYPED,
    UNWRAP,
    VALUES,
    Expression,
)

_MODULE_FILES = (".rs", "/mod.rs", "/lib.rs", "/main.rs")
_ITEM_MACRO = re.compile(
    rb"(?m)^([ \t]*)(?!macro_rules)([\w:]{5,}!)(?= ?\{\s*(?://.*\s*)*(?:#!?\[|(?:pub|use|mod|impl|fn|struct|enum|"
    rb"trait|type|const|static|async fn|unsafe (?:impl|fn))\b|\w+! ?\{))"
)
# Not those whose arguments are no expressions: patterns, JSON, `key => value`, or a log's `%field`.
_CALL_MACRO = re.compile(
    rb"!(?<=\w!)(?<!matches!)(?<!json!)(?<!quote!)(?=\()(?![^;]{0,300}?(?:=>|[(,=]\s*[%?]\w|\.\.\s*\}))"
)
_VECTOR_MACRO = re.compile(rb"vec!(?<![\w:]vec!)(?=\[)")
_TOP_LEVEL_MACRO = re.compile(rb"(?m)^([\w:]+)_(?=\()")
_MACRO_MARK = re.compile(rb"!\s*[(\[{]")
_CALLEE_BYTES = 20
_WRAPPING = frozenset({"Arc::new", "Rc::new", "Box::new", "Box::pin", "Pin::new", "Arc::clone", "Rc::clone"})
_GIVING_THEIR_TYPE = frozenset({"parse", "collect", "from_str", "from_slice", "downcast_ref", "downcast_mut"})
_RESULTS = {
    UNWRAP: "unwrap expect unwrap_or unwrap_or_else unwrap_or_default lock read write borrow borrow_mut",
    ENTRIES: "iter iter_mut into_iter par_iter drain",
    VALUES: "values values_mut into_values get get_mut first last last_mut next peek pop pop_front find nth max_by_key",
    PAIRS: "enumerate",
    "": "clone cloned copied to_owned to_vec as_ref as_mut as_deref as_slice take ok ok_or ok_or_else map_err context "
    "with_context filter rev skip skip_while take_while peekable chain or or_else default from",
    "String": "to_string",
}
_ELEMENT_CALLBACKS = (
    "map and_then filter filter_map flat_map for_each try_for_each find find_map any all position retain inspect "
    "is_some_and is_none_or is_ok_and take_while skip_while sort_by sort_by_key max_by_key min_by_key partition"
)


def _open_macros(source: bytes) -> bytes:
    """Rewrite `cfg_x! { items }` as `extern { items }`, and `assert!(f())` as `assert_(f())`.

    The grammar leaves a macro's arguments as bare tokens, which would hide the items and calls in them.
    """
    source = _ITEM_MACRO.sub(lambda found: found[1] + b"extern".ljust(len(found[2])), source)
    source = _VECTOR_MACRO.sub(b"    ", source)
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


def _identifier(node: Node, reader: Reader) -> Expression:
    """A name. That of a macro has its `!`."""
    is_macro = _MACRO_MARK.match(reader.source, node.end_byte)
    return (f"{reader.text(node)}!" if is_macro else reader.text(node),)


def _call(node: Node, reader: Reader) -> Expression:
    """A call's result. A box or an option stands for what it is given, and `parse::<T>()` gives a `T`."""
    function, arguments = child(node, "function"), child(node, "arguments")
    spelled = reader.start_of(function, _CALLEE_BYTES) if function else ""
    if arguments and spelled in _WRAPPING:
        return reader.read(child(arguments, 0))
    if function and function.type == "generic_function":
        called, types = reader.read(child(function, "function")), child(function, "type_arguments")
        if types and called and called[-1] in _GIVING_THEIR_TYPE:
            return typed(0)(types, reader)
    return result(node, reader)


def _calls_in_tokens(tree: Node, reader: Reader) -> Iterator[tuple[Expression, Node, Node]]:
    """Each `a::b(...)` or `a.b(...)` among a macro's tokens: the callee, its last name, and the arguments."""
    path: Expression = ()
    before = tree
    for token in tree.children:
        if token.type in ("identifier", "self", "super", "crate"):
            if before.type in ("::", "."):
                path = (*(path or ("",)), reader.text(token))
            else:
                path = () if before.type == "fn" else _identifier(token, reader)
        elif token.type in ("token_tree", "token_repetition"):
            yield from _calls_in_tokens(token, reader)
            is_call = path and (before.type == "!" or reader.start_of(token, 1) == "(")
            if is_call:
                yield path, before, token
            path = (f"{RESULT}{token.end_byte}",) if is_call else ()
        elif token.type == "::":
            path = _import_path(path)
        elif token.type == "?" and path:
            path += (UNWRAP,)
        elif token.type != "." and not (token.type == "!" and path and path[-1].endswith("!")):
            path = ()
        before = token


def _pattern_names(pattern: Node, value: Expression, reader: Reader) -> Iterator[tuple[str, Expression]]:
    """Each name in a pattern, with the part of `value` that it takes. Unnamed fields are called `0` or `Variant.0`."""
    parts = [part for part in pattern.named_children if not part.is_extra]
    if pattern.type in ("identifier", "shorthand_field_identifier"):
        if not reader.text(pattern)[:1].isupper():
            yield reader.text(pattern), value
    elif pattern.type == "ordered_field_declaration_list":
        variant = child(pattern.parent, "name") if pattern.parent and pattern.parent.type == "enum_variant" else None
        prefix = f"{reader.text(variant)}." if variant else ""
        for place, spelled in enumerate(pattern.children_by_field_name("type")):
            yield f"{prefix}{place}", (TYPED + reader.text(spelled),)
    elif pattern.type in ("struct_pattern", "tuple_struct_pattern", "tuple_pattern"):
        for part, held in _fields(pattern, parts, value, reader):
            yield from _pattern_names(part, held, reader)
    elif pattern.type == "slice_pattern":
        for part in parts:
            yield from _pattern_names(part, (*value, ELEMENT) if value else (), reader)
    elif pattern.type.endswith("_pattern"):  # `&a`, `ref a`, `a | b`, `a @ b`
        for part in parts:
            yield from _pattern_names(part, value, reader)


def _fields(pattern: Node, parts: list[Node], value: Expression, reader: Reader) -> Iterator[tuple[Node, Expression]]:
    """The patterns inside a tuple, a struct or a variant, each with its value."""
    variant = ""
    if pattern.type != "tuple_pattern":
        spelled, *parts = parts
        enum, _, variant = reader.text(spelled).rpartition("::")
        if enum.rpartition("::")[2][:1].isupper():
            value = (TYPED + enum,)
        elif not value and pattern.type == "struct_pattern":
            value = (TYPED + reader.text(spelled),)
    for place, part in enumerate(parts):
        if part.type == "remaining_field_pattern":
            value = ()  # what follows `..` is counted from the end
        named = child(part, "name") if part.type == "field_pattern" else None
        if named:
            part, step = child(part, "pattern") or named, reader.text(named)
        elif variant:
            step = UNWRAP if variant in ("Some", "Ok") else f"{variant}.{place}"
        else:
            step = f"{POSITION}{place}"
        yield part, (*value, step) if value else ()


LANGUAGE = Language(
    name="rust",
    grammar="tree_sitter_rust",
    expressions={
        **dict.fromkeys(("field_identifier", "type_identifier", "self", "super", "crate"), name),
        "identifier": _identifier,
        "integer_literal": name,  # as in `pair.0`
        "field_expression": member("value", "field"),
        **dict.fromkeys(("scoped_identifier", "scoped_type_identifier"), _path),
        "call_expression": _call,
        "if_expression": inner("consequence"),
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
    pattern_names=_pattern_names,
    calls_in_tokens=_calls_in_tokens,
    definition_path=_definition_path,
    bare_import=lambda module: (module, (f"{MODULE}./{module}",)),
    import_path=_import_path,
    find_module=_find_module,
    module_files=_MODULE_FILES,
    module_tree=True,
    self_names=frozenset({"self", "Self"}),
    super_names=frozenset(),
    open_classes=True,
    extensions=True,
    wrappers=frozenset({"Box", "Rc", "Arc", "Pin", "Cow", "Ref", "RefMut", "MutexGuard", "ManuallyDrop"}),
    library_results=by_method(_RESULTS),
    element_callbacks=frozenset(_ELEMENT_CALLBACKS.split()),
    exported=r"^pub (?!\()|\bextern\b",
)
