"""The part of a briefing that gives the code which bears on the task."""

from backstory.code.search.hits import search
from backstory.code.search.records import CodeQuery, Hit
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.query import STOP_WORDS
from backstory.core.terms import parts, stem
from backstory.recall.briefing.parts import Budget
from backstory.recall.ties.on_code import with_cards

_MOST_HITS, _FEW_HITS = 4, 2
_CODE_SHARE = 0.2


def add_code(home: Home, budget: Budget, folder: str, task: str, progress: Progress, *, briefly: bool) -> list[str]:
    """Add the symbols that match a task. Returns `PATH:LINE` for each that fitted."""
    try:
        found = search(home, folder, CodeQuery(task, "graph", _MOST_HITS, enrich=False), progress)
    except BackstoryError:  # the folder is gone, or is no project; the rest of the briefing stands
        return []
    wanted = {stem(part) for part in parts(task) if part not in STOP_WORDS}
    # A search always has a best hit. One is worth a place here only if its name or path says something of the task.
    found.hits = [hit for hit in found.hits if not _names(hit).isdisjoint(wanted)][: _FEW_HITS if briefly else None]
    hits = with_cards(home, found).hits
    lines = [
        "\n  card ".join([f"{hit.path}:{hit.line}  {hit.name}  {hit.signature}".rstrip(), *hit.cards]) for hit in hits
    ]
    count = budget.add_list("## Code for this task (expand with why or code_trace)", lines, _CODE_SHARE)
    return [f"{hit.path}:{hit.line}" for hit in hits[:count]]


def _names(hit: Hit) -> set[str]:
    return {stem(part) for part in parts(f"{hit.name} {hit.path.rpartition('.')[0]}")}
