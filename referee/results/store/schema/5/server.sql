CREATE TABLE sessions (  -- the browsers that are signed in
    sha256 TEXT PRIMARY KEY,  -- of the cookie's key, which is not stored
    token_sha256 TEXT NOT NULL,
    ends_at REAL NOT NULL  -- in seconds since 1970
);

-- The ladder's matches whose replay and logs may be deleted to make room. Earlier ones are all kept.
CREATE TABLE expiring_matches (
    match_id INTEGER PRIMARY KEY REFERENCES matches (id) ON DELETE CASCADE,
    bytes INTEGER NOT NULL  -- of its replay and logs
);

-- The same rows as before. It asks of each match in turn, so one costs the same however many there are.
DROP VIEW counted_matches;
CREATE VIEW counted_matches AS
SELECT * FROM matches
WHERE id NOT IN (SELECT match_id FROM rulings WHERE match_id IS NOT NULL AND undone_at IS NULL)
    AND NOT EXISTS (
        SELECT 1 FROM struck_series AS struck
        WHERE struck.tournament_id = matches.tournament_id AND struck.series = matches.series
    )
    AND (+tournament_id NOT IN (SELECT tournament_id FROM excluded_entrants) OR NOT EXISTS (
        SELECT 1 FROM seats WHERE match_id = matches.id
            AND (matches.tournament_id << 32) + entrant IN (
                SELECT (tournament_id << 32) + entrant FROM excluded_entrants
            )
    ));
