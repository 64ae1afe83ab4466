"""Looking at only the logs that bear on one session or one project, which takes far less than listing them all."""

from backstory.agents.base.agent import Machine, may_exist
from backstory.agents.registry import extra_roots, find_agent
from backstory.core.database import Database, as_json, column, row
from backstory.core.home import Home
from backstory.history.filters import folder_keys
from backstory.history.ingest.scan import Changes, find_changes, roots_of, stamps_of, stored_path, this_machine
from backstory.history.sessions import keys_for_id


def changes_for_session(given: str, home: Home, db: Database) -> Changes:
    """No changes if the session with this id is known and its logs are as they were read. Otherwise all changes.

    A session that has gone on may have started children, whose logs can be anywhere.
    """
    keys = keys_for_id(db, given.strip())
    machine = this_machine(db)
    if len(keys) == 1 and _is_as_read(home, db, machine, keys[0]):
        return Changes([], [], [], machine, [])
    return find_changes(home, db)


def _is_as_read(home: Home, db: Database, machine: Machine, session: int) -> bool:
    sql = "SELECT session.agent, id, parent, path FROM session JOIN log ON log.key = log WHERE session.key = ?"
    found = row(db, sql, session)
    if not found:  # its log was gone, and may be back under any name
        return False
    name, session_id, parent, path = found
    agent = find_agent(name)
    if not agent:
        return False
    ids = [each for each in (session_id, parent) if each and each in path]
    roots = filter(may_exist, roots_of(agent, db, machine, extra_roots(home, machine)))
    logs = [log for root in roots for log in agent.logs_of_sessions(ids, root, machine)]
    stamps = {stored_path(log.path): log.stamp for log in logs}
    return path in stamps and stamps == stamps_of(db, name, stamps)


def changes_for_project(project: str, home: Home, db: Database) -> Changes:
    """The changes, less those to sessions that are known to be of other projects. Every new log is among them."""
    sql = """SELECT id FROM session WHERE folder IN (
                 SELECT key FROM folder WHERE path != '' AND key NOT IN (SELECT value FROM json_each(?)))"""
    return find_changes(home, db, frozenset(column(db, sql, as_json(folder_keys(db, project)))))
