-- What a session is about, in a line, for a session that its agent gave no title (see episodes/titles.py). Masked.
ALTER TABLE session ADD COLUMN goal TEXT NOT NULL DEFAULT '';
ALTER TABLE session ADD COLUMN goal_clarity INTEGER;  -- episodes.records.Clarity; NULL: not looked for yet

-- A session's episodes, from when they were last asked for. An offloaded session has no text to work them out again.
CREATE TABLE session_episodes (
    session INTEGER PRIMARY KEY REFERENCES session ON DELETE CASCADE,
    version INTEGER NOT NULL,
    stamp INTEGER NOT NULL, -- of what they were worked out from
    episodes TEXT NOT NULL  -- JSON: episodes.records.Episode; masked
);
