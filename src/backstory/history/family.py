"""Parents, children and hiding as SQL. A link or an unlink made by hand outranks what the log says."""

# Whether `session` is folded under a parent.
IS_CHILD = """iif((session.agent, session.id) IN (SELECT agent, id FROM memory.session_link),
    (session.agent, session.id) IN (SELECT agent, id FROM memory.session_link WHERE parent_id != ''),
    session.relation = 'child')"""

_NOT_RELINKED = "(child.agent, child.id) NOT IN (SELECT agent, id FROM memory.session_link)"


def children_of(parent: str) -> str:
    """A query for the keys of the children of a row that has `agent` and `id`."""
    return f"""
        SELECT child.key FROM session AS child WHERE child.parent = {parent}.id AND child.parent != ''
            AND child.agent = {parent}.agent AND child.relation = 'child' AND {_NOT_RELINKED}
        UNION ALL SELECT child.key FROM memory.session_link AS link CROSS JOIN session AS child USING (id, agent)
            WHERE link.parent_id = {parent}.id AND link.parent_agent = {parent}.agent"""


def with_descendants(seeds: str) -> str:
    """A query for the keys of the sessions that `seeds` gives as `agent, id`, and of all that are below them."""
    return f"""
        WITH RECURSIVE family (agent, id) AS (
            {seeds} UNION SELECT below.agent, below.id FROM family CROSS JOIN session AS below
                          WHERE below.key IN ({children_of("family")}))
        SELECT member.key FROM family CROSS JOIN session AS member USING (id, agent)"""


HIDDEN_KEYS = with_descendants("SELECT agent, id FROM memory.session_mark WHERE hidden")

# The key of the session that `session` is a child or a fork of, if the archive has it. A fork that
# `resume --in` made has its parent in another agent.
PARENT_KEY = """(
    SELECT above.key FROM (SELECT 1) LEFT JOIN memory.session_link AS link
        ON link.agent = session.agent AND link.id = session.id
    CROSS JOIN session AS above WHERE above.id = coalesce(link.parent_id, session.parent)
        AND (above.agent = coalesce(link.parent_agent, session.agent)
             OR link.id IS NULL AND session.relation = 'fork' AND above.key != session.key))"""
