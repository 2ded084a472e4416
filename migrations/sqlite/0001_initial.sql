-- Times are milliseconds since the epoch, and flags are 0 or 1. A *_json column holds a document of src/domain;
-- the columns beside it repeat what an index needs.

-- One row. `version` numbers every change in commit order; `epoch` tells this database from its copies.
CREATE TABLE meta (
    epoch TEXT NOT NULL,
    version BIGINT NOT NULL,
    pruned_version BIGINT NOT NULL
);
INSERT INTO meta VALUES ('', 0, 0);

CREATE TABLE conversations (
    id TEXT NOT NULL PRIMARY KEY,
    version BIGINT NOT NULL,
    project_id TEXT,
    user_id TEXT,
    archived BIGINT NOT NULL,
    state TEXT NOT NULL,
    origin TEXT,
    updated_ms BIGINT NOT NULL,
    waiting_since_ms BIGINT,
    received_ms BIGINT NOT NULL,
    has_bodies BIGINT NOT NULL,
    row_json TEXT NOT NULL,
    ledger_json TEXT NOT NULL,
    host_json TEXT
);
CREATE INDEX conversations_by_version ON conversations (version);
CREATE INDEX conversations_by_time ON conversations (archived, updated_ms, id);
CREATE INDEX conversations_by_state ON conversations (state, archived, updated_ms, id);
CREATE INDEX conversations_by_origin ON conversations (origin, archived, updated_ms, id) WHERE origin IS NOT NULL;
CREATE INDEX conversations_by_user ON conversations (user_id, archived, updated_ms, id) WHERE user_id IS NOT NULL;
CREATE INDEX conversations_by_project ON conversations (project_id, archived, updated_ms, id)
    WHERE project_id IS NOT NULL;
CREATE INDEX conversations_by_project_state ON conversations (project_id, state, archived, updated_ms, id)
    WHERE project_id IS NOT NULL;
CREATE INDEX conversations_by_wait ON conversations (archived, waiting_since_ms, id) WHERE waiting_since_ms IS NOT NULL;

-- Rows that were deleted or changed owner, for the stream and for late events.
CREATE TABLE departures (
    version INTEGER PRIMARY KEY,
    conversation_id TEXT NOT NULL,
    at_ms BIGINT NOT NULL,
    departure_json TEXT NOT NULL
);
CREATE INDEX departures_by_conversation ON departures (conversation_id);

