"""Which sessions a question is about. Every front door and every report uses this one filter."""

import os
from typing import Any, Literal, Self, TypedDict

from msgspec import Struct

from backstory.agents.registry import SourceSettings, agent_for
from backstory.core.database import Database, as_json, column, rows, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.paths import canonical, is_within
from backstory.core.projects import Project, resolve, with_aliases
from backstory.core.times import parse_bound
from backstory.history.chunks import chunk_keys, message_times
from backstory.history.exclusions import HistorySettings
from backstory.history.family import HIDDEN_KEYS
from backstory.history.models import spellings
from backstory.history.store import read_meta, reader

Marked = Literal["favourites", "hidden"]
Whose = Literal["own", "others", "anyone"]

_LONGEST_WORD = 200  # SQLite refuses a very long pattern


class Filters(TypedDict, total=False):
    """The keyword arguments that choose sessions. `SessionFilter` says what each means."""

    project: str | None
    projects: tuple[str, ...]
    source: str | None
    sources: tuple[str, ...]
    models: tuple[str, ...]
    tool: str | None
    file: str | None
    text: str | None
    spent: bool
    machine: str | None
    since: str | None
    until: str | None
    include_hidden: bool
    only: Marked | None
    leave_out: tuple[str, ...]
    whose: Whose


class SessionFilter(Struct, frozen=True, kw_only=True):
    project: str | None = None  # a path or a name
    projects: tuple[str, ...] = ()  # any of several
    sources: tuple[str, ...] = ()
    models: tuple[str, ...] = ()  # sessions that used any of these
    tool: str | None = None  # sessions that called it in the period
    file: str | None = None  # sessions that read or edited it in the period, by its full path
    text: str | None = None  # words that are all in its title, first prompt, branch or id
    spent: bool = False  # sessions that used tokens in the period, of `models` if any are given
    machine: str | None = None  # a name, or "here"
    since: str | None = None
    until: str | None = None
    include_hidden: bool = False
    only: Marked | None = None
    leave_out: tuple[str, ...] = ()  # ids, with their children
    whose: Whose = "own"  # others' sessions are no source of the user's spending, rules or open work

    @classmethod
    def of(cls, filters: Filters, *, whose: Whose = "own") -> Self:
        """The filter that an API method's keyword arguments describe. `whose` is that method's default."""
        fields: dict[str, Any] = {"whose": whose, **filters}
        if source := fields.pop("source", None):
            fields["sources"] = (source, *fields.get("sources", ()))
        return cls(**fields)

    def where(self, home: Home, *, by_time: bool = True) -> tuple[str, list[Any]]:
        """A condition on `session`, and its values. A session counts if it was active at any point in the period."""
        # A mistyped exclusion is an error, not a reason to show what it was meant to hide.
        home.settings.load(HistorySettings)
        db = reader(home)
        conditions: list[tuple[str, *tuple[Any, ...]]] = []
        if projects := [*filter(None, (self.project, *self.projects))]:
            folders = [key for project in projects for key in folder_keys(db, project)]
            conditions.append((f"session.folder IN {_LIST}", as_json(folders)))
        models = as_json(spellings(db, self.models)) if self.models else None
        if self.spent:
            conditions.append((_SPENT, *self.period(), models, models))
        elif models:
            conditions.append((_MODELS, models))
        conditions += [(_TEXT, _anywhere_in_any_case(word)) for word in (self.text or "").split()]
        if self.tool:
            conditions.append((_TOOL, self.tool, *self.period()))
        if self.file:
            conditions.append((_FILE, self.file, *self.period()))
        if self.sources:
            names = [name.strip().lower() for given in self.sources for name in given.split(",")]
            conditions.append((f"session.source IN {_LIST}", as_json([name for name in names if agent_for(name)])))
        if self.machine:
            sql = "session.folder IN (SELECT key FROM folder WHERE machine IN (SELECT value FROM json_each(?)))"
            conditions.append((sql, as_json(_machines_called(db, self.machine))))
        if self.since and by_time:
            conditions.append(("session.ended >= ?", parse_bound(self.since)))
        if self.until and by_time:
            conditions.append(("session.started <= ?", parse_bound(self.until, end=True)))
        if self.since and self.until and by_time:
            conditions.append((f"session.key NOT IN {_LIST}", as_json(_idle_throughout(db, *self.period()))))
        if self.leave_out:
            own = "iif(session.relation = 'child' AND session.parent != '', session.parent, session.id)"
            conditions.append((f"{own} NOT IN {_LIST}", as_json(self.leave_out)))
        if disabled := home.settings.load(SourceSettings).disabled:
            conditions.append((f"session.agent NOT IN {_LIST}", as_json(disabled)))
        always = [NOT_EXCLUDED, _ONLY[self.only]] if self.only else [NOT_EXCLUDED]
        if self.whose != "anyone":
            always.append("session.own" if self.whose == "own" else "NOT session.own")
        if not self.include_hidden and self.only != "hidden":
            always.append(f"session.key NOT IN ({HIDDEN_KEYS})")
        values = [given for _, *bound in conditions for given in bound]
        return " AND ".join(always + [sql for sql, *_ in conditions]), values

    def period(self) -> tuple[int, int]:
        """The first and the last millisecond, for reports that count what happened within them."""
        since = parse_bound(self.since) if self.since else 0
        return since, parse_bound(self.until, end=True) if self.until else 1 << 62


