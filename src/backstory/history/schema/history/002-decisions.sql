-- A session's decisions, from when they were last asked for. An offloaded session has no text to work them out again.
CREATE TABLE session_decisions (
    session INTEGER PRIMARY KEY REFERENCES session ON DELETE CASCADE,
    version INTEGER NOT NULL,
    stamp INTEGER NOT NULL,  -- of what they were worked out from
    decisions TEXT NOT NULL  -- JSON: decisions.records.Decision; masked
);
