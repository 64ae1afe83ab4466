-- What each card, mark or alias was when it was last pushed or pulled (see remote/records.py).
CREATE TABLE synced_record (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    digest BLOB NOT NULL,  -- empty: deleted
    edits TEXT NOT NULL,   -- JSON: the ids of all the edits that led to this state
    time INTEGER NOT NULL,
    ours INTEGER NOT NULL, -- the state was made here, so this machine publishes it
    PRIMARY KEY (kind, key)
) WITHOUT ROWID;

-- Bundles of records that need not be fetched again.
CREATE TABLE merged_bundle (path TEXT PRIMARY KEY) WITHOUT ROWID;
