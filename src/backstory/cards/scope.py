"""Which project a card belongs to, and which cards a reader sees."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from backstory.cards.model import GLOBAL, Card, CardType, Tie
from backstory.cards.store import IS_STALE, open_cards
from backstory.cards.validation import tidy_tags
from backstory.core.database import Database, as_json, column, rows
from backstory.core.home import Home
from backstory.core.paths import canonical, relative
from backstory.core.projects import Project, identify, may_be_project, resolve, with_aliases

EVERYWHERE = Project(GLOBAL, "global", "")


class CardFilter(Struct, frozen=True, kw_only=True):
    project: Project | None = None  # its own cards and the global ones; None for those of all projects
    tags: tuple[str, ...] = ()  # all of them
    category: str | None = None
    type: CardType | None = None
    stale: bool = False  # only the stale ones
    since: int | None = None
    until: int | None = None

    def sql(self, db: Database) -> tuple[str, list[Any]]:
        """A condition on the table `card`, and its values."""
        keys = as_json(sorted(with_aliases(db, self.project.keys) | {GLOBAL})) if self.project else None
        conditions = [
            ("project IN (SELECT value FROM json_each(?))", keys),
            ("category = ? COLLATE NOCASE", self.category),
            ("type = ?", self.type),
            ("updated >= ?", self.since),
            ("updated <= ?", self.until),
            *(("number IN (SELECT card FROM card_tag WHERE tag = ?)", tag.casefold()) for tag in tidy_tags(self.tags)),
        ]
        given = [(condition, value) for condition, value in conditions if value is not None]
        clauses = [condition for condition, _ in given]
        if self.stale:
            clauses.append(IS_STALE)
        return " AND ".join(clauses) or "true", [value for _, value in given]


def best_within(
    db: Database, within: CardFilter, count: int, best: Callable[[int, Collection[int] | None], Iterable[int]]
) -> list[int]:
    """The numbers of the best cards that pass a filter. `best` ranks all cards, or those it is given.

    Listing every card that passes is slow when most do, so the best of all are tried first.
    """
    condition, values = within.sql(db)
    tried = list(best(count * 4, None))
    sql = f"SELECT number FROM (SELECT value FROM json_each(?)) CROSS JOIN card ON number = value WHERE {condition}"
    passing = column(db, f"{sql} LIMIT ?", as_json(tried), *values, count)
    if len(passing) == count or len(tried) < count * 4:
        return passing
    return list(best(count, set(column(db, f"SELECT number FROM card WHERE {condition}", *values))))


def current_project() -> Project | None:
    """The current folder's project, if it may be one."""
    return identify(Path.cwd()) if may_be_project(Path.cwd()) else None


def known_projects(db: Database, others: Iterable[Project] = ()) -> list[Project]:
    """The projects that have cards, the current one and `others`.

    A folder that has gained a remote is one project, and a bare name from an import gives way to a real project.
    """
    sql = "SELECT key, name, root FROM card_project WHERE key != '' AND EXISTS (SELECT 1 FROM card WHERE project = key)"
    found = [*(Project(*stored) for stored in rows(db, sql)), *others, *filter(None, [current_project()])]
    former_keys = {canonical(project.root) for project in found if project.key != canonical(project.root)}
    former_keys |= {project.name for project in found if project.root}
    return [project for project in found if project.key not in former_keys]


def find_project(home: Home, wanted: str, others: Iterable[Project] = ()) -> Project:
    """The project that is meant by `global`, a path, or the name of one of `known_projects`."""
    if wanted.strip().lower() == "global":
        return EVERYWHERE
    with open_cards(home) as db:
        return resolve(wanted, known_projects(db, others))


def placed(card: Card, project: Project | None) -> Card:
    """The card as one of this project's, or as a global one."""
    return replace(card, **project_fields(project or EVERYWHERE))


def project_fields(project: Project) -> dict[str, str]:
    return {"project": project.key, "project_name": project.name, "project_root": project.root}


def project_of(card: Card) -> Project:
    return Project(card.project, card.project_name, card.project_root)


def split_target(target: str) -> Tie:
    """Read `PATH` or `PATH:SYMBOL`. A drive's colon belongs to the path, and `::` may be part of the symbol."""
    found = re.fullmatch(r"(?s)((?:[A-Za-z]:(?=[\\/]))?[^:]*):*(.*)", target.strip())
    return Tie(found[1], found[2]) if found else Tie(target)


def parse_ties(targets: Iterable[str], project: Project | None) -> tuple[Tie, ...]:
    """Read typed targets as ties, with paths from the working tree's root. They may be given from there or here."""
    top = (project.tree or project.root) if project else ""

    def from_top(path: str) -> str:
        path = os.path.expanduser(path.replace("\\", "/"))
        folder, name = os.path.split(os.path.abspath(path))
        inner = relative(os.path.join(os.path.realpath(folder), name), top)
        if inner and (os.path.isabs(path) or os.path.exists(path)):
            return inner
        return Path(path).as_posix()

    return tuple(replace(tie, path=from_top(tie.path)) for tie in map(split_target, targets) if tie.path)
