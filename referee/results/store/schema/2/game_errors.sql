CREATE TABLE game_errors (  -- matches in which the game failed; none of them is in matches
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tournament_id INTEGER NOT NULL REFERENCES tournaments (id) ON DELETE CASCADE,
    series INTEGER NOT NULL,
    number INTEGER NOT NULL,     -- the match's, within the series
    set_aside INTEGER NOT NULL,  -- 0: it stopped the run, and the match is still to be played
    message TEXT NOT NULL,
    place TEXT NOT NULL,  -- in the game's code
    trace TEXT NOT NULL,
    deal_seed BLOB NOT NULL,
    script_zlib BLOB NOT NULL,  -- the bots' answers, for `referee reproduce`
    played_at TEXT NOT NULL
);
CREATE INDEX game_errors_by_series ON game_errors (tournament_id, series);

CREATE TABLE game_error_seats (
    error_id INTEGER NOT NULL REFERENCES game_errors (id) ON DELETE CASCADE,
    seat INTEGER NOT NULL,
    entrant INTEGER NOT NULL,  -- an entrant number
    move TEXT,  -- the one that the game failed on; null if it was not this seat's
    PRIMARY KEY (error_id, seat)
) WITHOUT ROWID;
