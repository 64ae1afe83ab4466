-- Sessions that `forget` erased. Their logs may still exist, and are not read again.
CREATE TABLE forgotten_session (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;

-- What a person set on a session.
CREATE TABLE session_mark (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT,
    hidden INTEGER NOT NULL DEFAULT 0,
    favourite INTEGER NOT NULL DEFAULT 0,
    handled INTEGER NOT NULL DEFAULT 0,  -- its follow-up is done
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;

-- A parent chosen by hand, in place of the one in the log. Empty: the session has none, and none is to be suggested.
CREATE TABLE session_link (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    parent_agent TEXT NOT NULL,
    parent_id TEXT NOT NULL,
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;
CREATE INDEX session_link_by_parent ON session_link (parent_id);

-- Sessions that a person called related. Each pair is stored both ways.
CREATE TABLE related_session (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    other_agent TEXT NOT NULL,
    other_id TEXT NOT NULL,
    PRIMARY KEY (agent, id, other_agent, other_id)
) WITHOUT ROWID;

-- Exports of a session and links to its log, so that `forget` can erase them.
CREATE TABLE session_file (
    path TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    digest TEXT NOT NULL  -- of an export as it was written; empty for a link
) WITHOUT ROWID;
