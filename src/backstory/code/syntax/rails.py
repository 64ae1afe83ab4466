"""The routes that a Rails application draws in `config/routes.rb`."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from backstory.code.languages.embedded import pascal_case
from backstory.code.syntax.expressions import Reader
from backstory.code.syntax.facts import Call
from backstory.code.syntax.mounts import join_paths

_VERBS = ("get", "post", "put", "patch", "delete", "options", "match")
# Each action of a resource: its verb, whether it concerns one member, and the end of its path.
_ACTIONS = {
    "index": ("GET", False, ""),
    "create": ("POST", False, ""),
    "new": ("GET", False, "new"),
    "show": ("GET", True, ""),
    "edit": ("GET", True, "edit"),
    "update": ("PATCH|PUT", True, ""),
    "destroy": ("DELETE", True, ""),
}


class _Place(Struct, frozen=True):
    """What the blocks around a statement give to it."""

    path: str = ""
    module: str = ""
    controller: str = ""
    collection: str = ""  # the paths of the resource around
    member: str = ""


class _Statement:
    def __init__(self, node: Node, reader: Reader) -> None:
        self.node = node
        method, arguments = node.child_by_field_name("method"), node.child_by_field_name("arguments")
        self.word = reader.text(method) if method else ""
        self.values: list[str] = []
        self.options: dict[str, str] = {}
        for argument in arguments.named_children if arguments else ():
            key, value = argument.child_by_field_name("key"), argument.child_by_field_name("value")
            if key is None or value is None:
                self.values.append(_plain(reader.text(argument)))
            elif key.type == "string":  # `get "books" => "books#index"`
                self.values.append(_plain(reader.text(key)))
                self.options["to"] = _plain(reader.text(value))
            else:
                self.options[_plain(reader.text(key))] = _plain(reader.text(value))
        self.first = self.values[0] if self.values else ""

    def listed(self, option: str) -> list[str]:
        return re.findall(r"(?<!%)\b\w+", self.options.get(option, ""))


def drawn_routes(draw: Node, scope: int, reader: Reader) -> Iterator[Call]:
    """A registration for each route in the block of `routes.draw`."""
    for node, route, module, target in _routes_in(draw, _Place(), reader):
        controller, _, action = target.partition("#")
        if controller and re.fullmatch(r"[\w/]+#\w+", target):
            whole = controller if controller.startswith("/") else f"{module}/{controller}"
            classes = [pascal_case(part) for part in f"{whole}_controller".split("/") if part]
            yield Call((*classes, action), node.start_point[0] + 1, scope, -node.end_byte, route=route)


def _routes_in(holder: Node, place: _Place, reader: Reader) -> Iterator[tuple[Node, str, str, str]]:
    """The statement, route, module and `controller#action` of each route inside a node."""
    for node in holder.named_children:
        if node.type != "call":
            yield from _routes_in(node, place, reader)
            continue
        statement = _Statement(node, reader)
        if statement.word in ("resources", "resource"):
            for name in statement.values:
                inside = _in_resource(statement, name, place)
                yield from ((node, route, inside.module, target) for route, target in _actions(statement, inside))
                yield from _routes_in(node, inside, reader)
        elif statement.word in _VERBS or statement.word == "root":
            route, target = _single_route(statement, place)
            yield node, route, place.module, target
        elif statement.word != "concern":  # its routes belong wherever it is used
            yield from _routes_in(node, _in_block(statement, place), reader)


def _in_block(statement: _Statement, place: _Place) -> _Place:
    word, options = statement.word, statement.options
    if word in ("member", "collection"):
        return replace(place, path=place.member if word == "member" else place.collection)
    if word == "controller":
        return replace(place, controller=statement.first)
    if word not in ("namespace", "scope"):
        return place
    module = options.get("module", statement.first if word == "namespace" else "")
    return replace(
        place,
        path=join_paths(place.path, options.get("path", statement.first)),
        module=f"{place.module}/{module}",
        controller=options.get("controller", place.controller),
    )


def _in_resource(statement: _Statement, name: str, place: _Place) -> _Place:
    options = statement.options
    collection = join_paths(place.path, options.get("path", name))
    module = f"{place.module}/{options.get('module', '')}"
    if statement.word == "resource":
        return _Place(collection, module, options.get("controller", _plural(name)), collection, collection)
    key = options.get("param", "id")
    nested, member = join_paths(collection, f":{_singular(name)}_{key}"), join_paths(collection, f":{key}")
    return _Place(nested, module, options.get("controller", name), collection, member)


def _actions(statement: _Statement, resource: _Place) -> Iterator[tuple[str, str]]:
    wanted = statement.listed("only") if "only" in statement.options else _ACTIONS
    for action, (verb, is_on_member, ending) in _ACTIONS.items():
        is_left_out = action in statement.listed("except") or (action == "index" and statement.word == "resource")
        if action in wanted and not is_left_out:
            path = join_paths(resource.member if is_on_member else resource.collection, ending)
            yield f"{verb} {path}", f"{resource.controller}#{action}"


def _single_route(statement: _Statement, place: _Place) -> tuple[str, str]:
    options, path = statement.options, statement.first
    if statement.word == "root":
        return f"GET {join_paths(place.path)}", options.get("to", path)
    verb = "|".join(statement.listed("via")) if statement.word == "match" else statement.word
    base = {"member": place.member, "collection": place.collection}.get(options.get("on", ""), place.path)
    folder, _, last = path.strip("/").rpartition("/")  # `get "books/search"` names its controller and action
    target = options.get("to") or options.get("action") or last.replace("-", "_")
    if "#" not in target:
        target = f"{options.get('controller') or place.controller or folder}#{target}"
    return f"{verb.upper().replace('ALL', 'ANY')} {join_paths(base, path.strip('/'))}", target


def _plain(literal: str) -> str:
    """The text of a string or a symbol."""
    return "" if literal == "nil" else literal.removeprefix(":").strip("\"'")


def _singular(name: str) -> str:
    if name.endswith("ies"):
        return name[:-3] + "y"
    return name[:-2] if name.endswith(("sses", "xes", "ches", "shes")) else name.removesuffix("s")


def _plural(name: str) -> str:
    if re.search(r"[^aeiou]y$", name):
        return name[:-1] + "ies"
    return name + "es" if name.endswith(("ss", "x", "ch", "sh")) else name.removesuffix("s") + "s"