NOT_EXCLUDED = "session.folder NOT IN (SELECT key FROM folder WHERE excluded)"
_ONLY = {
    "hidden": "(session.agent, session.id) IN (SELECT agent, id FROM memory.session_mark WHERE hidden)",
    "favourites": "(session.agent, session.id) IN (SELECT agent, id FROM memory.session_mark WHERE favourite)",
}
_LIST = "(SELECT value FROM json_each(?))"
_MODELS = f"session.key IN (SELECT session FROM spend WHERE spend.model IN {_LIST})"
_SPENT = f"""session.key IN (
    SELECT session FROM spend WHERE last >= ? AND first <= ? AND (? IS NULL OR spend.model IN {_LIST}))"""
_OF_SESSION = "AS own WHERE own.agent = session.agent AND own.id = session.id"
_TEXT = f"""concat_ws(' ', session.title, session.goal, session.first_prompt, session.branch, session.id,
                      (SELECT own.name FROM memory.session_mark {_OF_SESSION}),
                      (SELECT own.title FROM memory.session_summary {_OF_SESSION})) GLOB ?"""
_IN_PERIOD = "(coalesce(call.time, 0) = 0 OR call.time BETWEEN ? AND ?)"
_TOOL = f"EXISTS (SELECT 1 FROM call WHERE call.session = session.key AND call.tool = ? AND {_IN_PERIOD})"
_FILE = f"""session.key IN (SELECT session FROM touch LEFT JOIN call USING (session, entry)
                            WHERE touch.file = (SELECT key FROM file WHERE path = ?) AND {_IN_PERIOD})"""


def _anywhere_in_any_case(word: str) -> str:
    """A GLOB pattern, since LIKE ignores the case of ASCII letters only."""
    letters = (f"[{c.lower()}{c.upper()}]" if c.isalpha() or c in "*?[" else c for c in word[:_LONGEST_WORD])
    return f"*{''.join(letters)}*"


def _idle_throughout(db: Database, since: int, until: int) -> list[int]:
    """The keys of the sessions that began before a period and were resumed after it, with nothing in between."""
    around = column(db, "SELECT key FROM session WHERE started < ? AND ended > ?", since, until)
    return [session for session in around if not _was_active(db, session, since, until)]


def _was_active(db: Database, session: int, since: int, until: int) -> bool:
    """Whether it has a call or a message in a period. Messages that have no time may lie anywhere."""
    if value(db, "SELECT count(*) FROM call WHERE session = ? AND time BETWEEN ? AND ?", session, since, until):
        return True
    sql = "SELECT key FROM chunk WHERE key BETWEEN ? AND ? AND (started IS NULL OR ended >= ? AND started <= ?)"
    chunks = column(db, sql, *chunk_keys(session), since, until)
    times = (message.time for chunk in chunks for message in message_times(db, chunk))
    return any(not time or since <= time <= until for time in times)


def _machines_called(db: Database, wanted: str) -> list[str]:
    own = str(read_meta(db, "machine") or "here")
    others = column(db, "SELECT DISTINCT machine FROM folder WHERE machine != ''")
    names = [("here", ""), (own, ""), *((name, name) for name in others)]
    if found := [stored for name, stored in names if name.casefold() == wanted.strip().casefold()]:
        return found
    choices = ", ".join(dict.fromkeys(name for name, _ in names))
    raise BackstoryError(
        "unknown_machine", "No machine is called {wanted!r}.", "Give one of: {choices}", wanted=wanted, choices=choices
    )


def known_projects(db: Database) -> list[Project]:
    """The projects that have sessions. A root on this machine comes last, and is the one that `resolve` keeps."""
    sql = """SELECT project, name, root, min(machine) FROM folder WHERE path != '' AND NOT excluded
             GROUP BY project, name ORDER BY 4 DESC"""
    return [Project(*found[:3]) for found in rows(db, sql)]


def project_folder(home: Home, wanted: str | None) -> str:
    """The folder that `--project` stands for; by default the current one."""
    if not wanted:
        return os.getcwd()
    project = resolve(wanted, known_projects(reader(home)))
    return project.tree or project.root


def folder_keys(db: Database, wanted: str) -> list[int]:
    """The keys of the working directories that belong to a project."""
    project = resolve(wanted, known_projects(db))
    keys = with_aliases(db, project.keys)
    # A subfolder that was already gone when first indexed could not be traced to its repository then.
    repositories = keys if project.tree else keys - project.keys
    folders = rows(db, "SELECT key, path, project, root, machine FROM folder WHERE path != ''")
    # On another machine, the same path may hold another repository.
    machines = {""} if project.tree else {machine for _, _, owner, _, machine in folders if owner == project.key}
    return [
        key
        for key, path, owner, root, machine in folders
        if owner in keys
        or (canonical(root) in keys and (machine in machines or not machines))
        or (
            owner == canonical(path)
            and any(is_within(path, top) for top in repositories)
            and not os.path.isdir(f"{path}/.git")
        )
    ]
