"""The answer of `why` as short plain text, the same for a terminal and for an agent."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from backstory.core.redaction import redact
from backstory.core.text import one_line, plural, short_id
from backstory.core.times import ago

if TYPE_CHECKING:
    from backstory.recall.why.story import Why

_SHOWN = 5


def why_in_words(answer: "Why") -> str:
    signature = one_line(answer.symbol.signature or answer.symbol.name, 160) if answer.symbol else ""
    lines = [f"{answer.path}:{answer.start}-{answer.end}  {signature}".rstrip()]
    if answer.namesakes:
        lines.append(f"Also so named: {_listed([f'{other.path}:{other.line}' for other in answer.namesakes])}")
    if answer.symbol:
        first = {(site.path, site.name): site for site in reversed(answer.callers)}
        sites = (site for site in answer.callers if first[site.path, site.name] is site)
        callers = [f"{site.name} {site.path}:{site.line}{' [guess]' * site.guess}" for site in sites]
        lines.append(f"Callers: {_listed(callers) or 'none found'}")
    lines += _section("Written by", list(_sessions(answer)))
    commits = [
        f"{c.id} {c.time:%Y-%m-%d} {c.author}: {c.subject} ({plural(len(c.lines), 'line')})" for c in answer.commits
    ]
    lines += _section("Commits", commits)
    lines += _section("Cards", [card.line() for card in answer.cards])
    return redact("\n".join([*lines, *[""] * bool(answer.notes), *answer.notes]))


def line_numbers(numbers: Iterable[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda n: n[1] - n[0])]
    spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"line{'s' * (len(runs) > 1 or len(runs[0]) > 1)} {_listed(spans)}"


def _sessions(answer: "Why") -> Iterator[str]:
    for author in answer.sessions:
        about = f"{author.source}, {ago(author.time)}, wrote {line_numbers(author.lines)}"
        missing = "Offloaded: open it to read the reason." if author.offloaded else "The agent gave no reason."
        said = f"Reason: {author.reason}" if author.reason else missing
        yield f"[{short_id(author.id)}] #{author.message} ({about})\n  Asked: {author.asked}\n  {said}"


def _listed(items: Sequence[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")


def _section(title: str, items: Sequence[str]) -> list[str]:
    more = [f"… and {len(items) - _SHOWN:,} more; ask about fewer lines."] if len(items) > _SHOWN else []
    return ["", f"{title}:", *items[:_SHOWN], *more] if items else []
