CREATE TABLE call (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    tool TEXT NOT NULL,
    query TEXT NOT NULL,  -- masked, then cut
    hits INTEGER,         -- NULL: the tool does not count any
    milliseconds REAL NOT NULL,
    error TEXT NOT NULL,  -- its code, if the call failed
    folder TEXT NOT NULL
);
