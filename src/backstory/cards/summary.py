"""A card in about fifty tokens, and in full, as agents and people read it."""

import re
from datetime import datetime

from msgspec import Struct

from backstory.cards.card import Card, Status
from backstory.core.query import Query
from backstory.core.text import cut_to_tokens, estimate_tokens, one_line
from backstory.core.times import ago

_TITLE_TOKENS, _TEXT_TOKENS = 30, 50
_MARKUP = r"(?m)^#{1,6} .*$|^```.*$|^> "
_SENTENCE_END = r"\n|(?<=[.!?]) |(?<=[。！？])"


class CardSummary(Struct, frozen=True, tag="card", tag_field="kind"):
    id: str
    title: str
    snippet: str
    tags: tuple[str, ...]
    project_name: str
    status: Status
    updated: datetime
    stale: bool
    score: float = 0
    weak: bool = False  # among the nearest, but probably about something else

    @property
    def marks(self) -> list[str]:
        flags = {"weak match": self.weak, "stale": self.stale, self.status: self.status != "active"}
        return [mark for mark, applies in flags.items() if applies]

    def line(self) -> str:
        marks = "".join(f" ({mark})" for mark in self.marks)
        return f"[{self.id}]{marks} {cut_to_tokens(self.title, _TITLE_TOKENS)} — {self.snippet}".removesuffix(" — ")


def summarise(card: Card, query: Query | None = None, *, score: float = 0, weak: bool = False) -> CardSummary:
    room = _TEXT_TOKENS - min(estimate_tokens(card.title), _TITLE_TOKENS)
    snippet = cut_to_tokens(one_line(_from_best_sentence(card, query), 300), room)
    return CardSummary(
        card.id, card.title, snippet, card.tags, card.project_name, card.status, card.updated, card.stale,
        round(score, 3), weak,
    )  # fmt: skip


def in_full(card: Card) -> str:
    status = f"{card.status} by {card.successor}" if card.successor else card.status
    changed = [f"{anchor} ({anchor.change})" for anchor in card.about if anchor.change]
    facts = {
        "project": card.project_name,
        "updated": ago(card.updated),
        "version": card.version if card.version > 1 else "",
        "status": status if card.status != "active" else "",
        "category": card.category,
        "tags": ", ".join(card.tags),
        "about": ", ".join(map(str, card.about)),
        "session": card.session,
        "evidence": ", ".join(f"{proof.session} message {proof.message}" for proof in card.evidence),
        "sources": ", ".join(card.sources),
    }
    lines = [f"[{card.id}] {card.title}", " · ".join(f"{name}: {fact}" for name, fact in facts.items() if fact)]
    if changed:
        lines.append(f"Stale: check it against {', '.join(changed)}.")
        lines.append(f"If it still holds, save it again or run `backstory cards confirm {card.id}`.")
    return "\n".join([*lines, "", card.body]).rstrip()


def _from_best_sentence(card: Card, query: Query | None) -> str:
    """The body, from the sentence that holds most of the query."""
    body = re.sub(_MARKUP, "", card.body).strip().removeprefix(card.title)
    sentences = re.split(_SENTENCE_END, body)
    wanted = [term.text.casefold() for term in (*query.terms, *query.pieces)] if query else []
    held = [sum(len(text) for text in wanted if text in sentence) for sentence in map(str.casefold, sentences)]
    return " ".join(sentences[held.index(max(held)) :])
