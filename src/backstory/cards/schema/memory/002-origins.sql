-- The notes and JSON lines that cards were read from or written to, and what each said then (see vault/origins.py).
CREATE TABLE card_origin (
    place TEXT PRIMARY KEY,    -- a note's full path, or a file's with `#` and the line's id
    vault TEXT NOT NULL,       -- the folder that was imported or exported; empty for JSON Lines
    card INTEGER NOT NULL REFERENCES card ON DELETE CASCADE,
    version INTEGER NOT NULL,  -- the version that it named; 0 if none
    time INTEGER NOT NULL,     -- the time that it named, or else that of its file
    digests TEXT NOT NULL      -- JSON: a short hash for each field, so that no text is kept twice
) WITHOUT ROWID;
CREATE INDEX card_origin_by_card ON card_origin (card);
