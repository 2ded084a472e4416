-- A turn's newest marks, trail and writes. Those before them are in their tables.
ALTER TABLE turns ADD COLUMN tail_json TEXT NOT NULL DEFAULT '{}';

-- Each index costs a page for every change to the list's order. The two that begin with the state serve these lists too.
DROP INDEX conversations_by_time;
DROP INDEX conversations_by_project;
