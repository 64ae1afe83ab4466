-- What stands in for the prompts and replies of a session whose text is in remote storage (see offload.py).
-- A session has a row here exactly while `session.offloaded` is set.
CREATE TABLE offloaded_session (
    session INTEGER PRIMARY KEY REFERENCES session ON DELETE CASCADE,
    keywords TEXT NOT NULL,   -- masked; indexed in `talk` under the key of the session's first chunk
    entries INTEGER NOT NULL, -- how many were offloaded; any later ones are here in full
    outdated INTEGER NOT NULL DEFAULT 0  -- a later version waits to be merged with the text
);

-- When each prompt and reply was written, for counting by day.
CREATE TABLE offloaded_message (
    session INTEGER NOT NULL REFERENCES offloaded_session ON DELETE CASCADE,
    entry INTEGER NOT NULL,
    role TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (session, entry)
) WITHOUT ROWID;

-- Format 1 kept both inside compressed chunks, which SQL cannot read. `open_history` moves them when it sees this.
INSERT INTO meta (name, value) SELECT 'format_1_offloads', 1 WHERE EXISTS (SELECT 1 FROM session WHERE offloaded);
