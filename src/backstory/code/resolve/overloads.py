"""Choosing among functions of one name by their arguments."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from backstory.code.resolve.typenames import ARRAY, FUNCTION
from backstory.code.resolve.units import Definition, Kind, Value, Values
from backstory.code.syntax.facts import Call, Symbol

_WIDENING = ("byte", "short", "int", "long", "float", "double")
_PRIMITIVES = frozenset({*_WIDENING, "char", "boolean"})
_SAME_AS = {"bool": "boolean", "Bool": "boolean", "Int": "int", "string": "String", "object": "Object", "Any": "Object"}
_BOXES = {"Integer": "int", "Character": "char", **{name.title(): name for name in (*_WIDENING, "boolean")}}
_COLLECTION = ("Collection", "Iterable")
# Nearest first. Library types that are not listed here may have any supertype.
_LIBRARY_SUPERTYPES: dict[str, tuple[str, ...]] = {
    **{box: ("Number", "Comparable", "Serializable") for box, plain in _BOXES.items() if plain in _WIDENING},
    **dict.fromkeys(("Character", "Boolean", "Date", "Calendar"), ("Comparable", "Serializable")),
    "String": ("CharSequence", "string_view", "Comparable", "Serializable"),
    **dict.fromkeys(("StringBuilder", "StringBuffer"), ("CharSequence", "Appendable", "Serializable")),
    **dict.fromkeys(("ArrayList", "LinkedList"), ("List", *_COLLECTION)),
    **dict.fromkeys(("HashSet", "TreeSet", "LinkedHashSet"), ("Set", *_COLLECTION)),
    **dict.fromkeys(("HashMap", "TreeMap", "LinkedHashMap"), ("Map",)),
    **dict.fromkeys(("List", "Set", "Queue"), (*_COLLECTION, "IEnumerable", "IList", "Seq")),
    "Collection": ("Iterable",),
    "Class": ("Type",),
    **dict.fromkeys(("Object", "CharSequence", "Number", "Iterable", "Iterator", "Map", "Locale"), ()),
}
_FINAL = frozenset({"String", "StringBuilder", "StringBuffer", "Class", "Locale", *_BOXES})

# Costs, in the order that compilers try conversions.
_TO_OBJECT, _BOXING, _SPREADING = 20, 100, 10_000
_UNSURE = 10


class Fit(Struct):
    cost: int
    is_sure: bool = True


# An instance's class and then its supertypes, nearest first, as instances.
Ancestry = Callable[[Value], Sequence[Value]]


def takes(function: Symbol, call: Call) -> bool:
    count = len(call.arguments)
    return function.required <= count and (function.variadic or count <= len(function.parameters))


def has_labels(function: Symbol, call: Call) -> bool:
    return all(re.search(rf"\b{label}\b", function.signature.partition("(")[2]) for label in call.labels)


def choose(
    candidates: Sequence[tuple[Definition, Sequence[Values]]], arguments: Sequence[Values], ancestry: Ancestry
) -> list[Definition]:
    """The best of the candidates, each given with its parameters' types; several if the arguments cannot decide."""
    fits = [
        (fit, function, parameters)
        for function, parameters in candidates
        if (fit := _fit_all(function.symbol, parameters, arguments, ancestry))
    ]
    if not fits:
        return [function for function, _ in candidates]
    fits.sort(key=lambda found: found[0].cost)
    best, _, best_parameters = fits[0]
    unknown = [place for place, argument in enumerate(arguments) if not _instance(argument)]
    return [
        function
        for fit, function, parameters in fits
        if fit.cost == best.cost
        or (not best.is_sure and any(parameters[n : n + 1] != best_parameters[n : n + 1] for n in unknown))
    ]


def _fit_all(function: Symbol, types: Sequence[Values], arguments: Sequence[Values], ancestry: Ancestry) -> Fit | None:
    attempts = [(list(types), int(len(types) > len(arguments)))]  # one that needs no defaults is better
    if function.variadic and types:
        as_array = (Value(Kind.INSTANCE, name=ARRAY, arguments=(types[-1],)),)
        attempts = [([*types[:-1], as_array], 0)] if len(arguments) == len(types) else []
        attempts.append(([*types, *[types[-1]] * len(arguments)], _SPREADING))
    for wanted, cost in attempts:
        fits = [_fit(given, parameter, ancestry) for given, parameter in zip(arguments, wanted, strict=False)]
        if all(fits):
            return Fit(cost + sum(fit.cost for fit in fits if fit), all(fit.is_sure for fit in fits if fit))
    return None


def _instance(values: Values) -> Value | None:
    return next((value for value in values if value.kind is Kind.INSTANCE), None)


def _name(value: Value) -> str:
    if value.target:
        return value.target.symbol.name
    if value.is_generic:
        return _name(bound) if (bound := _instance(value.arguments[0] if value.arguments else ())) else "Object"
    return _SAME_AS.get(value.name, value.name)


def _fit(given: Values, wanted: Values, ancestry: Ancestry) -> Fit | None:
    argument, parameter = _instance(given), _instance(wanted)
    if argument is None or parameter is None:
        return Fit(_UNSURE, is_sure=False)
    have, want = _name(argument), _name(parameter)
    if have == "null":
        return None if want in _PRIMITIVES else Fit(_TO_OBJECT if want == "Object" else 1)
    if have == "lambda":
        is_class = parameter.target is not None and parameter.target.symbol.kind != "interface"
        return None if is_class or want in _PRIMITIVES or want in _FINAL or want in (ARRAY, "Object") else Fit(1)
    if have in _PRIMITIVES or want in _PRIMITIVES:
        return _fit_primitive(have, want, ancestry)
    if have == want == ARRAY:
        return _fit_elements(argument.arguments[0], parameter.arguments[0], ancestry)
    if want == "Object":
        return Fit(0 if have == want else _TO_OBJECT + (have == ARRAY) * _TO_OBJECT)
    if ARRAY in (have, want) or want == FUNCTION != have:
        return None
    names = [_name(ancestor) for ancestor in ancestry(argument)] if argument.target else [have]
    names += [above for name in names for above in _LIBRARY_SUPERTYPES.get(name, ())]
    if want in names:
        return Fit(min(names.index(want), _UNSURE - 1))
    if parameter.target or want in _FINAL or have in _LIBRARY_SUPERTYPES or (argument.target and len(names) == 1):
        return None
    return Fit(_TO_OBJECT + 1, is_sure=False)


def _fit_primitive(have: str, want: str, ancestry: Ancestry) -> Fit | None:
    if want not in _PRIMITIVES:
        box = next(box for box, plain in _BOXES.items() if plain == have)
        boxed = _fit((Value(Kind.INSTANCE, name=box),), (Value(Kind.INSTANCE, name=want),), ancestry)
        return boxed and Fit(_BOXING + boxed.cost)
    cost = _BOXING if have in _BOXES else 0
    have = _BOXES.get(have, have)
    if have == want:
        return Fit(cost)
    wider = _WIDENING[2:] if have == "char" else _WIDENING[_WIDENING.index(have) + 1 :] if have in _WIDENING else ()
    return Fit(cost + 1 + wider.index(want)) if want in wider else None


def _fit_elements(given: Values, wanted: Values, ancestry: Ancestry) -> Fit | None:
    """An array of numbers converts to no other."""
    names = {_name(element) for element in (_instance(given), _instance(wanted)) if element}
    return None if len(names) == 2 and names & _PRIMITIVES else _fit(given, wanted, ancestry)
