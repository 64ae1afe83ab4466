"""The whole path of a web route: its own, after those of its controller and of the routers that it is mounted on."""

import re
from collections import defaultdict
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from backstory.code.index import vocabulary
from backstory.code.index.roles import is_test_path
from backstory.code.index.snapshot import Snapshot
from backstory.code.index.units import Definition, Unit
from backstory.code.resolve.resolver import Resolver
from backstory.code.resolve.values import Kind, Use, targets_of
from backstory.code.syntax.expressions import split_path
from backstory.code.syntax.facts import Call, Expression
from backstory.code.syntax.mounts import MOUNT, OWN, REPLACES, join_paths

Router = tuple[str, int, Expression]  # its file, the scope that declares it, and its name

_MAX_PREFIXES = 8  # for one router


class _Mount(Struct, frozen=True):
    outer: Router
    prefix: str
    kind: str


class Routes:
    def __init__(self, index: Snapshot, resolver: Resolver) -> None:
        self._index, self._resolver = index, resolver
        self._completed: dict[int, Call] = {}  # kept, since the resolver knows a call by its identity

    def registered(self, unit: Unit, call: Call) -> list[str]:
        """The routes of a registration. It has several if its router is mounted in several places."""
        return self._under_router(unit, call.scope, call.arguments[0] if call.arguments else (), call.route)

    def completed(self, unit: Unit, call: Call) -> Call:
        """A registration with its whole route."""
        if id(call) not in self._completed:
            self._completed[id(call)] = replace(call, route=", ".join(self.registered(unit, call)))
        return self._completed[id(call)]

    def declared(self, handler: Definition) -> list[str]:
        """The routes that a handler has by its decorators or its file."""
        symbol, parent = handler.symbol, handler.parent
        route = self._in_controller(parent, handler) if parent and parent.is_class else symbol.route
        return self._under_router(handler.unit, symbol.outer, symbol.router, route)

    def _in_controller(self, controller: Definition, handler: Definition) -> str:
        verb, _, path = handler.symbol.route.partition(" ")
        routes = (each.symbol.route for each in targets_of(self._resolver.classes.ancestry(controller)))
        prefix = next(filter(None, routes), "").partition(" ")[2]
        if handler.unit.family != "csharp":
            return f"{verb} {join_paths(prefix, path)}"
        # In ASP.NET a leading slash starts afresh, and an action with no template has the conventional route.
        whole = path.removeprefix("~") if path.startswith(("/", "~/")) else join_paths(prefix, path)
        if not prefix and not path:
            whole = "/[controller]/[action]"
        whole = whole.replace("[controller]", controller.symbol.name.removesuffix("Controller"))
        return f"{verb} {whole.replace('[action]', handler.symbol.name.removesuffix('Async'))}"

    def _under_router(self, unit: Unit, scope: int, router: Expression, route: str) -> list[str]:
        verb, _, path = route.partition(" ")
        prefixes = self._prefixes(self._router(unit, scope, router), ()) if router else [""]
        if path == "/" and unit.family == "javascript":
            path = ""  # Express serves the mount's own path
        return [f"{verb} {join_paths(prefix, path)}" for prefix in prefixes]

    def _prefixes(self, router: Router, below: tuple[Router, ...]) -> list[str]:
        mounts = self._mounts.get(router, [])
        own = next((mount.prefix for mount in mounts if mount.kind == OWN), "")
        found = [
            join_paths(above, mount.prefix, "" if mount.kind == REPLACES else own)
            for mount in mounts
            if mount.kind != OWN and mount.outer not in below
            for above in self._prefixes(mount.outer, (*below, router))
        ]
        return list(dict.fromkeys(found))[:_MAX_PREFIXES] or [own]

    @cached_property
    def _mounts(self) -> dict[Router, list[_Mount]]:
        """Where each router is mounted. A test's own application does not count."""
        found = defaultdict(list)
        for file in self._index.files_with(vocabulary.CALLS + MOUNT):
            unit = self._index.unit(file)
            for call in unit.calls.named(MOUNT):
                outer, inner = (self._router(unit, call.scope, each) for each in call.arguments)
                if inner[0] == unit.path or not is_test_path(unit.path):
                    prefix, kind = call.labels
                    found[inner].append(_Mount(outer, self._with_constants(unit, call.scope, prefix), kind))
        return found

    def _router(self, unit: Unit, scope: int, name: Expression) -> Router:
        """The variable that a name means, through any imports."""
        values = self._resolver.members.with_defaults(unit, self._resolver.evaluate(unit, scope, 0, name, Use.CALL))
        for value in values:
            if value.kind is Kind.MODULE:  # Django includes a module for its `urlpatterns`
                return self._router(unit, scope, (*name, "urlpatterns"))
            if value.kind is Kind.DEFINITION and value.target:
                return value.target.unit.path, value.target.symbol.outer, (value.target.symbol.name,)
        while scope > 0 and name and name[0] not in unit.scopes[scope].names:
            scope = unit.scopes[scope].parent
        return unit.path, scope, name

    def _with_constants(self, unit: Unit, scope: int, prefix: str) -> str:
        """A prefix with each `${name}` replaced by the string that it is declared as, where that can be found."""

        def declared(found: re.Match[str]) -> str:
            name = split_path(found[1])
            holders = self._resolver.evaluate(unit, scope, 0, name[:-1])
            for each in targets_of(self._resolver.evaluate(unit, scope, 0, name, Use.CALL)) or targets_of(holders):
                lines = self._index.text_of(each.unit.path).split("\n")[each.symbol.start - 1 : each.symbol.end]
                value = re.search(rf"""\b{name[-1]}\s*(?::[ \w]+)?=\s*["']([^"']*)["'];?$""", "\n".join(lines), re.M)
                if value:
                    return value[1]
            return found[0]

        return re.sub(r"\$\{(\w+(?:\.\w+)*)\}", declared, prefix)
