-- The checkouts whose Entire checkpoints were imported, and are read again after a fetch (see checkpoints/).
CREATE TABLE followed_checkout (
    path TEXT PRIMARY KEY,
    stamp TEXT NOT NULL,  -- of its refs, when they were last read
    commits TEXT NOT NULL -- JSON: those that the refs were at
) WITHOUT ROWID;
