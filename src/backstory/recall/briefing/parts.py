"""The parts of a briefing that give cards, code and the working tree's state, each within a token budget."""

import os
from collections.abc import Callable, Sequence

from backstory.cards.model import summarise
from backstory.cards.query import list_cards
from backstory.cards.scope import CardFilter
from backstory.code.search.hits import search
from backstory.code.search.records import CodeQuery, Hit
from backstory.core.errors import BackstoryError
from backstory.core.git import ask_git
from backstory.core.home import Home
from backstory.core.progress import Progress
from backstory.core.projects import Project
from backstory.core.query import STOP_WORDS
from backstory.core.redaction import redact
from backstory.core.terms import parts, stem
from backstory.core.text import estimate_tokens, one_line, plural
from backstory.core.times import ago, local
from backstory.recall.ties.on_code import with_cards
from backstory.recall.ties.staleness import check_cards


class Budget:
    def __init__(self, tokens: int) -> None:
        self.left = self.whole = tokens
        self.blocks: list[str] = []

    def add(self, *versions: str, at_most: int | None = None) -> bool:
        """Take the first version that fits, if any does."""
        for text in versions:
            if (size := estimate_tokens(f"{text}\n\n")) <= min(self.left, self.left if at_most is None else at_most):
                self.blocks.append(text)
                self.left -= size
                return True
        return False

    def add_list(self, heading: str, lines: Sequence[str], share: float) -> int:
        """Take as many of the first lines as fit in a share of the whole budget, and say how many."""
        for count in range(len(lines), 0, -1):
            if self.add("\n".join([heading, *lines[:count]]), at_most=int(self.whole * share)):
                return count
        return 0

    def text(self) -> str:
        return "\n\n".join(filter(None, self.blocks))


_MOST_CARDS = 5
_CANDIDATES = 30
_CARDS_SHARE = 0.45


def add_lessons(home: Home, budget: Budget, project: Project, task: str) -> list[str]:
    """Those that match the task or, without one, the newest of the most important. Stale ones come last."""
    check_cards(home, project, only_here=True)
    within = CardFilter(project=project)
    if task:
        from backstory.cards.search import search_cards

        cards = [hit for hit in search_cards(home, task, within, limit=_MOST_CARDS).hits if not hit.weak]
        cards.sort(key=lambda card: card.stale)
    else:
        newest = sorted(
            list_cards(home, within, limit=_CANDIDATES).cards, key=lambda card: (card.stale, -card.importance)
        )
        cards = [summarise(card) for card in newest[:_MOST_CARDS]]
    heading = f"## {'Cards for this task' if task else 'Newest cards'} (expand with get_memory ids)"
    return [card.id for card in cards[: budget.add_list(heading, [card.line() for card in cards], _CARDS_SHARE)]]


_MOST_HITS = 4
_CODE_SHARE = 0.2


def add_code(home: Home, budget: Budget, folder: str, task: str, progress: Progress) -> list[str]:
    """Returns `PATH:LINE` for each symbol that fitted."""
    try:
        found = search(home, folder, CodeQuery(task, "graph", _MOST_HITS, enrich=False), progress)
    except BackstoryError:  # the folder is gone, or is no project; the rest of the briefing stands
        return []
    wanted = {stem(part) for part in parts(task) if part not in STOP_WORDS}
    # A search always has a best hit. One is worth a place here only if its name or path says something of the task.
    found.hits = [hit for hit in found.hits if not _names(hit).isdisjoint(wanted)]
    hits = with_cards(home, found).hits
    lines = [
        "\n  card ".join([f"{hit.path}:{hit.line}  {hit.name}  {hit.signature}".rstrip(), *hit.cards]) for hit in hits
    ]
    count = budget.add_list("## Code for this task (expand with why or code_trace)", lines, _CODE_SHARE)
    return [f"{hit.path}:{hit.line}" for hit in hits[:count]]


def _names(hit: Hit) -> set[str]:
    return {stem(part) for part in parts(f"{hit.name} {hit.path.rpartition('.')[0]}")}


_SECONDS = 1.0
_FILES_NAMED = 6


def ask_for_state(tree: str, *, is_busy: bool) -> Callable[[], list[str]]:
    """Git works while the caller does. Untracked files are left out, since finding them takes most of its time."""
    # On two cores, git's threads would hold up a caller that has much to do.
    threads = ["-c", "core.preloadIndex=false"] * (is_busy and (os.cpu_count() or 1) <= 2)
    status = ask_git(tree, *threads, "status", "--porcelain", "--branch", "--untracked-files=no", seconds=_SECONDS)
    log = ask_git(tree, "log", "-1", "--no-show-signature", "--format=%h %ct %s", seconds=_SECONDS)
    return lambda: _lines(status(), log())


def _lines(status: str | None, log: str | None) -> list[str]:
    lines = []
    if status:
        branch, *changes = redact(status).splitlines()
        names = ", ".join(one_line(change[3:], 80) for change in changes[:_FILES_NAMED])
        changed = f"{plural(len(changes), 'file')} changed: {names}{', …' * (len(changes) > _FILES_NAMED)}"
        lines.append(f"Branch {one_line(branch[3:], 120)}; {changed if changes else 'no tracked file has changed'}")
    if log:
        commit, seconds, subject = redact(log).split(" ", 2)
        lines.append(f"Last commit {commit}, {ago(local(int(seconds) * 1000))}: {one_line(subject, 100)}")
    return lines
