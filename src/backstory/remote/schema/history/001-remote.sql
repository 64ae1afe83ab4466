-- The version of each session that was last pushed or pulled (see remote/).
CREATE TABLE synced_session (
    session INTEGER PRIMARY KEY REFERENCES session ON DELETE CASCADE,
    stamp BLOB NOT NULL,    -- of our rows at that time
    listing BLOB NOT NULL,  -- remote.manifests.Listing
    restored INTEGER NOT NULL DEFAULT 0
);

-- Offloads and restores that are still to be done. A row goes in the transaction that completes it.
CREATE TABLE transfer (
    session INTEGER PRIMARY KEY REFERENCES session ON DELETE CASCADE,
    kind TEXT NOT NULL,  -- offload or restore
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT ''
);
