"""The answer of `why`, and its wording: short plain text, the same for a terminal and for an agent."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct

from backstory.cards.model import CardSummary
from backstory.code.graph.calls import CallSite
from backstory.code.source import Location
from backstory.core.redaction import redact
from backstory.core.text import one_line, plural
from backstory.core.times import ago
from backstory.core.translation import tr
from backstory.history.episodes.requests import is_routine
from backstory.history.episodes.wording import share_in, topic_words
from backstory.recall.why.authors import Author
from backstory.recall.why.commits import Commit
from backstory.recall.why.motives import Motive

_SHOWN = 5
_TELLS_GOAL = 0.5  # of its words, in what was asked
_SOURCES = {"plan": "plan", "commit": "commit", "pull_request": "pull request", "summary": "summary"}


class Why(Struct, kw_only=True):
    path: str  # from the working tree's root
    start: int  # the first and last lines that were traced
    end: int
    symbol: Location | None = None  # None for a file, or for lines outside any symbol
    namesakes: list[Location] = []  # other symbols that the target could mean
    callers: list[CallSite] = []
    sessions: list[Author] = []
    commits: list[Commit] = []
    cards: list[CardSummary] = []
    notes: list[str] = []  # what is not known

    def describe(self) -> str:
        signature = one_line(self.symbol.signature or self.symbol.name, 160) if self.symbol else ""
        lines = [f"{self.path}:{self.start}-{self.end}  {signature}".rstrip()]
        if self.namesakes:
            lines.append(f"Also so named: {_listed([f'{other.path}:{other.line}' for other in self.namesakes])}")
        subjects = {commit.subject for commit in self.commits[:_SHOWN]}
        authors = [_author(author, subjects, is_first=author is self.sessions[0]) for author in self.sessions]
        lines += _section("Written by", authors)
        lines += _section("Commits", [_commit(commit) for commit in self.commits])
        if self.symbol:
            lines += ["", f"Callers: {_listed(_callers(self.callers)) or 'none found'}"]
        lines += _section("Cards", [card.line() for card in self.cards])
        if self.notes:
            lines += ["", *self.notes]
        return redact("\n".join(lines))


def line_numbers(numbers: Iterable[int]) -> str:
    """Such as `line 3` or `lines 1-2, 7`."""
    ordered = sorted(numbers)
    runs = [[number for _, number in run] for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return tr("line {spans}", "lines {spans}", n=len(ordered), spans=_listed(spans))


def _callers(sites: Iterable[CallSite]) -> list[str]:
    """Each caller once, at its first call."""
    first: dict[tuple[str, str], str] = {}
    for site in sites:
        mark = " [guess]" if site.guess else ""
        first.setdefault((site.path, site.name), f"{site.name} {site.path}:{site.line}{mark}")
    return list(first.values())


def _commit(commit: Commit) -> str:
    line = f"{commit.id} {commit.time:%Y-%m-%d} {commit.author}: {commit.subject} ({plural(len(commit.lines), 'line')})"
    return f"{line}\n  Reason: {commit.reason}" if commit.reason else line


def _author(author: Author, subjects: set[str], *, is_first: bool) -> str:
    source = f"{author.source}, run by {author.person}" if author.person else author.source
    about = f"{source}, {ago(author.time)}, wrote {line_numbers(author.lines)}"
    lines = [f"[{author.short_id}] #{author.message} ({about})"]
    is_told = author.goal in subjects or share_in(topic_words(author.goal), topic_words(author.asked)) >= _TELLS_GOAL
    if not (is_told or is_routine(author.goal)):
        lines.append(f"  Working on: {author.goal}")
    lines.append(f"  Asked: {author.asked}")
    motives = author.motives if is_first else author.motives[:1]
    lines += [f"  Reason: {_motive(motive)}" for motive in motives]
    if author.offloaded:
        lines.append("  Offloaded: open it to read the reason.")
    return "\n".join(lines)


def _motive(motive: Motive) -> str:
    return f"{motive.text} ({_SOURCES.get(motive.kind, motive.speaker)}, #{motive.message})"


def _listed(items: Sequence[str]) -> str:
    shown = ", ".join(items[:_SHOWN])
    return tr("{shown} and {n} more", shown=shown, n=len(items) - _SHOWN) if len(items) > _SHOWN else shown


def _section(title: str, items: Sequence[str]) -> list[str]:
    more = [f"… and {len(items) - _SHOWN:,} more; ask about fewer lines."] if len(items) > _SHOWN else []
    return ["", f"{title}:", *items[:_SHOWN], *more] if items else []
