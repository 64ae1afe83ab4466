-- The committed moves of memory.db that this store has followed, in order (see moves.py).
CREATE TABLE followed_move (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, old TEXT NOT NULL, new TEXT NOT NULL);

-- Not tied to `session`: a log may be read for the first time after its project has moved.
CREATE TABLE followed_session (
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    move INTEGER NOT NULL REFERENCES followed_move,
    PRIMARY KEY (id, agent, move)
) WITHOUT ROWID;
