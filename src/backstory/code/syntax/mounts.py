"""The calls that put routes under a prefix: making a router that has one, and mounting one router on another."""

import re

from tree_sitter import Node

from backstory.code.syntax.expressions import Reader, split_path
from backstory.code.syntax.facts import MODULE, Call, Expression

# A mount is recorded as a call of this. Its arguments are the outer and the inner router, and its labels are the
# prefix and one of the kinds below. A prefix that is a name and not a string is written `${name}`.
MOUNT = "@mount"
OWN, ADDS, REPLACES = "own", "adds", "replaces"

_MAKERS = {"APIRouter": "prefix", "Blueprint": "url_prefix"}
_GROUPS = ("MapGroup", "Group")
_INCLUDES = {"include_router": "prefix", "register_blueprint": "url_prefix"}
_PREFIX_FIRST = ("use", "mount", "route")
_URL_ENTRIES = ("path", "re_path", "url")
MOUNTERS = frozenset({*_MAKERS, *_GROUPS, *_INCLUDES, *_PREFIX_FIRST, *_URL_ENTRIES})

_ARGUMENT_BYTES = 500  # its start is all that is looked at
_STRING = re.compile(r"""(?P<kind>[rRuf]?)(?P<quote>["'`])(?P<text>.*)(?P=quote)""")
_KEYWORD = re.compile(r"(\w+)\s*=(?![>=])\s*")
_ASSIGNED = re.compile(rb"(\w+)\s*(?::[ \w.]+)?:?=\s*\Z")
_INCLUDED = re.compile(r"""include\(\s*+\(?\s*+(?:["'](?P<module>[\w.]+)["']|(?P<name>[\w.]+))""")
_OUTER_ENTRY = re.compile(r"""(?:re_)?(?:path|url)\(\s*r?["']\^?([^"']*)""")
_ROW_FIELDS = re.compile(r"(\w+)\.(?P<prefix>\w+),\1\.(?P<router>\w+)")

_Mount = tuple[Expression, Expression, str, str]  # the outer and the inner router, the prefix and the kind


class Arguments:
    """A call's arguments, as far as routes need them."""

    def __init__(self, nodes: list[Node], reader: Reader) -> None:
        self.reader, self._nodes = reader, nodes
        self.texts: list[str] = []  # without their keywords
        self.named: dict[str, int] = {}  # the place of each keyword
        for place, node in enumerate(nodes):
            text = reader.start_of(node, _ARGUMENT_BYTES)
            if keyword := _KEYWORD.match(text):
                self.named[keyword[1]] = place
                text = text[keyword.end() :]
            self.texts.append(text)
        self.count = len(nodes) - len(self.named)  # of those without a keyword

    def string(self, place: int) -> str | None:
        found = _STRING.fullmatch(self.texts[place]) if place < len(self.texts) else None
        if found is None:
            return None
        return found["text"].replace("{", "${") if found["kind"] == "f" else found["text"]

    def expression(self, place: int) -> Expression:
        node = self._nodes[place]
        return self.reader.read(node.child_by_field_name("value") if place in self.named.values() else node)

    def prefix(self, place: int | None) -> str:
        if place is None:
            return ""
        string = self.string(place)
        return f"${{{self.texts[place]}}}" if string is None else string


def join_paths(*paths: str) -> str:
    """Paths as one, with single slashes. Only the last may leave a slash at the end."""
    *prefixes, last = [path for path in paths if path] or [""]
    return re.sub("//+", "/", "/".join(["", *prefixes, last]))


def mounts(call: Call, node: Node, nodes: list[Node], reader: Reader) -> list[Call]:
    """The mounts that a call makes."""
    arguments = Arguments(nodes, reader)
    found = _from_table(call, arguments) or [_mount(call, node, arguments)]
    return [
        Call((MOUNT,), call.line, call.scope, -call.end, (outer, inner), (prefix, kind))
        for outer, inner, prefix, kind in found
        if inner and (outer or prefix)
    ]


def _from_table(call: Call, arguments: Arguments) -> list[_Mount]:
    """For `app.use(each.path, each.router)` in a loop: a mount for each object in the file that has both keys."""
    keys = _ROW_FIELDS.fullmatch(",".join(arguments.texts)) if call.callee[-1] == "use" else None
    if keys is None:
        return []
    found = []
    for row in re.findall(r"\{[^{}]*\}", arguments.reader.source.decode("utf-8", "replace")):
        prefix = re.search(rf"""\b{keys["prefix"]}:\s*["'`]([^"'`]*)""", row)
        router = re.search(rf"\b{keys['router']}:\s*([\w.]+)", row)
        if prefix and router:
            found.append((call.callee[:-1], split_path(router[1]), prefix[1], ADDS))
    return found


def _mount(call: Call, node: Node, arguments: Arguments) -> _Mount:
    """What a call mounts. If it is no mount, there is no inner router."""
    name, outer, reader = call.callee[-1], call.callee[:-1], arguments.reader
    inner: Expression = ()
    prefix, kind = "", ADDS
    if name in _MAKERS:
        outer, inner, kind = (), _assigned_to(node, reader), OWN
        prefix = arguments.prefix(arguments.named.get(_MAKERS[name]))
    elif not arguments.count:
        return outer, (), prefix, kind
    elif name in _GROUPS:
        inner, prefix = _assigned_to(node, reader), arguments.prefix(0)
    elif name in _INCLUDES:
        inner, prefix = arguments.expression(0), arguments.prefix(arguments.named.get(_INCLUDES[name]))
        if "url_prefix" in arguments.named:
            kind = REPLACES
    elif name in _URL_ENTRIES:
        included = _INCLUDED.match(arguments.texts[-1]) if arguments.count == 2 else None
        if included:
            around, outer = url_list_of(node, reader)
            inner, prefix = _included_list(included), join_paths(around, arguments.prefix(0).lstrip("^"))
    elif outer and (name == "use" or arguments.count == 2):
        inner = arguments.expression(arguments.count - 1)
        is_constant = re.search(r"(?i)(prefix|path|url|base|root)$", arguments.texts[0])
        if arguments.count > 1 and (is_constant or arguments.string(0) is not None):
            prefix = arguments.prefix(0)
    return outer, inner, prefix, kind


def _assigned_to(node: Node, reader: Reader) -> Expression:
    line_start = reader.source.rfind(b"\n", 0, node.start_byte) + 1
    found = _ASSIGNED.search(reader.source, max(line_start, node.start_byte - _ARGUMENT_BYTES), node.start_byte)
    return (found[1].decode(),) if found else ()


def _included_list(included: re.Match[str]) -> Expression:
    if included["module"]:
        return (MODULE + included["module"], "urlpatterns")
    path = split_path(included["name"])
    return path[:-1] if len(path) > 1 and path[-1] == "urls" and "router" in path[-2].lower() else path


def url_list_of(entry: Node, reader: Reader) -> tuple[str, Expression]:
    """For an entry of Django's: the prefix of the entries that it is written in, and the list that holds them."""
    prefixes: list[str] = []
    node = entry.parent
    while node and not node.type.endswith("assignment"):
        if node.type == "call" and (outer := _OUTER_ENTRY.match(reader.start_of(node, _ARGUMENT_BYTES))):
            prefixes.insert(0, outer[1])
        node = node.parent
    holder = reader.read(node.child_by_field_name("left")) if node else ()
    return "".join(prefixes), holder or ("urlpatterns",)
