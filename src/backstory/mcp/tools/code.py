"""Tools for finding code and following its calls.

The code engine is imported by the first call, so that it does not delay the handshake.
"""

from typing import Literal

from backstory.core.audit import count_hits
from backstory.core.errors import BackstoryError
from backstory.mcp.request import api
from backstory.mcp.tool import tool

_MAX_HITS, _MAX_DEPTH = 50, 20


@tool("reads", default=True, project="project")
def code_search(
    query: str,
    mode: Literal["both", "graph", "vector"] = "both",
    limit: int = 5,
    path: str = "",
    extensions: tuple[str, ...] = (),
    docs: bool = False,
    tests: bool = False,
    compact: bool = False,
    enrich: bool = True,
    project: str = "",
) -> str:
    """Find code by name or by what it does, in any language: file:line, signature, callers, callees and a snippet.
    Use it before grep and read; grep is better for every occurrence of exact text and for config files. mode graph:
    no snippets. path: folder or glob. docs, tests: rank them too. project: another repository's folder or name.
    """
    from backstory.api.code import found_text

    found = api().code.search(
        query,
        project=project,
        mode=mode,
        limit=min(max(limit, 1), _MAX_HITS),
        path=path,
        extensions=extensions,
        docs=docs,
        tests=tests,
        snippets=not compact,
        enrich=enrich and not compact,
    )
    count_hits(len(found.hits))
    return found_text(found, compact=compact)


@tool("reads", default=True, project="project")
def code_trace(
    action: Literal["callers", "callees", "impact", "path", "unused", "entries"] = "callers",
    target: str = "",
    to: str = "",
    depth: int = 3,
    limit: int = 30,
    project: str = "",
) -> str:
    """Follow calls, resolved through imports and types, so same-named functions are told apart. target: a name,
    Class.method or PATH:LINE. impact: what a change reaches, with its tests. path: from target to `to`. entries: mains
    and routes. Grep is better for uses of a variable or string.
    """
    from backstory.api.code import callees_text, callers_text, entries_text, impact_text, path_text, unused_text

    remedy = "Give a name, Class.method or PATH:LINE."
    if action == "path" and not (target.strip() and to.strip()):
        raise BackstoryError("missing_target", "path needs `target` and `to`.", remedy)
    if action not in ("unused", "entries") and not target.strip():
        raise BackstoryError("missing_target", f"{action} needs a `target`.", remedy)
    code, limit = api().code, max(limit, 1)
    match action:
        case "callers":
            callers = code.callers(target, project=project)
            count, text = len(callers.callers), callers_text(callers, limit)
        case "callees":
            callees = code.callees(target, project=project)
            count, text = len(callees.callees), callees_text(callees, limit)
        case "impact":
            impact = code.impact(target, depth=min(max(depth, 1), _MAX_DEPTH), project=project)
            count, text = len(impact.affected), impact_text(impact, limit)
        case "path":
            chain = code.path(target, to, project=project)
            count, text = len(chain.steps), path_text(chain)
        case "unused":
            unused = code.unused(project=project)
            count, text = len(unused.unused), unused_text(unused, limit)
        case "entries":
            entries = code.entries(project=project)
            count, text = len(entries.entries), entries_text(entries, limit)
    count_hits(count)
    return text


@tool("reads", project="project")
def code_status(project: str = "") -> str:
    """What a repository's code index holds, and which files were left out and why. Call when a search misses."""
    from backstory.api.code import status_text

    return status_text(api().code.status(project=project))


@tool("destroys", project="project")
def code_clear(project: str = "") -> str:
    """Empty a repository's code index. No source is touched, and the next search builds it again."""
    return f"Cleared the index of {api().code.clear(project=project).root}."
