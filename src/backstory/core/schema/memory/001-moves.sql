-- The journal of project moves (see moves.py).
CREATE TABLE move (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,    -- fs_pending, fs_done, committed or failed
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    renames TEXT NOT NULL,  -- JSON: pairs of paths, for the agents' files and folders that it renames
    report TEXT NOT NULL,   -- JSON: what people are shown
    work BLOB NOT NULL      -- every step, with the bytes and cells that it replaces
);

-- The sessions that a move took along. Their logs may keep the old path, where another project may start later.
CREATE TABLE moved_session (
    move INTEGER NOT NULL REFERENCES move,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (move, agent, id)
) WITHOUT ROWID;
