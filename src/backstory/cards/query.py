"""Reading cards: by id, by recency, by the code they are about, and in numbers."""

from collections.abc import Sequence
from contextlib import suppress

import apsw
from msgspec import Struct

from backstory.cards import store, vectors
from backstory.cards.model import Card
from backstory.cards.scope import CardFilter
from backstory.core.database import as_json, column, rows, value
from backstory.core.home import Home
from backstory.core.projects import Project


class CardList(Struct, frozen=True):
    cards: list[Card]
    total: int


class Tally(Struct, frozen=True):
    name: str
    cards: int
    reads: int


class CardStats(Struct, frozen=True):
    cards: int  # those that searches find
    superseded: int
    consolidated: int  # merged into a rule by a dream
    dream_rounds: int
    pool: int  # those that a dream may still merge
    stale: int  # of the active ones
    embedded: int
    reads: int  # times that a card was opened in full
    projects: list[Tally]
    categories: list[Tally]
    most_read: list[Tally]


def get_cards(home: Home, ids: Sequence[str], *, count_reads: bool = True) -> list[Card]:
    """The cards with these ids, which may be shortened."""
    with store.open_cards(home) as db:
        cards = store.find_all(db, ids)
        if count_reads:
            db.set_busy_timeout(100)  # a count is not worth waiting, or failing, for
            with suppress(apsw.BusyError, apsw.FullError, apsw.ReadOnlyError):
                sql = "UPDATE card SET reads = reads + 1 WHERE id IN (SELECT value FROM json_each(?))"
                db.execute(sql, (as_json([card.id for card in cards]),))
    return cards


def has_cards(home: Home) -> bool:
    with store.open_cards(home) as db:
        return bool(value(db, "SELECT 1 FROM card LIMIT 1"))


def card_versions(home: Home, card_id: str) -> list[Card]:
    """Every state that the card has had, the present one last."""
    with store.open_cards(home) as db:
        card = store.find(db, card_id)
        return [*store.earlier_versions(db, card.id), card]


def card_sources(home: Home, rule: Card) -> list[Card]:
    """The cards that were merged into it, less any that have been deleted."""
    with store.open_cards(home) as db:
        return [card for card_id in rule.sources if (card := store.lookup(db, card_id))]


def list_cards(
    home: Home, within: CardFilter | None = None, *, limit: int = 20, offset: int = 0, include_replaced: bool = False
) -> CardList:
    """List cards, the most recently changed first. A limit of 0 is no limit."""
    with store.open_cards(home) as db:
        condition, values = (within or CardFilter()).sql(db)
        if not include_replaced:
            condition += " AND status = 'active'"
        page = f"SELECT number FROM card WHERE {condition} ORDER BY updated DESC, number DESC LIMIT ? OFFSET ?"
        clauses = f"WHERE number IN ({page}) ORDER BY updated DESC, number DESC"
        cards = store.select(db, clauses, *values, limit or -1, offset)
        return CardList(list(cards.values()), value(db, f"SELECT count(*) FROM card WHERE {condition}", *values))


def cards_about(home: Home, project: Project, paths: Sequence[str]) -> list[Card]:
    """The cards tied to any of these files, given from the working tree's root."""
    with store.open_cards(home) as db:
        condition, values = CardFilter(project=project).sql(db)
        tied = "SELECT card FROM card_anchor WHERE path IN (SELECT value FROM json_each(?))"
        clauses = f"WHERE number IN ({tied}) AND status != 'superseded' AND {condition} ORDER BY updated DESC"
        return list(store.select(db, clauses, as_json(list(paths)), *values).values())


def card_tags(home: Home) -> list[str]:
    """Every tag in lower case, the most used first."""
    with store.open_cards(home) as db:
        return column(db, "SELECT tag FROM card_tag GROUP BY tag ORDER BY count(*) DESC, tag")


def card_stats(home: Home, dream_rounds: int) -> CardStats:
    """Count cards and their reads. Dreams are recorded by `learn`, so the caller gives their number."""
    found = "FROM card LEFT JOIN card_project ON key = project WHERE status != 'superseded'"
    with store.open_cards(home) as db:

        def tallies(name: str, clauses: str) -> list[Tally]:
            return [Tally(*tally) for tally in rows(db, f"SELECT {name}, count(*), sum(reads) {found} {clauses}")]

        statuses = dict(rows(db, "SELECT status, count(*) FROM card GROUP BY status"))
        projects = tallies("coalesce(name, project)", "GROUP BY project ORDER BY 2 DESC, 1")
        cards, embedded = vectors.card_coverage(home)
        return CardStats(
            cards=cards,
            superseded=statuses.get("superseded", 0),
            consolidated=statuses.get("consolidated", 0),
            dream_rounds=dream_rounds,
            pool=value(db, f"SELECT count(*) FROM card WHERE status = 'active' AND NOT {store.IS_STALE}"),
            stale=value(db, f"SELECT count(*) FROM card WHERE status = 'active' AND {store.IS_STALE}"),
            embedded=embedded,
            reads=sum(project.reads for project in projects),
            projects=projects,
            categories=tallies("category", "GROUP BY category COLLATE NOCASE ORDER BY 2 DESC, 1"),
            most_read=tallies("title", "AND reads > 0 GROUP BY number ORDER BY 3 DESC LIMIT 5"),
        )
