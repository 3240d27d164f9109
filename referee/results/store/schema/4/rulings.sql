-- A knockout's series that rulings have left level, or that no longer follow from earlier rounds.
CREATE TABLE struck_series (
    tournament_id INTEGER NOT NULL REFERENCES tournaments (id) ON DELETE CASCADE,
    series INTEGER NOT NULL,
    PRIMARY KEY (tournament_id, series)
) WITHOUT ROWID;

-- Of the deals played since a ruling reopened it, as its own seed may have been published.
ALTER TABLE tournaments ADD COLUMN late_seed TEXT;

CREATE VIEW ruled_out_matches AS
SELECT match_id FROM rulings WHERE match_id IS NOT NULL AND undone_at IS NULL
UNION
SELECT matches.id
FROM (SELECT DISTINCT tournament_id FROM excluded_entrants)
CROSS JOIN matches USING (tournament_id)
CROSS JOIN seats ON seats.match_id = matches.id
WHERE (matches.tournament_id, seats.entrant) IN (SELECT * FROM excluded_entrants);

DROP VIEW uncounted_matches;
CREATE VIEW uncounted_matches AS
SELECT match_id FROM ruled_out_matches
UNION
SELECT id FROM struck_series CROSS JOIN matches USING (tournament_id, series);
