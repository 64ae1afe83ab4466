-- Which turns of a session were forgotten (see tombstones.py). What it gains later is kept.
CREATE TABLE forgotten_turns (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    ended INTEGER NOT NULL,
    digests BLOB NOT NULL,
    made_here INTEGER NOT NULL,
    PRIMARY KEY (agent, id)
);
