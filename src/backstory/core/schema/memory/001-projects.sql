-- Two project keys (see core/projects.py) that name one project. An alias works both ways.
CREATE TABLE project_alias (
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    PRIMARY KEY (old, new)
) WITHOUT ROWID;
