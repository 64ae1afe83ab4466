CREATE TABLE tree (
    root TEXT NOT NULL,
    reader TEXT NOT NULL,  -- the version and settings that read the files; under any other, they are read again
    generation INTEGER NOT NULL,  -- rises with each change
    complete INTEGER NOT NULL,  -- whether the first build has ended
    others TEXT NOT NULL  -- JSON: what the walker passed over, by reason
);
INSERT INTO tree VALUES ('', '', 0, 0, '{}');

-- Files that were read together share a segment of postings. A changed file goes to a new one.
CREATE TABLE segment (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chunks INTEGER NOT NULL
);

CREATE TABLE posting (
    segment INTEGER NOT NULL,
    term TEXT NOT NULL,
    entries BLOB NOT NULL,  -- see postings.py
    PRIMARY KEY (segment, term)
) WITHOUT ROWID;

CREATE TABLE file (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- new with each change of content
    path TEXT NOT NULL UNIQUE,
    stamp INTEGER NOT NULL,  -- of its size and times; 0 if too recent to trust
    digest BLOB NOT NULL,
    size INTEGER NOT NULL,
    skipped TEXT NOT NULL,  -- why it was left out
    problem TEXT NOT NULL,  -- why it is only partly read
    segment INTEGER NOT NULL,
    first_chunk INTEGER NOT NULL,  -- its place in the segment
    chunks BLOB NOT NULL,  -- for each: first line, last line, symbol, number of terms
    embedded_by TEXT NOT NULL DEFAULT ''
);

CREATE INDEX file_by_segment ON file (segment, size);
CREATE INDEX file_by_model ON file (embedded_by) WHERE size;

CREATE TABLE facts (
    file INTEGER PRIMARY KEY,
    outline BLOB NOT NULL,
    calls BLOB NOT NULL
);

-- In these two, an item is its file's id, shifted, plus its place in the file.
CREATE TABLE symbol (
    item INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    container TEXT NOT NULL,
    kind TEXT NOT NULL
);
CREATE INDEX symbol_by_name ON symbol (name, container);

CREATE TABLE vector (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX vector_by_item ON vector (item);

CREATE TABLE namespace (
    name TEXT NOT NULL,
    file INTEGER NOT NULL,
    PRIMARY KEY (name, file)
) WITHOUT ROWID;
CREATE INDEX namespace_by_file ON namespace (file);
