CREATE TABLE games (  -- one row a version of a game that is not built in
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    kind TEXT NOT NULL,    -- python, program, outside, plugin or openspiel
    digest TEXT NOT NULL,  -- for the first three, of its row in snapshots
    declaration TEXT NOT NULL,  -- JSON: its seats, options and so on
    added_at TEXT NOT NULL,
    is_latest INTEGER NOT NULL DEFAULT 1,  -- the version that the bare name means
    UNIQUE (name, version),
    UNIQUE (name, digest)
);

ALTER TABLE settings ADD COLUMN bank_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE settings ADD COLUMN game_id INTEGER REFERENCES games (id);
