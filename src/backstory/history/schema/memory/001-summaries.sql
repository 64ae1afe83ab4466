-- What a model wrote about a session.
CREATE TABLE session_summary (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    summary TEXT NOT NULL,
    title TEXT,                -- NULL unless one was asked for
    entries INTEGER NOT NULL,  -- the session's length then
    time INTEGER NOT NULL,
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;
