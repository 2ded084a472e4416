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

-- Every write of a released replica names one of these columns, so the new names make it fail and do no damage.
ALTER TABLE conversations RENAME COLUMN ledger_json TO ledger;
ALTER TABLE timers RENAME COLUMN due_ms TO due_at_ms;

-- Retention removes a conversation's requests apart from its bodies.
ALTER TABLE conversations ADD COLUMN has_requests BIGINT NOT NULL DEFAULT 0;
-- The service rewrites the documents of older conversations before it serves. The index is empty after that.
ALTER TABLE conversations ADD COLUMN format BIGINT NOT NULL DEFAULT 0;
CREATE INDEX conversations_outdated ON conversations (id) WHERE format < 3;

-- One row for each named part of a total. src/store/tables/totals.rs makes the keys of accounts.
CREATE TABLE totals_2 AS SELECT * FROM totals;
DROP TABLE totals;
CREATE TABLE totals (
    account TEXT COLLATE "C" NOT NULL,
    task_id TEXT COLLATE "C" NOT NULL,
    part TEXT COLLATE "C" NOT NULL,
    amount BIGINT NOT NULL,
    PRIMARY KEY (account, task_id, part)
) WITH (fillfactor = 70);
INSERT INTO totals
SELECT account, task_id, 'turns', turns FROM totals_2 WHERE turns <> 0
UNION ALL SELECT account, task_id, 'incomplete', incomplete FROM totals_2 WHERE incomplete <> 0
UNION ALL SELECT account, task_id, 'running_ms', running_ms FROM totals_2 WHERE running_ms <> 0
UNION ALL SELECT account, task_id, 'running_count', running_count FROM totals_2 WHERE running_count <> 0
UNION ALL SELECT account, task_id, 'running_since_ms', running_since_ms FROM totals_2 WHERE running_since_ms <> 0
UNION ALL SELECT account, task_id, 'waiting_ms', waiting_ms FROM totals_2 WHERE waiting_ms <> 0
UNION ALL SELECT account, task_id, 'waiting_count', waiting_count FROM totals_2 WHERE waiting_count <> 0
UNION ALL SELECT account, task_id, 'waiting_since_ms', waiting_since_ms FROM totals_2 WHERE waiting_since_ms <> 0;
DROP TABLE totals_2;

-- (end of conversations)

-- The list -----------------------------------------------------------------------------------------------------------

DROP INDEX conversations_by_state;
DROP INDEX conversations_by_origin;
DROP INDEX conversations_by_user;
DROP INDEX conversations_by_project_state;
DROP INDEX conversations_by_wait;
DROP INDEX conversations_by_time;
DROP INDEX conversations_by_project;
ALTER TABLE conversations DROP COLUMN archived;
ALTER TABLE conversations DROP COLUMN state;

-- `shelf` holds, as decimal digits, every filter that has few values; src/store/list/shelf.rs explains it.
ALTER TABLE conversations ADD COLUMN shelf BIGINT NOT NULL DEFAULT 0;
-- Those who have read the row as it stands, each between two line breaks.
ALTER TABLE conversations ADD COLUMN read_by TEXT NOT NULL DEFAULT '';

CREATE INDEX conversations_of_all ON conversations (shelf, updated_ms, id);
CREATE INDEX conversations_of_project ON conversations (project_id, shelf, updated_ms, id) WHERE project_id IS NOT NULL;
CREATE INDEX conversations_of_user ON conversations (user_id, shelf, updated_ms, id) WHERE user_id IS NOT NULL;
CREATE INDEX conversations_of_member ON conversations (user_id, project_id, shelf, updated_ms, id)
    WHERE user_id IS NOT NULL AND project_id IS NOT NULL;

-- The same four for the rows that wait, which are listed by how long they have waited.
CREATE INDEX waiting_of_all ON conversations (shelf, waiting_since_ms, id) WHERE waiting_since_ms IS NOT NULL;
CREATE INDEX waiting_of_project ON conversations (project_id, shelf, waiting_since_ms, id)
    WHERE waiting_since_ms IS NOT NULL AND project_id IS NOT NULL;
CREATE INDEX waiting_of_user ON conversations (user_id, shelf, waiting_since_ms, id)
    WHERE waiting_since_ms IS NOT NULL AND user_id IS NOT NULL;
CREATE INDEX waiting_of_member ON conversations (user_id, project_id, shelf, waiting_since_ms, id)
    WHERE waiting_since_ms IS NOT NULL AND user_id IS NOT NULL AND project_id IS NOT NULL;

CREATE TABLE conversation_tags (
    conversation_id TEXT COLLATE "C" NOT NULL,
    tag TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (conversation_id, tag)
);
CREATE INDEX conversation_tags_by_tag ON conversation_tags (tag, conversation_id);

-- (end of the list)

-- Jobs ---------------------------------------------------------------------------------------------------------------

ALTER TABLE jobs RENAME COLUMN due_ms TO run_at_ms;
ALTER TABLE jobs ADD COLUMN payload TEXT;
-- A webhook's name, and empty for other kinds. `sequence` orders the jobs of one lane and conversation.
ALTER TABLE jobs ADD COLUMN lane TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN sequence BIGINT NOT NULL DEFAULT 0;
-- How often a failed job may still run again by itself.
ALTER TABLE jobs ADD COLUMN resumes_left BIGINT NOT NULL DEFAULT 0;
DROP INDEX jobs_by_due;
DROP INDEX jobs_by_conversation;
CREATE INDEX jobs_by_run_at ON jobs (kind, lane, run_at_ms) WHERE status <> 'failed';
CREATE INDEX jobs_by_conversation ON jobs (conversation_id, lane, sequence);
CREATE INDEX jobs_by_lane ON jobs (lane, created_ms) WHERE lane <> '';
CREATE INDEX jobs_to_resume ON jobs (kind, created_ms) WHERE status = 'failed' AND resumes_left > 0;

-- (end of jobs)

-- Summaries and search -----------------------------------------------------------------------------------------------

CREATE INDEX turns_by_summary ON turns (conversation_id, summary_id, order_ms, order_receipt, turn_id);

-- Sessions in which nothing was done or learned stay out of the context.
ALTER TABLE summaries ADD COLUMN is_empty BIGINT NOT NULL DEFAULT 0;
UPDATE summaries SET is_empty = 1 WHERE notes_json LIKE '%"completed":"No work was recorded in this session."%';

-- Its one row says how far older text has been indexed again, and goes when that is done.
CREATE TABLE search_backlog (
    part TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    conversation_id TEXT COLLATE "C" NOT NULL,
    item_id TEXT COLLATE "C" NOT NULL
);
INSERT INTO search_backlog SELECT 'conversations', '', '' WHERE EXISTS (SELECT 1 FROM conversations);

-- (end of summaries)

-- Tasks --------------------------------------------------------------------------------------------------------------

-- (end of tasks)
