-- Derived: the transcripts are embedded again.
-- A vector for each passage of prompts and replies (see core/embedding/vectors.py). Rows outlive a chunk that is
-- rewritten, so that only its new passages are embedded.
CREATE TABLE talk_vector (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    model TEXT NOT NULL,
    chunk INTEGER NOT NULL,
    entry INTEGER NOT NULL,  -- the passage begins in this message,
    start INTEGER NOT NULL,  -- at this character of its masked text
    digest INTEGER NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX talk_vector_by_item ON talk_vector (item, chunk);

-- The chunks whose passages all have vectors.
CREATE TABLE embedded_chunk (
    chunk INTEGER PRIMARY KEY REFERENCES chunk ON DELETE CASCADE,
    model TEXT NOT NULL
);
