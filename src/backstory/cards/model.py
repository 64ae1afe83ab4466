"""What a card is, and how agents and people read it: in about fifty tokens, or in full."""

import re
from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from backstory.core.query import Query
from backstory.core.text import cut_to_tokens, estimate_tokens, one_line
from backstory.core.times import ago, local, now
from backstory.core.translation import tr

GLOBAL = ""  # the project key of cards that every project sees

Status = Literal["active", "superseded", "consolidated"]
CardType = Literal["semantic", "episodic", "procedural"]  # a fact, something that happened, a way of doing
Unwatched = Literal["", "global", "no_checkout", "not_found", "unread"]  # why a change in its code would be missed
TYPES: tuple[CardType, ...] = ("semantic", "episodic", "procedural")

UNREAD = "present"  # the digest of a folder or a very large file, of which only its going is noticed

_TITLE_TOKENS, _TEXT_TOKENS = 30, 50
_MARKUP = r"(?m)^#{1,6} .*$|^```.*$|^> "
_SENTENCE_END = r"\n|(?<=[.!?]) |(?<=[。！？])"


def moment(milliseconds: int | None = None) -> datetime:
    """A stored time, or the present. Milliseconds are kept, since they order cards saved together."""
    milliseconds = now() if milliseconds is None else milliseconds
    return local(milliseconds).replace(microsecond=milliseconds % 1000 * 1000)


class Tie(Struct, frozen=True, omit_defaults=True):
    """A card's link to the file, or the symbol in it, that it is about."""

    path: str
    symbol: str = ""
    fingerprint: str = ""  # of that code when the card was last confirmed; empty if it was not found
    change: Literal["", "changed", "gone"] = ""

    @property
    def digest(self) -> str:
        return self.fingerprint.partition(" ")[0]

    @property
    def clue(self) -> str:
        """The rest of the fingerprint: a word of the file, or the full names that the symbol meant, between `|`."""
        return self.fingerprint.partition(" ")[2]

    def __str__(self) -> str:
        return f"{self.path}:{self.symbol}" if self.symbol else self.path


def dotted(symbol: str) -> str:
    """A symbol's name with dots between its parts, however its language writes them."""
    return re.sub(r"::|#|->", ".", symbol.strip().removesuffix("()"))


class Evidence(Struct, frozen=True, omit_defaults=True):
    """A message that bears a card out."""

    session: str
    message: int
    quote: str = ""


