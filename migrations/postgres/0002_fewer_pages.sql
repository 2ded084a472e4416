-- A turn's newest marks, trail and writes. Those before them are in their tables. Only a copy from SQLite fills it.
ALTER TABLE turns ADD COLUMN tail_json TEXT NOT NULL DEFAULT '{}';
