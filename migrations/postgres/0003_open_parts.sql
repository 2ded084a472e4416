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

-- Most conversations are short, and a planner that knew it would find a turn or a message by reading all of its
-- conversation's, through whichever index is smallest. This is what it assumes of a table without statistics.
ALTER TABLE turns ALTER COLUMN conversation_id SET (n_distinct = 200);
ALTER TABLE messages ALTER COLUMN conversation_id SET (n_distinct = 200);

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
ALTER TABLE conversations DROP COLUMN origin;
ALTER TABLE conversations DROP COLUMN updated_ms;
ALTER TABLE conversations DROP COLUMN waiting_since_ms;

-- Only a new conversation and a move change these three.
CREATE INDEX conversations_of_project ON conversations (project_id, id) WHERE project_id IS NOT NULL;
CREATE INDEX conversations_of_user ON conversations (user_id, id) WHERE user_id IS NOT NULL;
CREATE INDEX projects_of_user ON conversations (user_id, project_id) WHERE user_id IS NOT NULL AND project_id IS NOT NULL;

-- A conversation's place in each list that holds it. src/store/tables/listings explains scopes and shelves.
CREATE TABLE listings (
    conversation_id TEXT COLLATE "C" NOT NULL,
    scope BIGINT NOT NULL,
    shelf BIGINT NOT NULL,
    updated_ms BIGINT NOT NULL,
    waiting_since_ms BIGINT,
    origin TEXT COLLATE "C",
    PRIMARY KEY (conversation_id, scope)
);
CREATE INDEX listings_by_time ON listings (scope, shelf, updated_ms, conversation_id);
CREATE INDEX listings_by_wait ON listings (scope, shelf, waiting_since_ms, conversation_id)
    WHERE waiting_since_ms IS NOT NULL;

-- Reports ------------------------------------------------------------------------------------------------------------

-- What commits have added to reports, until upkeep sums it into `reports`. An empty id stands for none.
CREATE TABLE report_changes (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    quarter BIGINT NOT NULL,
    project_id TEXT COLLATE "C" NOT NULL,
    user_id TEXT COLLATE "C" NOT NULL,
    task_id TEXT COLLATE "C" NOT NULL,
    origin TEXT COLLATE "C" NOT NULL,
    turns BIGINT NOT NULL,
    failed_turns BIGINT NOT NULL,
    incomplete BIGINT NOT NULL,
    running_step BIGINT NOT NULL,
    running_ms BIGINT NOT NULL,
    waiting_step BIGINT NOT NULL,
    waiting_ms BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    cost_nano_usd BIGINT NOT NULL,
    cost_reports BIGINT NOT NULL
);

-- Sums over `span` quarters of an hour, from `quarter` on. src/store/tables/reports explains books and amounts.
CREATE TABLE reports (
    book BIGINT NOT NULL,
    span BIGINT NOT NULL,
    quarter BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    project_id TEXT COLLATE "C" NOT NULL,
    user_id TEXT COLLATE "C" NOT NULL,
    task_id TEXT COLLATE "C" NOT NULL,
    origin TEXT COLLATE "C" NOT NULL,
    turns BIGINT NOT NULL,
    failed_turns BIGINT NOT NULL,
    incomplete BIGINT NOT NULL,
    running_step BIGINT NOT NULL,
    running_ms BIGINT NOT NULL,
    waiting_step BIGINT NOT NULL,
    waiting_ms BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    cost_nano_usd BIGINT NOT NULL,
    cost_reports BIGINT NOT NULL,
    PRIMARY KEY (book, span, quarter, digest)
);
-- The few days at whose end a clock was open.
CREATE INDEX reports_with_steps ON reports (book, quarter) WHERE span > 1 AND (running_step <> 0 OR waiting_step <> 0);

-- Jobs ---------------------------------------------------------------------------------------------------------------