class Card(Struct, frozen=True, kw_only=True):
    """One lesson, with where it came from and the code that it is about."""

    id: str = ""  # given when it is first saved
    title: str = ""  # taken from the body, if left out
    body: str
    tags: tuple[str, ...] = ()
    category: str = ""
    type: CardType = "semantic"
    importance: int = 5
    project: str = GLOBAL
    project_name: str = "global"
    project_root: str = ""
    about: tuple[Tie, ...] = ()
    session: str = ""
    evidence: tuple[Evidence, ...] = ()
    status: Status = "active"
    successor: str = ""
    sources: tuple[str, ...] = ()  # the ids of the cards that it consolidates
    version: int = 1
    created: datetime = field(default_factory=moment)
    updated: datetime = field(default_factory=moment)
    reads: int = 0
    stale: bool = False  # follows from `about`
    unwatched: Unwatched = ""  # worked out when it is read

    @property
    def content(self) -> tuple[object, ...]:
        """What was written, without the bookkeeping: a change in this makes a new version."""
        text = (self.title, self.body, self.tags, self.category, self.type, self.importance, self.project)
        links = (self.session, self.evidence, self.status, self.successor, self.sources)
        return (*text, *links, sorted(map(str, self.about)))

    def describe(self) -> str:
        """The whole card as plain text."""
        status = f"{self.status} by {self.successor}" if self.successor else self.status
        changed = [f"{tie} ({tie.change})" for tie in self.about if tie.change]
        facts = {
            "project": self.project_name,
            "updated": ago(self.updated),
            "version": self.version if self.version > 1 else "",
            "status": status if self.status != "active" else "",
            "category": self.category,
            "tags": ", ".join(self.tags),
            "about": ", ".join(map(str, self.about)),
            "session": self.session,
            "evidence": ", ".join(f"{proof.session} message {proof.message}" for proof in self.evidence),
            "sources": ", ".join(self.sources),
        }
        lines = [f"[{self.id}] {self.title}", " · ".join(f"{name}: {fact}" for name, fact in facts.items() if fact)]
        if changed:
            lines.append(f"Stale: check it against {', '.join(changed)}.")
            if any(tie.change == "gone" for tie in self.about):
                lines.append(f"If it still holds, tie it anew: {self._how_to_tie()}.")
            else:
                lines.append(f"If it still holds, save it again or run `backstory cards confirm {self.id}`.")
        if self.unwatched:
            lines.append(self.warning())
        return "\n".join([*lines, "", self.body]).rstrip()

    def summary(self) -> "CardSummary":
        return summarise(self)

    def why_unwatched(self) -> str:
        """A sentence on which of its code is not watched for changes, and why. Empty if all of it is."""
        missing = ", ".join(str(tie) for tie in self.about if not tie.fingerprint)
        unread = ", ".join(str(tie) for tie in self.about if tie.digest == UNREAD)
        return {
            "": "",
            "global": tr("A global card has no repository, so its code is not watched for changes."),
            "no_checkout": tr("Its project's folder is not on this machine, so its code is not watched for changes."),
            "not_found": tr("Not found in its project, so not watched for changes: {missing}.", missing=missing),
            "unread": tr(
                "A folder or a very large file is not watched for changes, only for removal: {unread}.", unread=unread
            ),
        }[self.unwatched]

    def warning(self) -> str:
        """`why_unwatched`, with the remedy for code that was not found."""
        if self.unwatched == "not_found":
            return f"{self.why_unwatched()} To tie it anew, {self._how_to_tie()}."
        return self.why_unwatched()

    def _how_to_tie(self) -> str:
        return f"save it again with `about`, or run `backstory cards edit {self.id} --about PATH[:SYMBOL]`"


class Cards(Struct, frozen=True):
    cards: list[Card]

    def describe(self) -> str:
        return "\n\n".join(card.describe() for card in self.cards)


class CardSummary(Struct, frozen=True, tag="card", tag_field="kind"):
    """A card in about fifty tokens."""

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
    unwatched: Unwatched = ""

    @property
    def marks(self) -> list[str]:
        flags = {"weak match": self.weak, "stale": self.stale, "not watched": bool(self.unwatched)}
        flags[self.status] = self.status != "active"
        return [mark for mark, applies in flags.items() if applies]

    def line(self) -> str:
        marks = "".join(f" ({mark})" for mark in self.marks)
        return f"[{self.id}]{marks} {cut_to_tokens(self.title, _TITLE_TOKENS)} — {self.snippet}".removesuffix(" — ")


def summarise(card: Card, query: Query | None = None, *, score: float = 0, weak: bool = False) -> CardSummary:
    """Shorten a card to its title and the part of its body that best answers the query."""
    room = _TEXT_TOKENS - min(estimate_tokens(card.title), _TITLE_TOKENS)
    snippet = cut_to_tokens(one_line(_from_best_sentence(card, query), 300), room)
    return CardSummary(
        card.id, card.title, snippet, card.tags, card.project_name, card.status, card.updated, card.stale,
        round(score, 3), weak, card.unwatched,
    )  # fmt: skip


def _from_best_sentence(card: Card, query: Query | None) -> str:
    """The body, from the sentence that holds most of the query."""
    body = re.sub(_MARKUP, "", card.body).strip().removeprefix(card.title)
    sentences = re.split(_SENTENCE_END, body)
    wanted = [term.text.casefold() for term in (*query.terms, *query.pieces)] if query else []
    held = [sum(len(text) for text in wanted if text in sentence) for sentence in map(str.casefold, sentences)]
    return " ".join(sentences[held.index(max(held)) :])
