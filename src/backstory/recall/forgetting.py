"""Forgetting sessions, together with the cards that a model made from them."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import asdict

from backstory.cards.store import open_cards
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.progress import Progress, silent
from backstory.history.forget import Forgotten, find_doomed, forget_sessions
from backstory.history.sessions import Session
from backstory.history.traces import backups_holding
from backstory.learn.forgetting import derived_from, erase_derived
from backstory.remote.restore import restored


class NamedCard(Struct, frozen=True):
    id: str
    title: str


class Forgetting(Struct):
    sessions: list[Session]
    cards: list[NamedCard]  # that go with them
    kept_cards: list[NamedCard]  # saved from them on purpose, or rewritten since
    excluded: list[str]  # the ids of sessions that are kept out of the archive, and go as well
    forks: list[Session]  # that stay, without the turns which they copied
    logs: list[str]  # the agents' own files, which stay
    backups: list[str]  # of history.db, which stay


class ForgottenWithCards(Forgotten, kw_only=True):
    cards: list[NamedCard]
    kept_cards: list[NamedCard]


def plan_forgetting(home: Home, session_ids: Iterable[str]) -> Forgetting:
    doomed = find_doomed(home, session_ids)
    identities = [(session.agent, session.id) for session in doomed.sessions]
    identities += [(session.agent, session.id) for session in doomed.excluded]
    with open_cards(home) as db:
        derived = derived_from(db, identities)
    erased, kept = ([NamedCard(card.id, card.title) for card in cards] for cards in (derived.erased, derived.kept))
    excluded = [session.id for session in doomed.excluded]
    backups = backups_holding(home, doomed.ids)
    return Forgetting(doomed.sessions, erased, kept, excluded, doomed.forks, doomed.logs, backups)


def forget(home: Home, session_ids: Iterable[str], progress: Progress = silent) -> ForgottenWithCards:
    session_ids = list(session_ids)
    plan = plan_forgetting(home, session_ids)
    with suppress(BackstoryError):  # without the storage, an offloaded session is erased all the same
        for session in (*plan.sessions, *plan.forks):
            restored(home, session)  # its turns are needed, to know copies of them by
    forgotten = forget_sessions(home, session_ids, progress)
    forgotten.backups = sorted({*forgotten.backups, *erase_derived(home)})
    return ForgottenWithCards(**asdict(forgotten), cards=plan.cards, kept_cards=plan.kept_cards)
