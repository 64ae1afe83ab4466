"""A type as any language spells it, reduced to a name and its arguments."""

import re
from functools import lru_cache

from msgspec import Struct

from backstory.code.syntax.expressions import split_path
from backstory.code.syntax.facts import MODULE, TYPED, Symbol

ARRAY, TUPLE, UNION, FUNCTION, ITERATOR = "[]", ",", "|", "=>", "++"

_MAX_CHARS = 400
# Lifetimes, quotes, qualifiers, wildcards and annotations, none of which changes the type that is meant.
_NOISE = re.compile(
    r"""'\w+\b(?![\w.\[\]]*')|["'^]|\b(?:const|mut|dyn|impl|struct|enum|union|class|final|readonly|volatile|unsigned"""
    r"""|typename|suspend|inout|some|in|out|ref|chan)\s|\?\s*(?:extends|super)\s|@\w+(?:\([^)]*\))?"""
)
_NOTHING = frozenset({"None", "null", "undefined", "nil", "false", ""})
_FUNCTION_TYPE = re.compile(r"func\b|fn\b|Fn(Mut|Once)?\(|(\(.*\)|[\w.]+)\s*(=>|->)", re.DOTALL)
_FUNCTION_LEAD = re.compile(r"^(?:fn|Fn(?:Mut|Once)?)\b")
_GO_COLLECTION = re.compile(r"(?:map)?\[[^\[\]]*\]\s*(?=[\w*\[])")  # before the element's type
_SINGLE_COLON = re.compile(r"(?<!:):(?!:)")
_ITEM_LABEL = re.compile(r"^\w+:? +(?=[\w*\[])")
_ITERATOR = re.compile(r"(.+)::\s*(?:const_)?(?:reverse_)?iterator", re.DOTALL)  # C++'s, of the collection before it
_ASSOCIATED_TYPE = re.compile(r"^\w+\s*=(?!>)")  # as in `Iterator<Item = T>`
_NAME_AND_ARGUMENTS = re.compile(r"([\w.:\\$]+)\s*(?:[<\[](.*)[>\]])?", re.DOTALL)


class TypeName(Struct, frozen=True):
    path: tuple[str, ...]  # empty if it could not be read
    arguments: tuple["TypeName", ...] = ()


@lru_cache(maxsize=1 << 13)
def parse_type(text: str) -> TypeName:
    """Read a type's source text."""
    if len(text) > _MAX_CHARS:
        return TypeName(())
    return _parse(_NOISE.sub(" ", text))


def singular(name: str) -> str:
    """What each element of a collection is called: `story` for `stories`."""
    return f"{name[:-3]}y" if name.endswith("ies") else name.removesuffix("s")


def base_names(symbol: Symbol) -> list[str]:
    """The last name of each of a class's bases: `Base` for `models.Base[T]`."""
    paths = (parse_type(base.removeprefix(TYPED)).path for (base,) in symbol.bases)
    return [path[-1] for path in paths if path]


def _parse(text: str) -> TypeName:
    text = text.strip(" \t\n*&?!:")
    if _FUNCTION_TYPE.match(text):
        return TypeName((FUNCTION,), _parameters(text))
    options = _split(text, "|&+")
    if len(options) > 1:
        return TypeName((UNION,), tuple(_parse(option) for option in options if option not in _NOTHING))
    element = _element_text(text)
    if element is not None:
        return TypeName((ARRAY,), (_parse(element),))
    if text.startswith("(") and text.endswith(")"):
        items = tuple(_parse(_ITEM_LABEL.sub("", item)) for item in _split(text[1:-1], ","))
        return items[0] if len(items) == 1 else TypeName((TUPLE,), items)
    return _named_type(text)


def _element_text(text: str) -> str | None:
    """The type of the elements, if this is an array, a slice or a map in a language's own notation."""
    for suffix in ("[]", "..."):
        if text.endswith(suffix):
            return text.removesuffix(suffix)
    if found := _GO_COLLECTION.match(text):
        return text[found.end() :]
    if text.startswith("[") and text.endswith("]"):  # Rust's `[T; 3]`, Swift's `[K: V]`
        without_length = _split(text[1:-1], ";")[0]
        return _SINGLE_COLON.split(without_length)[-1]
    return None


def _named_type(text: str) -> TypeName:
    """Read `a.Name<Arguments>` or `a.Name[Arguments]`."""
    if iterated := _ITERATOR.fullmatch(text):
        return TypeName((ITERATOR,), (_parse(iterated[1]),))
    found = _NAME_AND_ARGUMENTS.fullmatch(text)
    if not found:
        return TypeName(())
    name, listed = found.groups("")
    arguments = [argument for argument in _split(listed, ",") if argument not in ("", "...")]
    if name.endswith("Generator"):  # the rest are what it is sent, and what it returns
        arguments = arguments[:1]
    path = split_path(name)
    if name.startswith("\\"):  # PHP's global namespace
        path = (MODULE, *path)
    return TypeName(path, tuple(_parse(_ASSOCIATED_TYPE.sub("", argument)) for argument in arguments))


def _parameters(function: str) -> tuple[TypeName, ...]:
    """The parameters' types in `(name: Type, ...) => Result` or `Fn(Type) -> Result`."""
    listed = _FUNCTION_LEAD.sub("", _split(function, "=-")[0])
    if not listed.startswith("("):
        return ()
    parameters = [_SINGLE_COLON.split(each, 1) for each in _split(listed[1:-1], ",") if each]
    return tuple(_parse(parameter[-1]) for parameter in parameters if parameter[0] != "this")


def _split(text: str, separators: str) -> list[str]:
    """Split a text at the separators that are outside any brackets."""
    pieces, depth, start = [], 0, 0
    for place, character in enumerate(text):
        if character in "<[({":
            depth += 1
        elif character in ">])}" and text[place - 1] not in "-=":  # an arrow closes nothing
            depth -= 1
        if character in separators and not depth:
            pieces.append(text[start:place].strip())
            start = place + 1
    return [*pieces, text[start:].strip()]
