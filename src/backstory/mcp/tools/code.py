"""Tools for finding code and following its calls."""

from typing import Literal

from backstory.code import rendering
from backstory.core.audit import count_hits
from backstory.core.errors import BackstoryError
from backstory.core.home import current_home
from backstory.mcp.request import folder_of, served_folder
from backstory.mcp.tool import tool

_MAX_HITS, _MAX_DEPTH = 50, 20


@tool("reads", default=True)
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
    no snippets. path: folder or glob. docs, tests: rank them too. project: another repository's folder.
    """
    from backstory.code.team.links import is_warming
    from backstory.code.team.searching import search_with_link
    from backstory.recall.ties.on_code import with_cards

    folder = folder_of(project)
    found = search_with_link(
        current_home(),
        folder if is_warming(folder) else served_folder(project),
        query,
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
    return rendering.found_text(with_cards(current_home(), found), compact=compact)


@tool("reads", default=True)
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
    from backstory.code.graph import calls, entries, impact, unused

    if action not in ("unused", "entries") and not (target.strip() and (to.strip() or action != "path")):
        needs = "`target` and `to`" if action == "path" else "a `target`"
        raise BackstoryError("missing_target", f"{action} needs {needs}.", "Give a name, Class.method or PATH:LINE.")
    folder, limit = served_folder(project), max(limit, 1)
    match action:
        case "callers":
            callers = calls.callers(current_home(), folder, target)
            count, text = len(callers.callers), rendering.callers_text(callers, limit)
        case "callees":
            callees = calls.callees(current_home(), folder, target)
            count, text = len(callees.callees), rendering.callees_text(callees, limit)
        case "impact":
            reach = impact.impact(current_home(), folder, target, min(max(depth, 1), _MAX_DEPTH))
            count, text = len(reach.affected), rendering.impact_text(reach, limit)
        case "path":
            chain = impact.call_path(current_home(), folder, target, to)
            count, text = len(chain.steps), rendering.path_text(chain)
        case "unused":
            dead = unused.unused(current_home(), folder)
            count, text = len(dead.unused), rendering.unused_text(dead, limit)
        case "entries":
            mains = entries.entries(current_home(), folder)
            count, text = len(mains.entries), rendering.entries_text(mains, limit)
    count_hits(count)
    return text


@tool("reads")
def code_status(project: str = "") -> str:
    """What a repository's code index holds, and which files were left out and why. Call when a search misses."""
    from backstory.code.status import code_status

    return rendering.status_text(code_status(current_home(), folder_of(project)))


@tool("destroys")
def code_clear(project: str = "") -> str:
    """Empty a repository's code index. No source is touched, and the next search builds it again."""
    from backstory.code.status import clear_index

    return f"Cleared the index of {clear_index(current_home(), folder_of(project)).root}."
