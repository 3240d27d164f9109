CREATE TABLE tuning_steps (  -- the path of each parameter in `referee tune`; derived from the matches
    tournament_id INTEGER NOT NULL REFERENCES tournaments (id) ON DELETE CASCADE,
    matches INTEGER NOT NULL,  -- played by the end of the step; 0 for the start
    parameter TEXT NOT NULL,
    value REAL NOT NULL,   -- around which the next probes lie
    answer REAL NOT NULL,  -- the mean value over the later half of the steps so far
    PRIMARY KEY (tournament_id, matches, parameter)
) WITHOUT ROWID;
