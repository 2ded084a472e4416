-- Format 3. A *_json column holds a document of src/domain; the columns beside it repeat what an index needs.

-- The change counter -------------------------------------------------------------------------------------------------

-- A table without a key cannot be updated while it is published.
ALTER TABLE meta ADD COLUMN id BIGINT NOT NULL DEFAULT 1 PRIMARY KEY CHECK (id = 1);

-- At most one row, which is part of the epoch. PostgreSQL empties an unlogged table after a crash, a promotion or a
-- restore of its files. Those are the times when commits may have been lost, and stream clients must start afresh.
CREATE UNLOGGED TABLE era (
    id BIGINT NOT NULL PRIMARY KEY CHECK (id = 1),
    token TEXT NOT NULL
);

-- Conversations, turns and totals ------------------------------------------------------------------------------------

-- (end of conversations)

-- The list -----------------------------------------------------------------------------------------------------------

-- (end of the list)

-- Jobs ---------------------------------------------------------------------------------------------------------------

-- (end of jobs)

-- Summaries and search -----------------------------------------------------------------------------------------------

-- (end of summaries)

-- Tasks --------------------------------------------------------------------------------------------------------------

-- (end of tasks)
