CREATE TABLE books (  -- of openings
    digest TEXT PRIMARY KEY,  -- SHA-256 of the JSON
    openings_zlib BLOB NOT NULL  -- JSON: for each opening, the list of its moves
);

-- How many random moves the referee makes. Earlier results had none, and stay so.
ALTER TABLE settings ADD COLUMN opening_moves INTEGER NOT NULL DEFAULT 0;
-- In place of those: the book that the deals draw from, and how many openings it has.
ALTER TABLE settings ADD COLUMN book TEXT REFERENCES books (digest);
ALTER TABLE settings ADD COLUMN book_size INTEGER NOT NULL DEFAULT 0;
