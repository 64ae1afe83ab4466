CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Folders that agents' variables have named. An MCP server may be started without those variables.
CREATE TABLE root (agent TEXT, path TEXT, PRIMARY KEY (agent, path)) WITHOUT ROWID;

CREATE TABLE log (
    key INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    path TEXT NOT NULL,
    stamp TEXT NOT NULL DEFAULT '',          -- empty: to be read
    error TEXT NOT NULL DEFAULT '',
    skipped BLOB,                            -- agents.base.reading.Skipped, if anything was
    passed_over TEXT NOT NULL DEFAULT '{}',  -- JSON: session id -> "copy" or "excluded"
    cursor BLOB,
    UNIQUE (agent, path)
);

-- Working directories, and the project that each belonged to when last seen.
CREATE TABLE folder (
    key INTEGER PRIMARY KEY,
    path TEXT NOT NULL,  -- empty if unknown
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    root TEXT NOT NULL,
    excluded INTEGER NOT NULL DEFAULT 0,
    machine TEXT NOT NULL DEFAULT '',  -- empty: this one; else its sessions were pulled from the machine so named
    UNIQUE (path, machine)
);

CREATE TABLE session (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    log INTEGER REFERENCES log ON DELETE SET NULL,  -- NULL: gone at the source
    folder INTEGER NOT NULL REFERENCES folder,
    parent TEXT NOT NULL DEFAULT '',
    relation TEXT NOT NULL DEFAULT '',
    rank INTEGER NOT NULL DEFAULT 0,
    created INTEGER NOT NULL DEFAULT 0,
    started INTEGER NOT NULL DEFAULT 0,
    ended INTEGER NOT NULL DEFAULT 0,
    entries INTEGER NOT NULL DEFAULT 0,
    inherited INTEGER NOT NULL DEFAULT 0,  -- entries up to this number are copies from the parent
    prompts INTEGER NOT NULL DEFAULT 0,
    replies INTEGER NOT NULL DEFAULT 0,
    calls INTEGER NOT NULL DEFAULT 0,
    talk_size INTEGER NOT NULL DEFAULT 0,
    minor INTEGER NOT NULL DEFAULT 0,      -- empty, or a probe
    offloaded INTEGER NOT NULL DEFAULT 0,  -- see offload.py
    input INTEGER,                         -- NULL: no usage is recorded
    output INTEGER,
    cache_read INTEGER,
    cache_write INTEGER,
    model TEXT NOT NULL DEFAULT '',
    branch TEXT NOT NULL DEFAULT '',
    title TEXT NOT NULL DEFAULT '',        -- masked, like first_prompt, since both are cut
    first_prompt TEXT NOT NULL DEFAULT '',
    head BLOB,                             -- agents.base.records.Head
    UNIQUE (id, agent)
);
CREATE INDEX session_by_time ON session (ended, talk_size);
CREATE INDEX session_by_log ON session (log);
CREATE INDEX session_by_folder ON session (folder, ended);
CREATE INDEX session_by_parent ON session (parent) WHERE parent != '';

-- A transcript is a run of chunks, whose key is `session << 16 | position`.
CREATE TABLE chunk (
    key INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    started INTEGER,
    ended INTEGER,
    prompts INTEGER NOT NULL,
    replies INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    talk_size INTEGER NOT NULL,
    awaiting INTEGER NOT NULL,  -- holds a call whose result may still come
    digest INTEGER              -- NULL: not in the full-text indexes yet
);
CREATE INDEX chunk_unindexed ON chunk (key) WHERE digest IS NULL;

-- Entries as MessagePack under zstd: prompts and replies in `talk`, the rest in `work`.
CREATE TABLE chunk_text (key INTEGER PRIMARY KEY, talk BLOB NOT NULL, work BLOB NOT NULL);

CREATE VIRTUAL TABLE talk USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'porter ascii');
CREATE VIRTUAL TABLE work USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'ascii');
INSERT INTO talk (talk, rank) VALUES ('hashsize', 16000000), ('automerge', 16);
INSERT INTO work (work, rank) VALUES ('hashsize', 32000000), ('automerge', 16), ('crisismerge', 32), ('pgsz', 8100);

-- Every copy of every API response. Exactly one copy of each is `counted`.
CREATE TABLE usage (
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    response INTEGER NOT NULL,  -- a hash of the agent's name and the response's id
    time INTEGER NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    reported_cost REAL,
    entry INTEGER NOT NULL,
    counted INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (session, response)
) WITHOUT ROWID;
CREATE INDEX usage_by_response ON usage (response);

CREATE TABLE call (
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    entry INTEGER NOT NULL,
    time INTEGER NOT NULL,
    tool TEXT NOT NULL,
    ok INTEGER,
    command TEXT NOT NULL,  -- unmasked; empty for other tools, and for scripts (see MAX_LISTED_COMMAND)
    PRIMARY KEY (session, entry)
) WITHOUT ROWID;

CREATE TABLE file (key INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);

-- Files read or edited by calls that did not fail.
CREATE TABLE touch (
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    entry INTEGER NOT NULL,
    file INTEGER NOT NULL,
    edited INTEGER NOT NULL,
    PRIMARY KEY (session, entry, file)
) WITHOUT ROWID;
CREATE INDEX edits_by_file ON touch (file) WHERE edited;
