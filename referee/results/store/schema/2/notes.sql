CREATE TABLE bot_notes (  -- what an author says of a version, such as what changed in it
    bot_id INTEGER PRIMARY KEY REFERENCES bots (id) ON DELETE CASCADE,
    note TEXT NOT NULL
);
