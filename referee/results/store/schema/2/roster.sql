-- A class: its students, their public names, and their deadlines.

CREATE TABLE aliases (  -- kept when an owner leaves the roster, so that they stay unnamed
    owner TEXT PRIMARY KEY,     -- a student or a team. Private: it may be a real name or id
    alias TEXT NOT NULL UNIQUE,  -- the name of their one bot, and all that others see
    is_deserted INTEGER NOT NULL DEFAULT 0  -- 1 if its bot was retired for want of a student
);

CREATE TABLE students (  -- the roster
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL REFERENCES aliases (owner),
    name TEXT NOT NULL,
    ids TEXT NOT NULL,  -- JSON: student numbers and logins, the main one first
    email TEXT,
    team TEXT,
    solo_owner TEXT REFERENCES aliases (owner),  -- who they are when they have no team
    is_removed INTEGER NOT NULL DEFAULT 0        -- kept, so that they are known if they come back
);

CREATE TABLE deadlines (
    owner TEXT PRIMARY KEY,  -- empty for everyone's; otherwise the row is an extension
    due_at TEXT NOT NULL
);

ALTER TABLE tokens ADD COLUMN student_id INTEGER REFERENCES students (id) ON DELETE SET NULL;

-- 0 for a hand-in whose download gave no time. Its submitted_at is that of the import.
ALTER TABLE submissions ADD COLUMN is_dated INTEGER NOT NULL DEFAULT 1;
-- 1 if the learning platform called it late.
ALTER TABLE submissions ADD COLUMN marked_late INTEGER NOT NULL DEFAULT 0;
-- Where `bot import` found it: a learning platform's name, or 'folder'. Null if it was sent.
ALTER TABLE submissions ADD COLUMN download TEXT;
-- The game that it was accepted for. Its bot then plays that game without naming it in bot.toml.
ALTER TABLE submissions ADD COLUMN game TEXT;
CREATE INDEX submissions_by_bot ON submissions (bot_id);