ALTER TABLE jobs RENAME COLUMN due_ms TO run_at_ms;
ALTER TABLE jobs ADD COLUMN payload TEXT;
-- A webhook's name, and empty for other kinds. `sequence` orders the jobs of one lane and conversation.
ALTER TABLE jobs ADD COLUMN lane TEXT COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN sequence BIGINT NOT NULL DEFAULT 0;
-- The version that a webhook's row got in the commit that stored the job.
ALTER TABLE jobs ADD COLUMN row_version BIGINT NOT NULL DEFAULT 0;
-- How often a failed job may still run again by itself.
ALTER TABLE jobs ADD COLUMN resumes_left BIGINT NOT NULL DEFAULT 0;
UPDATE jobs SET resumes_left = 10 WHERE status = 'failed' AND (error LIKE '%daily_token_budget%'
    OR error LIKE '%: HTTP 5%' OR error LIKE '%: no reply within %' OR error LIKE '%: the request failed: %');
DROP INDEX jobs_by_due;
DROP INDEX jobs_by_conversation;
CREATE INDEX jobs_by_run_at ON jobs (kind, lane, run_at_ms) WHERE status <> 'failed';
CREATE INDEX jobs_by_conversation ON jobs (conversation_id, lane, status, sequence);
CREATE INDEX jobs_by_lane ON jobs (lane, status, created_ms) WHERE lane <> '';
CREATE INDEX jobs_to_resume ON jobs (kind, resumes_left, created_ms) WHERE status = 'failed' AND resumes_left > 0;

-- Summaries and search -----------------------------------------------------------------------------------------------

CREATE INDEX turns_by_summary ON turns (conversation_id, summary_id, order_ms, order_receipt, turn_id);

-- Sessions in which nothing was done or learned stay out of the context.
ALTER TABLE summaries ADD COLUMN is_empty BIGINT NOT NULL DEFAULT 0;
UPDATE summaries SET is_empty = 1 WHERE notes_json LIKE '%"completed":"No work was recorded in this session."%';

-- The write that fills this many kB of new words moves them all into the index, and the batch behind it waits.
ALTER INDEX search_index SET (gin_pending_list_limit = 512);

-- Its one row says how far older text has been indexed again, and goes when that is done.
CREATE TABLE search_backlog (
    part TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    conversation_id TEXT COLLATE "C" NOT NULL,
    item_id TEXT COLLATE "C" NOT NULL
);
INSERT INTO search_backlog SELECT 'conversations', '', '' WHERE EXISTS (SELECT 1 FROM conversations);

-- Large requests -----------------------------------------------------------------------------------------------------

-- Events that are stored and not yet applied. It is empty but for those seconds; see src/writer/large_requests.rs.
CREATE TABLE slices (
    request_key TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    held_until_ms BIGINT NOT NULL,
    slice_json TEXT NOT NULL,
    PRIMARY KEY (request_key, number)
);
-- Compressing a slice would take longer than it is kept.
ALTER TABLE slices ALTER COLUMN slice_json SET STORAGE EXTERNAL;

-- With the default method, other writes wait a second for a message of 30 MiB. Not every server has this one.
DO $$ BEGIN
    EXECUTE 'ALTER TABLE messages ALTER COLUMN content_json SET COMPRESSION lz4';
EXCEPTION WHEN feature_not_supported OR syntax_error THEN NULL;
END $$;

-- Tasks --------------------------------------------------------------------------------------------------------------

-- Finds the rows that stand for tasks. A task's schedule and due time are part of its row.
CREATE TABLE tasks (
    conversation_id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    project_id TEXT COLLATE "C",
    user_id TEXT COLLATE "C",
    is_scheduled BIGINT NOT NULL
);
CREATE INDEX tasks_of_project ON tasks (project_id, conversation_id) WHERE project_id IS NOT NULL;
CREATE INDEX tasks_of_user ON tasks (user_id, conversation_id) WHERE user_id IS NOT NULL;
