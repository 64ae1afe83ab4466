"""The parts of a briefing that give cards and the working tree's state, and the token budget that all share."""

from collections.abc import Sequence

from backstory.cards.model import summarise
from backstory.cards.query import list_cards
from backstory.cards.scope import CardFilter
from backstory.cards.search import search_cards
from backstory.core.git import ask_git
from backstory.core.home import Home
from backstory.core.projects import Project
from backstory.core.redaction import redact
from backstory.core.text import estimate_tokens, one_line, plural
from backstory.core.times import ago, local
from backstory.recall.ties.staleness import check_cards

_MOST_CARDS = 5
_CANDIDATES = 30
_CARDS_SHARE = 0.45
_GIT_SECONDS = 1.0
_FILES_NAMED = 6


class Budget:
    """Blocks of text that together stay within a number of tokens."""

    def __init__(self, tokens: int) -> None:
        self.left = self.whole = tokens
        self.blocks: list[str] = []

    def add(self, *versions: str, at_most: int | None = None) -> bool:
        """Take the first version that fits, if any does."""
        room = self.left if at_most is None else min(self.left, at_most)
        for text in versions:
            size = estimate_tokens(f"{text}\n\n")
            if size <= room:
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


def add_cards(home: Home, budget: Budget, project: Project, task: str) -> list[str]:
    """Add the cards that match the task or else the most important new ones, stale ones last. Returns their ids."""
    check_cards(home, project, only_here=True)
    within = CardFilter(project=project)
    if task:
        cards = [hit for hit in search_cards(home, task, within, limit=_MOST_CARDS).hits if not hit.weak]
        cards.sort(key=lambda card: card.stale)
    else:
        newest = sorted(
            list_cards(home, within, limit=_CANDIDATES).cards, key=lambda card: (card.stale, -card.importance)
        )
        cards = [summarise(card) for card in newest[:_MOST_CARDS]]
    heading = f"## {'Cards for this task' if task else 'Newest cards'} (expand with get_memory ids)"
    return [card.id for card in cards[: budget.add_list(heading, [card.line() for card in cards], _CARDS_SHARE)]]


def checkout_state(tree: str) -> list[str]:
    """Lines on the branch, its changes and its last commit. Untracked files, which are slow to find, are left out."""
    lines = []
    status = ask_git(tree, "status", "--porcelain", "--branch", "--untracked-files=no", seconds=_GIT_SECONDS)
    if status:
        branch, *changes = redact(status).splitlines()
        names = [one_line(change[3:], 80) for change in changes[:_FILES_NAMED]]
        if len(changes) > _FILES_NAMED:
            names.append("…")
        changed = f"{plural(len(changes), 'file')} changed: {', '.join(names)}"
        lines.append(f"Branch {one_line(branch[3:], 120)}; {changed if changes else 'no tracked file has changed'}")
    log = ask_git(tree, "log", "-1", "--no-show-signature", "--format=%h %ct %s", seconds=_GIT_SECONDS)
    if log:
        commit, seconds, subject = redact(log).split(" ", 2)
        lines.append(f"Last commit {commit}, {ago(local(int(seconds) * 1000))}: {one_line(subject, 100)}")
    return lines
