-- Version 1. docs/database.md describes every table; the comments show in Datasette.

CREATE TABLE snapshots (
    digest TEXT PRIMARY KEY,  -- of the files' paths and contents
    archive BLOB NOT NULL     -- a zip file
);

CREATE TABLE bots (  -- one row a version
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    digest TEXT NOT NULL REFERENCES snapshots (digest),
    added_at TEXT NOT NULL,
    is_latest INTEGER NOT NULL DEFAULT 1,  -- the version that the bare name means
    owner TEXT,  -- set for submitted code, which only ever runs in the sandbox
    retired INTEGER NOT NULL DEFAULT 0,
    UNIQUE (name, version),
    UNIQUE (name, digest)
);

CREATE TABLE tokens (  -- what contestants show the server
    id INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    sha256 TEXT NOT NULL UNIQUE,  -- of the token, which is not stored
    added_at TEXT NOT NULL,
    revoked_at TEXT
);

CREATE TABLE submissions (  -- every upload and imported hand-in
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL,
    name TEXT,    -- null, like digest, for an upload that was refused unchecked
    digest TEXT,
    submitted_at TEXT NOT NULL,
    status TEXT NOT NULL,  -- pending, accepted or rejected
    reason TEXT,           -- why it was rejected
    bot_id INTEGER REFERENCES bots (id),  -- the version that it was accepted as
    bytes INTEGER NOT NULL DEFAULT 0,     -- its archive and its build, while they are kept
    progress TEXT NOT NULL DEFAULT ''     -- what its check has reported
);
CREATE INDEX submissions_by_owner ON submissions (owner, submitted_at);

CREATE TABLE players (  -- what is rated: a bot version with its parameters
    id INTEGER PRIMARY KEY,
    bot_id INTEGER NOT NULL REFERENCES bots (id),
    params TEXT NOT NULL,  -- JSON
    UNIQUE (bot_id, params)
);

CREATE TABLE settings (  -- conditions of play; ratings compare bots within one
    id INTEGER PRIMARY KEY,
    game TEXT NOT NULL,
    label TEXT NOT NULL,
    players INTEGER NOT NULL,
    options TEXT NOT NULL,  -- JSON
    clock TEXT NOT NULL,
    tick_ms INTEGER NOT NULL,
    move_ms INTEGER NOT NULL,
    rating_system TEXT NOT NULL,  -- of its rows in ratings
    rated_through INTEGER NOT NULL DEFAULT 0,  -- the last match id that they reflect
    UNIQUE (game, label)
);

CREATE TABLE tournaments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    setting_id INTEGER NOT NULL REFERENCES settings (id),
    format TEXT NOT NULL,
    config TEXT NOT NULL,  -- JSON: the keys of a tournament file, but for the seed
    seed TEXT NOT NULL,    -- hex; whoever knows it knows every deal
    planned_series INTEGER NOT NULL,
    rated_matches INTEGER NOT NULL DEFAULT 0,  -- how many its entrants' mu and sigma reflect
    started_at TEXT NOT NULL,
    finished_at TEXT
);

