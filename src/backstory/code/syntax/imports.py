"""The matches that import or export a name."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from backstory.code.syntax.facts import DEFAULT_EXPORT, MODULE, Binding, Expression
from backstory.code.syntax.parsing import Captures
from backstory.code.syntax.state import State

_WILDCARD = "*"

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_LEAD = re.compile(r"\s*(?:(?:pub(?:\s*\([^)]*\))?|global|import|using|use|static|function|const|namespace)\s+)*")
_TOKEN = re.compile(r"=>|[\w$]+|[{},*=]")


def imported(state: State, node: Node, captures: Captures) -> None:
    """An import or export whose parts the query has picked out."""
    module = state.captured(captures, "module").strip("\"'`")
    name = state.captured(captures, "name")
    if not name and "default" in captures:
        name = DEFAULT_EXPORT
    value: Expression = (name,) if name else ()
    if "value" in captures:
        value = state.read(captures["value"][0])
    elif module:
        value = (MODULE + module, *value)
    if "wildcard" in captures:
        local = _WILDCARD
    elif "as_default" in captures:
        local = DEFAULT_EXPORT
    else:
        local = state.captured(captures, "as") or name
    if not local:
        local, value = state.language.bare_import(module)
    if value and value != (local,):
        _import(state, local, value)


def paths(state: State, node: Node, captures: Captures) -> None:
    """An import statement that is a tree of paths."""
    if "global" in captures:
        state.outline.shares_imports = True
    for name, path in _imported_paths(state.text(node)):
        _import(state, _WILDCARD if "wildcard" in captures else name, state.language.import_path(path))


def _import(state: State, name: str, value: Expression) -> None:
    if name == _WILDCARD:
        state.scopes[state.scope].wildcards += (value,)
    else:
        state.bind(name, Binding(value, state.scope, 0), 0 if name == DEFAULT_EXPORT else None)


def _imported_paths(statement: str) -> Iterator[tuple[str, Expression]]:
    """Each local name, or `*`, with its path, in a tree such as `a.b.C`, `a::{b, c as d}`, `a.{B => C}` or `a.*`."""
    prefixes: list[Expression] = [()]
    path: Expression = ()
    alias = ""
    tree = _LEAD.sub("", _COMMENT.sub("", statement), count=1)
    tokens = iter([*_TOKEN.findall(tree), ","])  # the comma ends the last path
    for token in tokens:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in ("as", "=>"):
            alias = next(tokens, "")
        elif token == "=":
            alias, path = "".join(path), ()
        elif token in (",", "}"):
            whole = prefixes[-1] + path
            if path and path[-1] in ("*", "_"):
                yield _WILDCARD, whole[:-1]
            elif path:
                if path == ("self",) and len(whole) > 1:  # `a::{self}`
                    whole = whole[:-1]
                yield alias or whole[-1], whole
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
            path, alias = (), ""
        else:
            path += (token,)
