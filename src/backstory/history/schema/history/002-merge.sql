-- 1: it holds turns or usage that its log lacks, so the log could not bring it back (see ingest/merge.py).
ALTER TABLE session ADD COLUMN merged INTEGER NOT NULL DEFAULT 0;

-- The tombstones of memory.db that have been applied to this file. A restored file has applied fewer.
CREATE TABLE applied_tombstone (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;