CREATE TABLE entrants (
    tournament_id INTEGER NOT NULL REFERENCES tournaments (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,  -- from 0, in an order drawn from the seed
    label TEXT NOT NULL,
    player_id INTEGER NOT NULL REFERENCES players (id),
    entry_order INTEGER NOT NULL,
    forfeit TEXT,  -- why it could not be built or started
    seeding_mu REAL NOT NULL,  -- its rating when the tournament began
    seeding_sigma REAL NOT NULL,
    mu REAL,  -- its rating from this tournament alone
    sigma REAL,
    best_rank INTEGER,  -- with worst_rank, a 95% range for its rank by skill
    worst_rank INTEGER,
    placing REAL NOT NULL DEFAULT 0,    -- how far it got in a knockout
    tie_break REAL NOT NULL DEFAULT 0,  -- Buchholz in a Swiss
    PRIMARY KEY (tournament_id, number)
) WITHOUT ROWID;

CREATE TABLE series (
    tournament_id INTEGER NOT NULL REFERENCES tournaments (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,  -- from 1, in schedule order
    wave INTEGER NOT NULL,    -- from 1; the round of a Swiss or a knockout
    entrants TEXT NOT NULL,   -- JSON: entrant numbers
    bye INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    winner INTEGER,  -- an entrant number; null for a draw or a bye
    points TEXT,     -- JSON: outright wins, in the order of entrants
    PRIMARY KEY (tournament_id, number)
) WITHOUT ROWID;

CREATE TABLE matches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tournament_id INTEGER NOT NULL REFERENCES tournaments (id) ON DELETE CASCADE,
    series INTEGER NOT NULL,
    number INTEGER NOT NULL,  -- within the series, from 1
    deal INTEGER NOT NULL,    -- the same for matches with the same deal
    reason TEXT NOT NULL,
    steps INTEGER NOT NULL,
    par INTEGER,  -- solo games, in one match of each deal: the best score there is
    par_is_exact INTEGER,  -- 0: par is a lower bound
    seconds REAL NOT NULL,
    played_at TEXT NOT NULL,
    UNIQUE (tournament_id, series, number)
);

CREATE TABLE seats (
    match_id INTEGER NOT NULL REFERENCES matches (id) ON DELETE CASCADE,
    seat INTEGER NOT NULL,
    entrant INTEGER NOT NULL,  -- an entrant number
    rank INTEGER NOT NULL,
    score INTEGER NOT NULL,
    outcome TEXT NOT NULL,  -- win, draw (a shared first place) or loss
    fault TEXT,             -- illegal, timeout or crash
    fault_detail TEXT,
    moves INTEGER NOT NULL,
    think_us INTEGER NOT NULL,  -- in all
    slowest_us INTEGER NOT NULL,
    PRIMARY KEY (match_id, seat)
) WITHOUT ROWID;

CREATE TABLE replays (
    match_id INTEGER PRIMARY KEY REFERENCES matches (id) ON DELETE CASCADE,
    jsonl_zlib BLOB NOT NULL  -- a replay file, compressed
);

CREATE TABLE logs (
    match_id INTEGER NOT NULL REFERENCES matches (id) ON DELETE CASCADE,
    seat INTEGER NOT NULL,
    turn INTEGER NOT NULL,  -- the id of the seat's turn; 0 before its first
    text TEXT NOT NULL
);
CREATE INDEX logs_by_match ON logs (match_id);

CREATE TABLE ratings (  -- derived from the matches
    setting_id INTEGER NOT NULL REFERENCES settings (id),
    player_id INTEGER NOT NULL REFERENCES players (id),
    matches INTEGER NOT NULL,
    mu REAL NOT NULL,
    sigma REAL NOT NULL,
    best_rank INTEGER,  -- with worst_rank, a 95% range among the bots' latest versions
    worst_rank INTEGER,
    PRIMARY KEY (setting_id, player_id)
) WITHOUT ROWID;

CREATE VIEW leaderboard AS
SELECT settings.game, settings.label AS setting, bots.name AS bot, bots.version, players.params,
    ratings.matches, ratings.mu, ratings.sigma, ratings.mu - 3 * ratings.sigma AS conservative
FROM ratings
JOIN settings ON settings.id = ratings.setting_id
JOIN players ON players.id = ratings.player_id
JOIN bots ON bots.id = players.bot_id
ORDER BY settings.game, settings.label, conservative DESC;

CREATE VIEW results AS
SELECT matches.id AS match_id, tournaments.name AS tournament, settings.game, matches.series,
    matches.number, seats.seat, entrants.label AS entrant, bots.name AS bot, bots.version,
    seats.rank, seats.score, seats.outcome, matches.reason, seats.fault, seats.fault_detail,
    seats.moves, seats.think_us
FROM matches
JOIN seats ON seats.match_id = matches.id
JOIN tournaments ON tournaments.id = matches.tournament_id
JOIN settings ON settings.id = tournaments.setting_id
JOIN entrants ON entrants.tournament_id = matches.tournament_id AND entrants.number = seats.entrant
JOIN players ON players.id = entrants.player_id
JOIN bots ON bots.id = players.bot_id;

CREATE VIEW faults AS
SELECT match_id, tournament, game, seat, entrant, fault, fault_detail
FROM results WHERE fault IS NOT NULL;
