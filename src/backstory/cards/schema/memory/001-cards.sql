-- The projects that cards belong to (see core/projects.py). Global cards have the empty key.
CREATE TABLE card_project (
    key TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    root TEXT NOT NULL
) WITHOUT ROWID;

-- Write through cards/store.py, which keeps the tables below in step.
CREATE TABLE card (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- within this file only
    id TEXT NOT NULL UNIQUE COLLATE NOCASE,    -- the same on every machine
    project TEXT NOT NULL,
    status TEXT NOT NULL,                      -- active, superseded or consolidated
    successor TEXT NOT NULL,                   -- the id of the card that superseded or consolidated it
    category TEXT NOT NULL,
    type TEXT NOT NULL,
    importance INTEGER NOT NULL,
    session TEXT NOT NULL,
    version INTEGER NOT NULL,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    reads INTEGER NOT NULL DEFAULT 0,
    embedded TEXT NOT NULL DEFAULT '',         -- the model whose vectors match the present text
    digest BLOB NOT NULL,                      -- of the text, ignoring case and spacing
    title TEXT NOT NULL,
    tags TEXT NOT NULL,                        -- JSON, as are the next two
    sources TEXT NOT NULL,
    evidence TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX card_by_project ON card (project, status);
CREATE INDEX card_by_time ON card (updated);
CREATE INDEX card_by_digest ON card (digest);
CREATE INDEX card_by_session ON card (session) WHERE session != '';
CREATE INDEX card_by_successor ON card (successor) WHERE successor != '';
CREATE INDEX card_by_model ON card (embedded) WHERE status != 'superseded';

-- Tags in lower case, for filtering.
CREATE TABLE card_tag (
    tag TEXT NOT NULL,
    card INTEGER NOT NULL REFERENCES card ON DELETE CASCADE,
    PRIMARY KEY (card, tag)
) WITHOUT ROWID;
CREATE INDEX card_tag_by_tag ON card_tag (tag);

-- The code that a card is about.
CREATE TABLE card_anchor (
    card INTEGER NOT NULL REFERENCES card ON DELETE CASCADE,
    path TEXT NOT NULL,         -- from the working tree's root, with forward slashes
    symbol TEXT NOT NULL,       -- empty for the whole file
    fingerprint TEXT NOT NULL,  -- of that code when the card was last confirmed; empty if none was taken
    change TEXT NOT NULL,       -- empty, changed or gone; any other than empty makes the card stale
    stamp TEXT NOT NULL DEFAULT '',  -- of the file, when `change` was last worked out (see recall/ties/staleness.py)
    PRIMARY KEY (card, path, symbol)
) WITHOUT ROWID;
CREATE INDEX card_anchor_by_path ON card_anchor (path);

-- Each earlier state of a card, whole, as JSON.
CREATE TABLE card_version (
    id INTEGER PRIMARY KEY,
    card INTEGER NOT NULL REFERENCES card ON DELETE CASCADE,
    state TEXT NOT NULL
);
CREATE INDEX card_version_by_card ON card_version (card);

-- All that is left of a deleted card, so that a copy elsewhere can be told from a new card.
CREATE TABLE card_deletion (
    id TEXT PRIMARY KEY COLLATE NOCASE,
    deleted INTEGER NOT NULL
) WITHOUT ROWID;

-- Superseded cards have no row in the two indexes below.
CREATE VIRTUAL TABLE card_text USING fts5 (heading, body, tokenize = 'porter ascii', columnsize = 0);
INSERT INTO card_text (card_text, rank) VALUES ('secure-delete', 1);

CREATE TABLE card_vector (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL REFERENCES card ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX card_vector_by_item ON card_vector (item, model);
