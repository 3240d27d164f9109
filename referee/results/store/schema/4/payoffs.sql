-- places or payoff. Earlier results were all scored by places, and stay so.
ALTER TABLE settings ADD COLUMN scoring TEXT NOT NULL DEFAULT 'places';
-- JSON: the lowest and the highest payoff of a match, if the game says.
ALTER TABLE settings ADD COLUMN score_range TEXT;

-- The same for matches that were the same game. Null where that is not known.
ALTER TABLE matches ADD COLUMN fingerprint INTEGER;

-- In a game of payoffs: its mean score a match in this tournament, with the 95% interval.
ALTER TABLE entrants ADD COLUMN payoff REAL;
ALTER TABLE entrants ADD COLUMN payoff_low REAL;
ALTER TABLE entrants ADD COLUMN payoff_high REAL;
-- How many of its matches only played an earlier game again, and so narrow no interval.
ALTER TABLE entrants ADD COLUMN repeats INTEGER NOT NULL DEFAULT 0;

-- The same, over all of a setting's rated matches.
ALTER TABLE ratings ADD COLUMN payoff REAL;
ALTER TABLE ratings ADD COLUMN payoff_low REAL;
ALTER TABLE ratings ADD COLUMN payoff_high REAL;
ALTER TABLE ratings ADD COLUMN repeats INTEGER NOT NULL DEFAULT 0;
-- The payoff, negated in a game where less is better.
ALTER TABLE ratings ADD COLUMN signed_payoff REAL;

DROP VIEW leaderboard;
CREATE VIEW leaderboard AS
SELECT settings.game, settings.label AS setting, bots.name AS bot, bots.version, players.params,
    ratings.matches, ratings.mu, ratings.sigma, ratings.mu - 3 * ratings.sigma AS conservative,
    ratings.payoff, ratings.payoff_low, ratings.payoff_high
FROM ratings
JOIN settings ON settings.id = ratings.setting_id
JOIN players ON players.id = ratings.player_id
JOIN bots ON bots.id = players.bot_id
ORDER BY settings.game, settings.label, coalesce(ratings.signed_payoff, conservative) DESC;
