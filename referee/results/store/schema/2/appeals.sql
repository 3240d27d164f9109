CREATE TABLE rulings (  -- by `referee exclude` and `referee void`; each names one of three things
    id INTEGER PRIMARY KEY,
    owner TEXT,
    bot TEXT,         -- a name
    version INTEGER,  -- of that bot; null for all its versions
    match_id INTEGER REFERENCES matches (id) ON DELETE CASCADE,
    reason TEXT NOT NULL,
    made_at TEXT NOT NULL,
    undone_at TEXT,
    undo_reason TEXT
);
CREATE INDEX rulings_by_match ON rulings (match_id);

-- CROSS JOIN fixes the order of the loops, so that with no ruling these cost nothing.
CREATE VIEW excluded_bots AS
SELECT bots.id AS bot_id
FROM rulings
CROSS JOIN bots ON bots.owner = rulings.owner
    OR bots.name = rulings.bot AND bots.version = coalesce(rulings.version, bots.version)
WHERE undone_at IS NULL AND match_id IS NULL;

CREATE VIEW excluded_entrants AS
SELECT tournament_id, number AS entrant
FROM excluded_bots
CROSS JOIN players USING (bot_id)
CROSS JOIN entrants ON entrants.player_id = players.id;

CREATE VIEW uncounted_matches AS
SELECT match_id FROM rulings WHERE match_id IS NOT NULL AND undone_at IS NULL
UNION
SELECT matches.id
FROM (SELECT DISTINCT tournament_id FROM excluded_entrants)
CROSS JOIN matches USING (tournament_id)
CROSS JOIN seats ON seats.match_id = matches.id
WHERE (matches.tournament_id, seats.entrant) IN (SELECT * FROM excluded_entrants);

CREATE VIEW counted_matches AS
SELECT * FROM matches WHERE id NOT IN (SELECT match_id FROM uncounted_matches);
