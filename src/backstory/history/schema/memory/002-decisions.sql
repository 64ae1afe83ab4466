-- The decisions that the user does not want told.
CREATE TABLE dismissed_decision (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,       -- the session's
    decision TEXT NOT NULL, -- its own id, which is the same on every machine
    PRIMARY KEY (agent, id, decision)
) WITHOUT ROWID;
