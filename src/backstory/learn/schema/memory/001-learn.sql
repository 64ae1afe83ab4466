-- The last attempt to distil each session.
CREATE TABLE distilled (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    entries INTEGER NOT NULL,
    failures INTEGER NOT NULL,  -- in a row at this length; 0: done
    card TEXT NOT NULL,         -- empty if it has none
    digest BLOB NOT NULL,       -- of that card as we wrote it
    time INTEGER NOT NULL,
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;

-- The bill. A row is written before its run starts, so a crash cannot hide what was spent.
CREATE TABLE model_run (
    number INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    route TEXT NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL DEFAULT 0,
    cache_read INTEGER NOT NULL DEFAULT 0,
    cache_write INTEGER NOT NULL DEFAULT 0,
    estimated INTEGER NOT NULL DEFAULT 1,
    cost_usd REAL,
    error TEXT NOT NULL DEFAULT 'unfinished'
);
CREATE INDEX model_run_by_time ON model_run (time);

-- One row: when the daemon last began a round of dreams.
CREATE TABLE dream_schedule (one INTEGER PRIMARY KEY, time INTEGER NOT NULL);

-- A group of cards that a model was asked about.
CREATE TABLE dream (
    id TEXT PRIMARY KEY,     -- also the id of the card that it wrote, if any
    round INTEGER NOT NULL,  -- when its round began
    time INTEGER NOT NULL,
    tried INTEGER NOT NULL,  -- the group rests from then; an undo sets it anew
    project TEXT NOT NULL,
    cards TEXT NOT NULL,     -- JSON: their ids, sorted
    outcome TEXT NOT NULL    -- merged, contradictory, unrelated, failed or undone
) WITHOUT ROWID;

-- Open until either card is changed or deleted, or the user dismisses it.
CREATE TABLE contradiction (
    one INTEGER NOT NULL REFERENCES card ON DELETE CASCADE,
    one_digest BLOB NOT NULL,
    other INTEGER NOT NULL REFERENCES card ON DELETE CASCADE,
    other_digest BLOB NOT NULL,
    dream TEXT NOT NULL,
    explanation TEXT NOT NULL,
    dismissed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (one, other)
) WITHOUT ROWID;
CREATE INDEX contradiction_by_other ON contradiction (other);
