-- 1 if it came by a glob, a zip file or --all-bots, so that it may be a stranger's.
ALTER TABLE entrants ADD COLUMN in_bulk INTEGER NOT NULL DEFAULT 0;
-- 1 if it ever came by a glob or a zip file.
ALTER TABLE bots ADD COLUMN in_bulk INTEGER NOT NULL DEFAULT 0;
-- Nothing says how earlier bots came. One that its user had confined stays so.
UPDATE bots SET in_bulk = 1 WHERE id IN (
    SELECT bot_id FROM tournaments
    JOIN entrants ON tournament_id = tournaments.id JOIN players ON players.id = player_id
    WHERE json_extract(config, '$.sandbox')
);

-- Of a late entrant's deals, since the tournament's own seed may have been published.
ALTER TABLE entrants ADD COLUMN late_seed TEXT;

-- When a grading's matches ceased to be secret.
ALTER TABLE tournaments ADD COLUMN released_at TEXT;

-- 1 if it ended only because its holder left the roster, who then gets another on coming back.
ALTER TABLE tokens ADD COLUMN has_lapsed INTEGER NOT NULL DEFAULT 0;
UPDATE tokens SET has_lapsed = 1
WHERE revoked_at IS NOT NULL AND student_id IN (SELECT id FROM students WHERE is_removed);

-- The Python packages that were fetched for it. Versions with the same key share them.
ALTER TABLE submissions ADD COLUMN packages_key TEXT;
ALTER TABLE submissions ADD COLUMN packages_bytes INTEGER NOT NULL DEFAULT 0;

-- 1 if its owner's hand-in came before any student whom it fits.
ALTER TABLE aliases ADD COLUMN is_unclaimed INTEGER NOT NULL DEFAULT 0;
