"""Tools for finding code and following its calls.

The code engine is imported by the first call, so that it does not delay the handshake.
"""

from typing import Literal

from backstory.core.audit import count_hits
from backstory.core.errors import BackstoryError
from backstory.mcp.request import api
from backstory.mcp.tool import tool

_MAX_HITS, _MAX_DEPTH = 50, 20
_Action = Literal["callers", "callees", "refs", "show", "outline", "map", "impact", "diff", "path", "unused", "entries"]
_DEFAULT_LIMITS = {"show": 200, "outline": 150, "map": 1000}  # lines, symbols and tokens
_DEFAULT_ROWS = 30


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
    """Find code by name or by what it does, config too: file:line, signature, callers, callees, snippet.
    Use it before grep and read; grep is better for every occurrence of exact text. mode graph: keywords only,
    no snippets. path: folder or glob. docs, tests: rank them like code. project: another repository's folder or name.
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
    action: _Action = "callers",
    target: str = "",
    to: str = "",
    depth: int = 3,
    limit: int = 0,
    project: str = "",
) -> str:
    """Follow or read code; same-named symbols are told apart. target: a name, Class.member or PATH:LINE. refs: every
    use of a type, field or constant. show: its source, or PATH:A-B. outline: a file's symbols. map: the repository
    (limit: tokens). impact: what a change reaches, with tests. diff: that for your edits (target: base revision).
    path: from target to `to`. entries: mains, routes.
    """
    remedy = "Give a name, Class.method or PATH:LINE."
    if action == "path" and not (target.strip() and to.strip()):
        raise BackstoryError("missing_target", "path needs `target` and `to`.", remedy)
    if action not in ("map", "diff", "unused", "entries") and not target.strip():
        raise BackstoryError("missing_target", f"{action} needs a `target`.", remedy)
    if limit < 1:
        limit = _DEFAULT_LIMITS.get(action, _DEFAULT_ROWS)
    count, text = _trace(action, target, to, min(max(depth, 1), _MAX_DEPTH), limit, project)
    count_hits(count)
    return text


def _trace(action: _Action, target: str, to: str, depth: int, limit: int, project: str) -> tuple[int, str]:
    """The number of things found, and the answer."""
    import backstory.api.code as wording

    code = api().code
    match action:
        case "callers":
            callers = code.callers(target, project=project)
            return len(callers.callers), wording.callers_text(callers, limit)
        case "callees":
            callees = code.callees(target, project=project)
            return len(callees.callees), wording.callees_text(callees, limit)
        case "refs":
            refs = code.refs(target, project=project)
            return len(refs.references), wording.references_text(refs, limit)
        case "show":
            shown = code.show(target, limit=limit, project=project)
            return len(shown.sources), wording.sources_text(shown)
        case "outline":
            outline = code.outline(target, project=project)
            return len(outline.symbols), wording.outline_text(outline, limit)
        case "map":
            overview = code.map(target, max_tokens=limit, project=project)
            return len(overview.parts), wording.map_text(overview)
        case "impact":
            impact = code.impact(target, depth=depth, project=project)
            return len(impact.affected), wording.impact_text(impact, limit)
        case "diff":
            impact = code.impact(diff=target, depth=depth, project=project)
            return len(impact.affected), wording.diff_text(impact, limit)
        case "path":
            chain = code.path(target, to, project=project)
            return len(chain.steps), wording.path_text(chain)
        case "unused":
            unused = code.unused(project=project)
            return len(unused.unused), wording.unused_text(unused, limit)
        case "entries":
            entries = code.entries(project=project)
            return len(entries.entries), wording.entries_text(entries, limit)


@tool("reads", project="project")
def code_status(project: str = "") -> str:
    """What a repository's code index holds, and which files were left out and why. Call when a search misses."""
    from backstory.api.code import status_text

    return status_text(api().code.status(project=project))


@tool("destroys", project="project")
def code_clear(project: str = "") -> str:
    """Empty a repository's code index. No source is touched, and the next search builds it again."""
    return f"Cleared the index of {api().code.clear(project=project).root}."