-- When to look at a conversation again, for expiry and the watchdog.
CREATE TABLE timers (
    conversation_id TEXT NOT NULL PRIMARY KEY,
    due_ms BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX timers_by_time ON timers (due_ms);

-- `standing` is 0 for what no reader sees, 1 for a turn that never left the queue, and 2 for one that did.
CREATE TABLE turns (
    conversation_id TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    standing BIGINT NOT NULL,
    order_ms BIGINT NOT NULL,
    order_receipt BIGINT NOT NULL,
    summary_id TEXT,
    turn_json TEXT NOT NULL,
    PRIMARY KEY (conversation_id, turn_id)
);
CREATE INDEX turns_by_order ON turns (conversation_id, order_ms, order_receipt, turn_id);

CREATE TABLE marks (
    conversation_id TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    mark_json TEXT NOT NULL,
    PRIMARY KEY (conversation_id, turn_id, number)
) WITHOUT ROWID;

CREATE TABLE trail (
    conversation_id TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    headline_json TEXT NOT NULL,
    PRIMARY KEY (conversation_id, turn_id, number)
) WITHOUT ROWID;

CREATE TABLE writes (
    conversation_id TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    name TEXT NOT NULL,
    number BIGINT NOT NULL,
    path TEXT,
    PRIMARY KEY (conversation_id, turn_id, name, number)
) WITHOUT ROWID;

-- `kind` is 'request' or 'reply'.
CREATE TABLE turn_texts (
    conversation_id TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (conversation_id, turn_id, kind)
);

CREATE TABLE event_ids (
    conversation_id TEXT NOT NULL,
    event_id TEXT NOT NULL,
    PRIMARY KEY (conversation_id, event_id)
) WITHOUT ROWID;

-- The bodies come last, so that reading the other columns never reads them.
CREATE TABLE messages (
    conversation_id TEXT NOT NULL,
    message_id TEXT NOT NULL,
    at_ms BIGINT NOT NULL,
    number BIGINT NOT NULL,
    saved_ms BIGINT NOT NULL,
    turn_id TEXT,
    role TEXT NOT NULL,
    streaming BIGINT NOT NULL,
    body_bytes BIGINT NOT NULL,
    content_json TEXT,
    metadata_json TEXT,
    PRIMARY KEY (conversation_id, message_id)
);
CREATE INDEX messages_by_time ON messages (conversation_id, at_ms, number);

-- `account` is 'c:' and a conversation, 'p:' and a project, or 'm:' and a digest of a project and a user.
-- The task '' holds the whole; a conversation's whole is in its row.
CREATE TABLE totals (
    account TEXT NOT NULL,
    task_id TEXT NOT NULL,
    conversation_id TEXT,
    turns BIGINT NOT NULL,
    incomplete BIGINT NOT NULL,
    running_ms BIGINT NOT NULL,
    running_count BIGINT NOT NULL,
    running_since_ms BIGINT NOT NULL,
    waiting_ms BIGINT NOT NULL,
    waiting_count BIGINT NOT NULL,
    waiting_since_ms BIGINT NOT NULL,
    PRIMARY KEY (account, task_id)
) WITHOUT ROWID;
CREATE INDEX totals_by_task ON totals (task_id, conversation_id) WHERE conversation_id IS NOT NULL;

CREATE TABLE summaries (
    id TEXT NOT NULL PRIMARY KEY,
    conversation_id TEXT NOT NULL,
    project_id TEXT,
    user_id TEXT,
    created_ms BIGINT NOT NULL,
    status TEXT NOT NULL,
    provenance TEXT NOT NULL,
    error TEXT,
    notes_json TEXT NOT NULL,
    files_json TEXT NOT NULL
);
CREATE INDEX summaries_by_time ON summaries (created_ms, id);
CREATE INDEX summaries_by_conversation ON summaries (conversation_id, created_ms, id);
CREATE INDEX summaries_by_project ON summaries (project_id, created_ms, id) WHERE project_id IS NOT NULL;
CREATE INDEX summaries_by_user ON summaries (user_id, created_ms, id) WHERE user_id IS NOT NULL;

-- `due_ms` is when a pending job may run, when a running one may be taken over, or when a failed one failed.
CREATE TABLE jobs (
    id TEXT NOT NULL PRIMARY KEY,
    kind TEXT NOT NULL,
    conversation_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    status TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    claim BIGINT NOT NULL,
    error TEXT,
    created_ms BIGINT NOT NULL,
    due_ms BIGINT NOT NULL
);
CREATE INDEX jobs_by_due ON jobs (kind, due_ms) WHERE status <> 'failed';
CREATE INDEX jobs_by_time ON jobs (created_ms, id);
CREATE INDEX jobs_by_conversation ON jobs (conversation_id);

CREATE TABLE model_usage (
    day TEXT NOT NULL,
    role TEXT NOT NULL,
    kind TEXT NOT NULL,
    calls BIGINT NOT NULL,
    prompt_tokens BIGINT NOT NULL,
    completion_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, role, kind)
) WITHOUT ROWID;

-- `words` is already split and folded, so both databases match alike.
CREATE TABLE search (
    id INTEGER PRIMARY KEY,
    conversation_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    summary_id TEXT,
    words TEXT NOT NULL,
    UNIQUE (conversation_id, subject)
);
CREATE VIRTUAL TABLE search_index USING fts5 (
    words, content = 'search', content_rowid = 'id', tokenize = 'ascii', detail = 'none', columnsize = 0
);
CREATE TRIGGER search_inserted AFTER INSERT ON search BEGIN
    INSERT INTO search_index (rowid, words) VALUES (new.id, new.words);
END;
CREATE TRIGGER search_deleted AFTER DELETE ON search BEGIN
    INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.id, old.words);
END;
CREATE TRIGGER search_updated AFTER UPDATE ON search BEGIN
    INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.id, old.words);
    INSERT INTO search_index (rowid, words) VALUES (new.id, new.words);
END;
