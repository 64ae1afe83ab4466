"""Forgetting sessions, together with the cards that a model made from them."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict

from backstory.cards.store import open_cards
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.history.forget import Forgotten, forget_sessions, with_children
from backstory.history.sessions import Session
from backstory.learn.forgetting import derived_from, erase_derived


class NamedCard(Struct, frozen=True):
    id: str
    title: str


class Forgetting(Struct):
    sessions: list[Session]
    cards: list[NamedCard]  # that go with them
    kept_cards: list[NamedCard]  # saved from them on purpose, or rewritten since


class ForgottenWithCards(Forgotten, kw_only=True):
    cards: list[NamedCard]
    kept_cards: list[NamedCard]


def plan_forgetting(home: Home, session_ids: Iterable[str]) -> Forgetting:
    sessions = with_children(home, session_ids)
    with open_cards(home) as db:
        derived = derived_from(db, [(session.agent, session.id) for session in sessions])
    erased, kept = ([NamedCard(card.id, card.title) for card in cards] for cards in (derived.erased, derived.kept))
    return Forgetting(sessions, erased, kept)


def forget(home: Home, session_ids: Iterable[str], progress: Progress = silent) -> ForgottenWithCards:
    session_ids = list(session_ids)
    plan = plan_forgetting(home, session_ids)
    forgotten = forget_sessions(home, session_ids, progress)
    forgotten.backups = sorted({*forgotten.backups, *erase_derived(home)})
    return ForgottenWithCards(**asdict(forgotten), cards=plan.cards, kept_cards=plan.kept_cards)
