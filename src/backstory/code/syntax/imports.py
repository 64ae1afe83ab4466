"""Import statements that are a tree of paths: `a.b.C`, `a::{b, c as d}`, `a.{B => C}`, `a\\B`, `a.*`."""

import re
from collections.abc import Iterator

from backstory.code.syntax.facts import Expression

WILDCARD = "*"

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_LEAD = re.compile(r"\s*(?:(?:pub(?:\s*\([^)]*\))?|global|import|using|use|static|function|const|namespace)\s+)*")
_TOKEN = re.compile(r"=>|[\w$]+|[{},*=]")


def imported_paths(statement: str) -> Iterator[tuple[str, Expression]]:
    """Each local name (or WILDCARD) with the path that it stands for."""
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
                yield WILDCARD, whole[:-1]
            elif path:
                if path == ("self",) and len(whole) > 1:  # `a::{self}`
                    whole = whole[:-1]
                yield alias or whole[-1], whole
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
            path, alias = (), ""
        else:
            path += (token,)
