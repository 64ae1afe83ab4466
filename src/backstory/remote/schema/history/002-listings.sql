-- The latest version of a session, from each writer, that has been merged into the archive.
CREATE TABLE merged_listing (
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    writer TEXT NOT NULL,
    listing BLOB NOT NULL,  -- remote.manifests.Listing
    PRIMARY KEY (session, writer)
) WITHOUT ROWID;
