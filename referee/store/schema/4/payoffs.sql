-- places or payoff. Earlier results were all scored by places, and stay so.
ALTER TABLE settings ADD COLUMN scoring TEXT NOT NULL DEFAULT 'places';
-- JSON: the lowest and the highest payoff of a match, if the game says.
ALTER TABLE settings ADD COLUMN score_range TEXT;

-- The same for matches that were the same game. Null where that is not known.
ALTER TABLE matches ADD COLUMN fingerprint INTEGER;
