"""The reminder on an edit: a card or a rejection that is tied to the file, or to the symbol being changed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from backstory.agents.base.records import Edit
from backstory.cards.model import Card, dotted, summarise
from backstory.cards.query import cards_about
from backstory.cards.scope import parse_ties
from backstory.core.home import Home
from backstory.core.projects import Project, identify
from backstory.core.text import cut_to_tokens, short_id
from backstory.history.decisions.project import UserDecisions, is_tied_to
from backstory.history.decisions.records import Decision
from backstory.history.derived import Allowance
from backstory.history.filters import SessionFilter
from backstory.recall.reminders.told import Told

_MOST_LINES = 2
_LINE_TOKENS = 100
_READING_SECONDS = 0.3  # for sessions whose decisions were never worked out
_DEFINITION = re.compile(r"\b(?:def|class|func|fun|fn|function|struct|interface|impl|enum)\s+(?:\([^()]*\)\s*)?(\w+)")


def remind_of_edits(home: Home, edits: Sequence[Edit], folder: str, filters: SessionFilter, told: Told) -> str:
    """A line or two that were not yet told: each file's newest rejection, and its most important cards."""
    project = identify(folder)
    touched: dict[str, str] = {}  # by path from the project's folder, the code that is changed or holds a change
    for edit in edits:
        for tie in parse_ties([edit.path], project):
            touched[tie.path] = "\n".join([touched.get(tie.path, ""), edit.old, edit.new, *_enclosing_lines(edit)])
    tied = [*_rejections(home, touched, filters, told), *_cards(home, touched, project, filters.leave_out, told)]
    return "\n".join(tied[:_MOST_LINES])


def _rejections(home: Home, touched: dict[str, str], filters: SessionFilter, told: Told) -> Iterator[str]:
    said = UserDecisions(home, filters, Allowance(_READING_SECONDS))
    for path, code in touched.items():
        targets = [path, *(f"{path}:{name}" for name in set(_DEFINITION.findall(code)))]
        for rejection in said.newest(1, partial(_is_rejection_of, targets)):
            citation = f"{short_id(rejection.session)} #{rejection.message}"
            if not (told.has_cited(citation) or told.has_said(rejection.text)):
                yield f"{path}: Rejected: {cut_to_tokens(rejection.in_full, _LINE_TOKENS)} [{citation}]"


def _is_rejection_of(targets: list[str], decision: Decision) -> bool:
    return decision.kind == "rejected" and any(is_tied_to(decision, target) for target in targets)


def _cards(
    home: Home, touched: dict[str, str], project: Project, own_sessions: Sequence[str], told: Told
) -> Iterator[str]:
    for path, code in touched.items():
        cards = [card for card in cards_about(home, project, [path]) if card.session not in own_sessions]
        cards = [card for card in cards if card.status == "active" and _is_about(card, path, code)]
        cards.sort(key=lambda card: (card.stale, -card.importance))
        for card in cards[:_MOST_LINES]:
            if not told.has_cited(card.id):
                yield f"{path}: Card {summarise(card).line()}"


def _is_about(card: Card, path: str, code: str) -> bool:
    """Whether the card is tied to the whole file, or to a symbol that the code names."""
    names = [dotted(tie.symbol).rpartition(".")[2] for tie in card.about if tie.path == path]
    return any(not name or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) for name in names)


def _enclosing_lines(edit: Edit) -> Iterator[str]:
    """The lines that open the blocks around an edit, found by indentation: a parser would take too long to load."""
    text = ""
    with suppress(OSError):
        text = Path(edit.path).read_text("utf-8", errors="replace")
    # Some agents tell of an edit only once it is made.
    changed = next((part for part in (edit.old.strip(), edit.new.strip()) if part and part in text), "")
    if not changed:
        return
    line_end = f"{text}\n".index("\n", text.index(changed))
    depth = len(text)
    for line in reversed(text[:line_end].splitlines()):
        code = line.lstrip()
        if re.match(r"\w", code) and len(line) - len(code) < depth:
            depth = len(line) - len(code)
            yield line
