"""Choosing among functions of one name by their arguments."""

import re
from collections.abc import Callable, Sequence

from msgspec import Struct

from backstory.code.index.units import Definition
from backstory.code.resolve.values import Kind, Value, Values, library_instance
from backstory.code.syntax.facts import Call, Symbol
from backstory.code.syntax.typenames import ARRAY, FUNCTION

_QUALIFIER = re.compile(r"\w*::|\bconst\b|\bstruct\b|\s")  # a C++ declaration and its definition often differ in these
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
    "CString": ("String", "string_view"),  # C++'s `const char*`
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
_NOT_FUNCTIONS = _PRIMITIVES | _FINAL | {ARRAY, "Object"}

# Costs, in the order that compilers try conversions.
_TO_OBJECT, _BOXING, _SPREADING = 20, 100, 10_000
_UNSURE = 10


class Fit(Struct):
    """How well arguments suit parameters. The lowest cost wins."""

    cost: int
    is_sure: bool = True


# An instance's class and then its supertypes, nearest first, as instances.
Ancestry = Callable[[Value], Sequence[Value]]


def shape(function: Definition) -> tuple[str, ...]:
    """What tells a function from its overloads: the types of its parameters, as they are written."""
    symbol = function.symbol
    types = tuple(_QUALIFIER.sub("", spelled) for spelled in symbol.parameters)
    return (*types, "...") if symbol.variadic else types


def takes(function: Symbol, call: Call) -> bool:
    """Whether a function accepts as many arguments as a call has."""
    count = len(call.arguments)
    return function.required <= count and (function.variadic or count <= len(function.parameters))


def has_labels(function: Symbol, call: Call) -> bool:
    """Whether a function's parameters include every label of a call's arguments."""
    parameters = function.signature.partition("(")[2]
    return all(re.search(rf"\b{label}\b", parameters) for label in call.labels)


def choose(
    candidates: Sequence[tuple[Definition, Sequence[Values]]], arguments: Sequence[Values], ancestry: Ancestry
) -> list[Definition]:
    """The best of the candidates, each given with its parameters' types; several if the arguments cannot decide."""
    fits = []
    for function, parameters in candidates:
        fit = _fit_all(function.symbol, parameters, arguments, ancestry)
        if fit:
            fits.append((fit, function, parameters))
    if not fits:
        return [function for function, _ in candidates]
    fits.sort(key=lambda found: found[0].cost)
    best, _, best_parameters = fits[0]
    unknown = [place for place, argument in enumerate(arguments) if not _instance(argument)]

    def is_rival(parameters: Sequence[Values]) -> bool:
        """Whether an argument of unknown type could favour these parameters over the best ones."""
        return not best.is_sure and any(parameters[n : n + 1] != best_parameters[n : n + 1] for n in unknown)

    return [function for fit, function, parameters in fits if fit.cost == best.cost or is_rival(parameters)]


def _fit_all(function: Symbol, types: Sequence[Values], arguments: Sequence[Values], ancestry: Ancestry) -> Fit | None:
    """How well all arguments fit a function's parameters; None if one cannot."""
    attempts = []  # the types that the arguments are matched with, and what that way of calling costs
    if function.variadic and types:
        if len(arguments) == len(types):
            attempts.append(([*types[:-1], library_instance(ARRAY, (types[-1],))], 0))
        attempts.append(([*types, *[types[-1]] * len(arguments)], _SPREADING))
    else:
        needs_defaults = len(types) > len(arguments)
        attempts.append((list(types), 1 if needs_defaults else 0))
    for wanted, cost in attempts:
        tried = [_fit(given, parameter, ancestry) for given, parameter in zip(arguments, wanted, strict=False)]
        fits = [fit for fit in tried if fit]
        if len(fits) == len(tried):
            return Fit(cost + sum(fit.cost for fit in fits), all(fit.is_sure for fit in fits))
    return None


def _instance(values: Values) -> Value | None:
    return next((value for value in values if value.kind is Kind.INSTANCE), None)


def _type_name(value: Value) -> str:
    """The name of an instance's type, as Java spells it. A type parameter counts as its bound."""
    if value.target:
        return value.target.symbol.name
    if value.is_generic:
        bound = _instance(value.arguments[0]) if value.arguments else None
        return _type_name(bound) if bound else "Object"
    return _SAME_AS.get(value.name, value.name)


def _fit(given: Values, wanted: Values, ancestry: Ancestry) -> Fit | None:
    """How well one argument fits one parameter; None if it cannot."""
    argument, parameter = _instance(given), _instance(wanted)
    if argument is None or parameter is None:
        return Fit(_UNSURE, is_sure=False)
    have, want = _type_name(argument), _type_name(parameter)
    if have == "null":
        if want in _PRIMITIVES:
            return None
        return Fit(_TO_OBJECT if want == "Object" else 1)
    if have == "lambda":
        is_class = parameter.target is not None and parameter.target.symbol.kind != "interface"
        return None if is_class or want in _NOT_FUNCTIONS else Fit(1)
    if have in _PRIMITIVES or want in _PRIMITIVES:
        return _fit_primitive(have, want, ancestry)
    if have == ARRAY and want == ARRAY:
        return _fit_elements(argument.arguments[0], parameter.arguments[0], ancestry)
    if want == "Object":
        if have == "Object":
            return Fit(0)
        return Fit(2 * _TO_OBJECT if have == ARRAY else _TO_OBJECT)
    if ARRAY in (have, want) or (want == FUNCTION and have != FUNCTION):
        return None
    return _fit_subtype(argument, parameter, ancestry)


def _fit_subtype(argument: Value, parameter: Value, ancestry: Ancestry) -> Fit | None:
    """The nearer the parameter's type is among the argument's supertypes, the better."""
    have, want = _type_name(argument), _type_name(parameter)
    supertypes = [_type_name(ancestor) for ancestor in ancestry(argument)]
    supertypes += [above for name in supertypes for above in _LIBRARY_SUPERTYPES.get(name, ())]
    if want in supertypes:
        return Fit(min(supertypes.index(want), _UNSURE - 1))
    knows_all_supertypes = have in _LIBRARY_SUPERTYPES or (argument.target and len(supertypes) == 1)
    if parameter.target and parameter.target.unit.language.converts_implicitly and not argument.target:
        return Fit(_BOXING, is_sure=False)
    if parameter.target or want in _FINAL or knows_all_supertypes:
        return None
    return Fit(_TO_OBJECT + 1, is_sure=False)


def _fit_primitive(have: str, want: str, ancestry: Ancestry) -> Fit | None:
    """The fit where either type is primitive, by boxing, unboxing and widening."""
    if want not in _PRIMITIVES:
        box = next(box for box, plain in _BOXES.items() if plain == have)
        boxed = _fit(library_instance(box), library_instance(want), ancestry)
        return Fit(_BOXING + boxed.cost) if boxed else None
    cost = _BOXING if have in _BOXES else 0
    have = _BOXES.get(have, have)
    if have == want:
        return Fit(cost)
    if have == "char":
        have = "short"  # both widen to `int` and beyond
    wider = _WIDENING[_WIDENING.index(have) + 1 :] if have in _WIDENING else ()
    return Fit(cost + 1 + wider.index(want)) if want in wider else None


def _fit_elements(given: Values, wanted: Values, ancestry: Ancestry) -> Fit | None:
    """The fit of two arrays, by their elements. An array of numbers converts to no other."""
    names = {_type_name(element) for element in (_instance(given), _instance(wanted)) if element}
    if len(names) == 2 and names & _PRIMITIVES:
        return None
    return _fit(given, wanted, ancestry)
