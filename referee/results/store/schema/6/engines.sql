-- A time control, such as 10+0.1, in place of move_ms and bank_ms.
ALTER TABLE settings ADD COLUMN tc TEXT NOT NULL DEFAULT '';
-- When engines' own scores end a match, such as 600/3 and 10/8/40.
ALTER TABLE settings ADD COLUMN resign_at TEXT NOT NULL DEFAULT '';
ALTER TABLE settings ADD COLUMN draw_at TEXT NOT NULL DEFAULT '';
