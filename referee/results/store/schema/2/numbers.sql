CREATE TABLE numbers (  -- what an outside referee reported beside the ranks
    match_id INTEGER NOT NULL REFERENCES matches (id) ON DELETE CASCADE,
    seat INTEGER,  -- null for a number of the whole match
    name TEXT NOT NULL,
    value REAL
);
CREATE INDEX numbers_by_match ON numbers (match_id);

CREATE VIEW match_numbers AS
SELECT numbers.match_id, tournaments.name AS tournament, numbers.seat, entrants.label AS entrant,
    numbers.name, numbers.value
FROM numbers
JOIN matches ON matches.id = numbers.match_id
JOIN tournaments ON tournaments.id = matches.tournament_id
LEFT JOIN seats ON seats.match_id = numbers.match_id AND seats.seat = numbers.seat
LEFT JOIN entrants ON entrants.tournament_id = tournaments.id AND entrants.number = seats.entrant;
