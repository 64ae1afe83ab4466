"""Saving, finding and exchanging cards."""

import builtins
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from msgspec.structs import replace

from backstory.admin.backups import back_up_daily
from backstory.api.base import Methods
from backstory.cards.model import TYPES, Card, Cards, CardType
from backstory.cards.query import (
    CardList,
    CardStats,
    card_sources,
    card_stats,
    card_tags,
    card_versions,
    get_cards,
    list_cards,
)
from backstory.cards.save import Deleted, Saved, delete_cards
from backstory.cards.scope import CardFilter, current_project, placed, project_fields, project_of
from backstory.cards.search import CardResults, search_cards
from backstory.cards.validation import MAX_BODY_CHARS
from backstory.core.embedding import Mode
from backstory.core.errors import BackstoryError
from backstory.core.projects import Project
from backstory.history.choices import Choice
from backstory.learn.dream_log import count_dream_rounds
from backstory.recall.projects import card_project_choices, project_named, projects_in_history
from backstory.recall.ties.saving import edit_tied, save_tied, typed_ties
from backstory.recall.ties.staleness import check_cards, confirm_cards

if TYPE_CHECKING:
    from backstory.cards.vault.exporting import Exported
    from backstory.cards.vault.importing import Imported

__all__ = ["MAX_BODY_CHARS", "TYPES", "CardFields", "CardFilters", "CardMethods", "CardType", "Choice"]


class CardFields(TypedDict, total=False):
    """What a person writes on a card. docs/cards.md explains each."""

    title: str
    body: str
    tags: Sequence[str]
    about: Sequence[str]  # PATH or PATH:SYMBOL
    category: str
    type: CardType
    importance: int
    session: str


class CardFilters(TypedDict, total=False):
    project: str | None  # a path, a name or "global": its cards and the global ones. Without it, every project's.
    tags: Sequence[str]  # all of them
    category: str | None
    type: CardType | None
    stale: bool  # only the stale ones


class CardMethods(Methods):
    """An id may be shortened, as long as it stays unique."""

    def add(
        self,
        *,
        project: str | None = None,
        supersedes: Sequence[str] = (),
        force: bool = False,
        also_from_session: Sequence[str] = (),
        **fields: Unpack[CardFields],
    ) -> Saved:
        """Save a card, by default in the current folder's project."""
        self._refresh()
        owner = project_named(self.home, project) or current_project()
        card = placed(replace(Card(body=""), **self._stored_form(fields, owner)), owner)
        if card.session and not card.about:
            self._catch_up(exactly=True)  # the session's edits say what the card is about
        replaced = " ".join(supersedes).replace(",", " ").split()
        return save_tied(self.home, card, supersedes=replaced, force=force, also_from_session=also_from_session)

    def get(self, *ids: str, versions: bool = False, count_reads: bool = True) -> Cards:
        """Get cards in full; with `versions`, each after its earlier versions."""
        self._refresh()
        if versions:
            return Cards([state for card_id in ids for state in card_versions(self.home, card_id)])
        return Cards(get_cards(self.home, ids, count_reads=count_reads))

    def list(
        self, *, limit: int = 30, offset: int = 0, include_replaced: bool = False, **filters: Unpack[CardFilters]
    ) -> CardList:
        """List cards, the most recently changed first. A limit of 0 lists all."""
        self._refresh()
        within = self._filter(filters)
        return list_cards(self.home, within, limit=limit, offset=offset, include_replaced=include_replaced)

    def search(
        self, query: str, *, limit: int = 10, mode: Mode = "auto", **filters: Unpack[CardFilters]
    ) -> CardResults:
        """Find cards by their words and their meaning."""
        self._refresh()
        return search_cards(self.home, query, self._filter(filters), limit=limit, mode=mode)

    def edit(
        self, id: str, *, project: str | None = None, version: int | None = None, **fields: Unpack[CardFields]
    ) -> Cards:
        """Change the given fields, keeping the earlier version; with `version`, only if the card is still at it."""
        [stored] = self.get(id, count_reads=False).cards
        new_owner = project_named(self.home, project)
        changes = self._stored_form(fields, new_owner or project_of(stored))
        if new_owner:
            changes |= project_fields(new_owner)
        return Cards([edit_tied(self.home, stored.id, version=version, **changes)])

    def restore(self, id: str, version: int) -> Cards:
        """Make a card say what one of its earlier versions said, as a new version."""
        self._refresh()
        versions = {state.version: state for state in card_versions(self.home, id)}
        if version not in versions:
            raise BackstoryError("unknown_version", "This card has no version {version}.", version=version)
        earlier = versions[version]
        written = {name: getattr(earlier, name) for name in CardFields.__annotations__}
        return Cards([edit_tied(self.home, earlier.id, **written, **project_fields(project_of(earlier)))])

    def confirm(self, *ids: str) -> Cards:
        """Say that cards still hold for the code as it is now."""
        self._refresh()
        return Cards(confirm_cards(self.home, ids))

    def rm(self, *ids: str) -> Deleted:
        """Delete cards with their earlier versions: all of them, or none if an id is unknown."""
        self._refresh()
        return delete_cards(self.home, ids)

    def import_(self, path: str | os.PathLike[str], *, project: str | None = None) -> "Imported":
        """Read cards from a vault, a note or JSON Lines. `project` takes the new ones that name none."""
        from backstory.cards.vault.importing import import_cards  # loads YAML

        self._refresh()
        owner, known = project_named(self.home, project), projects_in_history(self.home)
        imported = import_cards(self.home, Path(path).expanduser(), owner, self._progress, known)
        check_cards(self.home)  # takes the first fingerprint of each new tie
        return imported

    def export(self, folder: str | os.PathLike[str], **filters: Unpack[CardFilters]) -> "Exported":
        """Write cards as an Obsidian vault, or bring one up to date."""
        from backstory.cards.vault.exporting import export_cards  # loads YAML

        self._refresh()
        return export_cards(self.home, Path(folder).expanduser(), self._filter(filters), self._progress)

    def stats(self) -> CardStats:
        """Count cards and their reads, by project and category."""
        self._refresh()
        return card_stats(self.home, count_dream_rounds(self.home))

    def sources(self, id: str) -> Cards:
        """Get the cards that a dream merged into this one."""
        [rule] = self.get(id, count_reads=False).cards
        return Cards(card_sources(self.home, rule))

    def projects(self) -> builtins.list[Choice]:
        """List the projects that a card can belong to."""
        return card_project_choices(self.home)

    def tags(self) -> builtins.list[str]:
        """List the tags in use, the most used first."""
        return card_tags(self.home)

    def current_project(self) -> str | None:
        """Get the path of the current folder's project. Your home folder and the root of a disk have none."""
        here = current_project()
        return (here.tree or here.root) if here else None

    def _refresh(self) -> None:
        """Make the daily backup if it is due, and compare cards with their code."""
        problem = back_up_daily(self.home)
        if problem:
            self._warn(problem)
        check_cards(self.home)

    def _filter(self, filters: CardFilters) -> CardFilter:
        return CardFilter(
            project=project_named(self.home, filters.get("project")),
            tags=tuple(filters.get("tags", ())),
            category=filters.get("category"),
            type=filters.get("type"),
            stale=filters.get("stale", False),
        )

    @staticmethod
    def _stored_form(fields: CardFields, owner: Project | None) -> dict[str, Any]:
        stored: dict[str, Any] = dict(fields)
        if "about" in fields:
            stored["about"] = typed_ties(fields["about"], owner)
        return stored
