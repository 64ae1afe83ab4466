"""Cards' vectors. A card is saved without them, and gets them here."""

import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.cards.model import Card
from backstory.cards.store import by_numbers, number_of, open_cards
from backstory.core.database import EXPECTED_ERRORS, Database, as_json, column, row, rows, transaction, value
from backstory.core.embedding import Embedder, is_warm, load_embedder, model_name
from backstory.core.embedding.passages import passages
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.core.text import estimate_tokens
from backstory.core.translation import tr

if TYPE_CHECKING:
    from backstory.core.embedding.vectors import Nearness, Vectors, VectorTable

_WHOLE_TOKENS = 300  # a card up to this long is one lesson, and gets one vector
_PASSAGE_TOKENS = 120
_QUICK_TOKENS = 600
_SECTION_START = re.compile(r"(?m)^(?=#{1,6} .*\n+[^#\n])")  # of headings in a row, the last
_CARDS_AT_ONCE = 64
_SEARCH_SECONDS = 0.25
_SIMILAR_COSINE = 0.88  # distinct lessons on one subject reach about 0.84 with the local model
# Two ranges of an index, so that finding nothing to do takes no time.
_WAITING = """
    SELECT number FROM card WHERE status != 'superseded' AND embedded < ?1
    UNION ALL SELECT number FROM card WHERE status != 'superseded' AND embedded > ?1
"""


class EmbeddedDraft(Struct):
    model: str
    texts: list[str]
    vectors: "Vectors"
    neighbours: list[int]  # the numbers of rewordings and translations, which only the model sees

    def keep(self, db: Database, saved: Card) -> None:
        if _texts(saved) == self.texts:
            _keep(db, number_of(db, saved), self.model, self.vectors)


def embed_if_quick(home: Home, db: Database, draft: Card) -> EmbeddedDraft | None:
    """Embed a short card, if this process already has the model loaded. Saving never waits for it to load."""
    embedder = load_embedder(home) if is_warm(home) and estimate_tokens(draft.body) <= _QUICK_TOKENS else None
    if not embedder:
        return None
    texts = _texts(draft)
    vectors = embedder.embed(texts, threads=1)
    nearest = nearness(db, embedder, vectors[0]).best(10)
    neighbours = [number for number, cosine in nearest.items() if cosine >= _SIMILAR_COSINE]
    return EmbeddedDraft(embedder.name, texts, vectors, neighbours)


def embed_cards(home: Home, embedder: Embedder, progress: Progress = silent, *, threads: int = 0) -> int:
    """Embed every card that has no vectors from this model, newest first. Returns how many there were."""
    with open_cards(home) as db:
        waiting = column(db, f"{_WAITING} ORDER BY 1 DESC", embedder.name)
        for start in range(0, len(waiting), _CARDS_AT_ONCE):
            progress(tr("Embedding cards"), start, len(waiting))
            _embed(db, embedder, waiting[start : start + _CARDS_AT_ONCE], threads)
    return len(waiting)


def embed_a_few(db: Database, embedder: Embedder) -> None:
    """Embed as many cards as a search can wait for, so that a new one is found by meaning. It never fails."""
    deadline = time.monotonic() + _SEARCH_SECONDS
    db.set_busy_timeout(round(_SEARCH_SECONDS * 1000))
    with suppress(*EXPECTED_ERRORS):
        while time.monotonic() < deadline and (waiting := column(db, f"{_WAITING} LIMIT 8", embedder.name)):
            _embed(db, embedder, waiting, threads=0)


def count_waiting(db: Database, model: str) -> int:
    return int(value(db, f"SELECT count(*) FROM ({_WAITING})", model))


def card_coverage(home: Home) -> tuple[int, int]:
    """How many cards searches can find, and how many of those have vectors from the present model."""
    sql = "SELECT count(*), count(*) FILTER (WHERE embedded = ?) FROM card WHERE status != 'superseded'"
    with open_cards(home) as db:
        cards, embedded = row(db, sql, model_name(home))
    return cards, embedded


def stored_vectors(db: Database, numbers: list[int], model: str) -> list[tuple[int, bytes]]:
    """The packed vector of each passage of these cards, with its card's number."""
    sql = "SELECT item, vector FROM card_vector WHERE item IN (SELECT value FROM json_each(?)) AND model = ?"
    return rows(db, sql, as_json(numbers), model)


def forget_card_vectors(home: Home) -> None:
    with open_cards(home) as db, transaction(db):
        db.execute("DELETE FROM card_vector; UPDATE card SET embedded = ''")


def nearness(db: Database, embedder: Embedder, vector: "Vectors") -> "Nearness":
    return _table().compare(db, embedder.name, vector)


def _texts(card: Card) -> list[str]:
    """What is embedded for a card: each of its passages, under its title and tags."""
    heading = f"{card.title}\n{' '.join(card.tags)}"
    return [f"{heading}\n{passage}" for passage in _passages(card.body)] or [heading]


def _passages(body: str) -> list[str]:
    """A short body whole. A long one is cut at its headings too, since one vector would blur their subjects."""
    if estimate_tokens(body) <= _WHOLE_TOKENS:
        return list(passages(body, _WHOLE_TOKENS))
    sections = _SECTION_START.split(body)
    return [passage for section in sections for passage in passages(section, _PASSAGE_TOKENS)]


def _keep(db: Database, number: int, model: str, vectors: "Vectors") -> None:
    db.execute("DELETE FROM card_vector WHERE item = ?", (number,))
    _table().add(db, model, [number] * len(vectors), vectors)
    db.execute("UPDATE card SET embedded = ? WHERE number = ?", (model, number))


def _embed(db: Database, embedder: Embedder, numbers: list[int], threads: int) -> None:
    cards = by_numbers(db, numbers)
    pieces = {number: _texts(card) for number, card in cards.items()}
    vectors = embedder.embed([text for some in pieces.values() for text in some], threads=threads)
    with transaction(db):
        start = 0
        for number, some in pieces.items():
            if value(db, "SELECT version FROM card WHERE number = ?", number) == cards[number].version:
                _keep(db, number, embedder.name, vectors[start : start + len(some)])
            start += len(some)


def _table() -> "VectorTable":
    from backstory.core.embedding.vectors import VectorTable

    return VectorTable("card_vector")
