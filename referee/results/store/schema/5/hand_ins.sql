-- JSON: the groups of the learning platform, any of which may hand in one bot for its members.
ALTER TABLE students ADD COLUMN groups TEXT NOT NULL DEFAULT '[]';

-- What its download calls it. Owners who have the same files under this name worked together.
ALTER TABLE submissions ADD COLUMN hand_in TEXT;
-- 1 if its student has gone back to an earlier one on the platform, or it proved to be another's.
ALTER TABLE submissions ADD COLUMN is_withdrawn INTEGER NOT NULL DEFAULT 0;

CREATE TABLE unmatched_hand_ins (  -- those that `bot import` could give to no one owner
    hand_in TEXT PRIMARY KEY,
    source TEXT NOT NULL,     -- the path of its download
    candidates TEXT NOT NULL  -- JSON: the owners whom it may be from
);
