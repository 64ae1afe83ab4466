"""A type as any language spells it, reduced to a name and its arguments."""

import re
from functools import lru_cache

from msgspec import Struct

from backstory.code.syntax.expressions import split_path

ARRAY, TUPLE, UNION, FUNCTION = "[]", ",", "|", "=>"

_MAX_CHARS = 400
_NOISE = re.compile(
    r"""'\w+\b(?![\w.\[\]]*')|["'^]|\b(?:const|mut|dyn|impl|struct|enum|union|class|final|readonly|volatile|unsigned"""
    r"""|typename|inout|some|in|out|ref|chan)\s|\?\s*(?:extends|super)\s|@\w+(?:\([^)]*\))?"""
)
_NOTHING = frozenset({"None", "null", "undefined", "nil", "false", ""})


class TypeName(Struct, frozen=True):
    path: tuple[str, ...]  # empty if it could not be read
    arguments: tuple["TypeName", ...] = ()


@lru_cache(maxsize=1 << 13)
def parse_type(text: str) -> TypeName:
    return _parse(_NOISE.sub(" ", text)) if len(text) <= _MAX_CHARS else TypeName(())


def _parse(text: str) -> TypeName:
    text = text.strip(" \t\n*&?!:")
    if re.match(r"func\b|fn\b|Fn(Mut|Once)?\(|(\(.*\)|[\w.]+)\s*(=>|->)", text, re.DOTALL):
        return TypeName((FUNCTION,), _parameters(text))
    if len(options := _split(text, "|&+")) > 1:
        return TypeName((UNION,), tuple(_parse(option) for option in options if option not in _NOTHING))
    if text.endswith(("[]", "...")):
        return TypeName((ARRAY,), (_parse(text[:-2] if text[-1] == "]" else text[:-3]),))
    if found := re.match(r"(?:map)?\[[^\[\]]*\]\s*(?=[\w*\[])", text):  # Go
        return TypeName((ARRAY,), (_parse(text[found.end() :]),))
    if text[:1] + text[-1:] == "[]":  # Rust's `[T; 3]`, Swift's `[K: V]`
        return TypeName((ARRAY,), (_parse(re.split(r"(?<!:):(?!:)", _split(text[1:-1], ";")[0])[-1]),))
    if text[:1] + text[-1:] == "()":
        items = tuple(_parse(re.sub(r"^\w+:? +(?=[\w*\[])", "", item)) for item in _split(text[1:-1], ","))
        return items[0] if len(items) == 1 else TypeName((TUPLE,), items)
    found = re.fullmatch(r"([\w.:\\$]+)\s*(?:[<\[](.*)[>\]])?", text, re.DOTALL)
    if not found:
        return TypeName(())
    listed = [argument for argument in _split(found[2] or "", ",") if argument not in ("", "...")]
    if found[1].endswith("Generator"):  # the rest are what it is sent, and what it returns
        listed = listed[:1]
    return TypeName((("<",) if text[0] == "\\" else ()) + split_path(found[1]), tuple(map(_parse, listed)))


def _parameters(function: str) -> tuple[TypeName, ...]:
    """Of `(name: Type, ...) => Result`."""
    listed = _split(function, "=")[0]
    named = (each.partition(":") for each in _split(listed[1:-1], ",")) if listed[:1] == "(" else ()
    return tuple(_parse(spelled) for name, _, spelled in named if name != "this")


def _split(text: str, separators: str) -> list[str]:
    """At separators outside any brackets."""
    pieces, depth, start = [], 0, 0
    for place, character in enumerate(text):
        depth += (character in "<[({") - (character in ">])}" and text[place - 1] not in "-=")
        if character in separators and not depth:
            pieces.append(text[start:place].strip())
            start = place + 1
    return [*pieces, text[start:].strip()]
