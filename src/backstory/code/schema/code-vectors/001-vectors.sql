CREATE TABLE vector (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,  -- a digest of the model's name and the text
    vector BLOB NOT NULL
);
