"""What learning and the daemon ask of the archive: where a session's log and project are, and which are finished."""

from backstory.core.database import Database, column, row, rows, value
from backstory.core.errors import BackstoryError
from backstory.core.home import Home
from backstory.core.projects import Project
from backstory.history.filters import NOT_EXCLUDED, SessionFilter
from backstory.history.sessions import TOP_LEVEL, Session, select_sessions
from backstory.history.store import reader


def finished_sessions(home: Home, project: str | None, since: int, until: int) -> list[Session]:
    """Top-level sessions that ended in this period, with no child active after it, newest first.

    Only those count whose log is still here, and in which the agent did something of its own.
    """
    where, values = SessionFilter(project=project).where(home)
    where += f"""
        AND {TOP_LEVEL} AND session.log NOT NULL AND session.entries > session.inherited AND replies + calls > 0
        AND (session.agent, session.id) NOT IN (SELECT agent, id FROM memory.forgotten_session)
        AND session.ended BETWEEN ? AND ?
        AND NOT EXISTS (
            SELECT 1 FROM session AS child WHERE child.parent = session.id AND child.parent != ''
            AND child.relation = 'child' AND child.ended > ?)
        ORDER BY session.ended DESC"""
    return select_sessions(home, where, *values, since, until, until)


def agents_last_used(home: Home, project_key: str) -> list[str]:
    """The agents that have sessions: those used in this project first, then the others, each by its latest."""
    sql = f"""SELECT agent FROM session JOIN folder ON folder.key = session.folder
              WHERE source = agent AND {NOT_EXCLUDED}
              GROUP BY agent ORDER BY max(ended) FILTER (WHERE project = ?) DESC, max(ended) DESC"""
    return column(reader(home), sql, project_key)


def log_path(home: Home, session: Session) -> str:
    """The file that a session was read from; empty if it has gone."""
    sql = "SELECT path FROM log JOIN session ON log = log.key WHERE session.key = ?"
    return value(reader(home), sql, session.key) or ""


def indexed_project(home: Home, session: Session) -> Project:
    """The session's project as it was when indexed. It has no working tree, since the folder may have gone."""
    sql = "SELECT project, name, root FROM folder JOIN session ON folder = folder.key WHERE session.key = ?"
    return Project(*row(reader(home), sql, session.key))


def touched_paths(home: Home, session: Session) -> list[str]:
    """The files that a session or its children read or changed."""
    sql = """SELECT DISTINCT path FROM session JOIN touch ON touch.session = session.key JOIN file ON file.key = file
             WHERE session.key = ? OR parent = ? AND parent != '' AND relation = 'child'"""
    return column(reader(home), sql, session.key, session.id)


def last_request_tokens(home: Home, session: Session) -> int:
    """How many tokens the session's last request sent to the model; 0 if the agent does not record it."""
    sql = "SELECT input + cache_read + cache_write FROM usage WHERE session = ? ORDER BY time DESC LIMIT 1"
    return value(reader(home), sql, session.key) or 0


def refuse_if_forgotten(memory: Database, session: Session) -> None:
    """Raise if the session has been forgotten since it was found, as it may be while a model thinks."""
    if row(memory, "SELECT 1 FROM forgotten_session WHERE agent = ? AND id = ?", session.agent, session.id):
        raise BackstoryError("unknown_session", "The session was forgotten, so nothing is made from it.")


def known_logs(home: Home) -> list[tuple[str, str]]:
    """The agent and the path of every log."""
    return rows(reader(home), "SELECT agent, path FROM log")


def known_logs_stamp(home: Home) -> object:
    """A value that changes when a log is added or removed, and is cheaper to get than `known_logs`."""
    return row(reader(home), "SELECT count(*), max(key) FROM log")
