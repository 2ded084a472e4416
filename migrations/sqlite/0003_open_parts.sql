-- Format 3. A *_json column holds a document of src/domain; the columns beside it repeat what an index needs.

-- The change counter -------------------------------------------------------------------------------------------------

ALTER TABLE meta RENAME TO meta_2;
CREATE TABLE meta (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    epoch TEXT NOT NULL,
    version BIGINT NOT NULL,
    pruned_version BIGINT NOT NULL
);
INSERT INTO meta SELECT 1, epoch, version, pruned_version FROM meta_2;
DROP TABLE meta_2;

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
