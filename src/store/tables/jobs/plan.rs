//! What a commit does to jobs.

use crate::base::id::JobId;
use crate::base::time::Instant;
use crate::domain::job::{Fate, JobChange, Release};
use crate::store::db::{Plan, Stage, Statement, values};

/// How often a job that failed for a passing cause may fail again while its model answers others.
const RESUMES_MAX: i64 = 10;
/// How long a failed job rests before it may be resumed.
const REST_MS: i64 = 5000;

const FINISH: Statement =
    Statement::new(Stage::Write, "DELETE FROM jobs WHERE (id, claim) IN (SELECT * FROM ({rows}) AS k)");

const REPEAT: Statement = Statement::new(
    Stage::Write,
    "UPDATE jobs SET status = 'pending', claim = 0, attempts = 0, error = NULL, run_at_ms = column3 \
    FROM ({rows}) AS k WHERE id = column1 AND claim = column2",
);

/// A job that was being resumed gets no new resumes, or it would never stop.
const FAIL: Statement = Statement::new(
    Stage::Write,
    "UPDATE jobs SET status = 'failed', claim = 0, run_at_ms = column3, error = column4, \
    resumes_left = CASE WHEN status = 'failed' AND column5 > 0 THEN resumes_left ELSE column5 END \
    FROM ({rows}) AS k WHERE id = column1 AND claim = column2",
);

const DROP: Statement =
    Statement::new(Stage::Write, "DELETE FROM jobs WHERE id IN ({rows}) AND status <> 'running'").at_step(1);

/// A job that is already waiting or running keeps its place, so a busy conversation cannot jump the queue.
const QUEUE: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO jobs \
    (id, kind, conversation_id, subject, payload, lane, sequence, status, attempts, claim, created_ms, run_at_ms) \
    {rows} ON CONFLICT (id) DO UPDATE SET subject = excluded.subject, \
    payload = COALESCE(excluded.payload, jobs.payload), \
    attempts = CASE WHEN jobs.status = 'failed' THEN 0 ELSE jobs.attempts END, \
    claim = CASE WHEN jobs.status = 'failed' THEN 0 ELSE jobs.claim END, \
    run_at_ms = CASE WHEN jobs.status = 'failed' THEN excluded.run_at_ms ELSE jobs.run_at_ms END, \
    status = CASE WHEN jobs.status = 'failed' THEN 'pending' ELSE jobs.status END",
)
.at_step(1);

/// A notice holds its row, whose version is known only at the very end of the commit.
const NUMBER: Statement = Statement::new(
    Stage::Numbered,
    "UPDATE jobs SET row_version = \
    COALESCE((SELECT c.version FROM conversations AS c WHERE c.id = jobs.conversation_id), 0) \
    WHERE id IN ({rows}) AND row_version = 0",
)
.at_step(u8::MAX);

/// A plan takes at most one change for each job. It applies after the job's release, if there is one.
pub fn change(plan: &mut Plan, id: &JobId, change: &JobChange, now: Instant) {
    let JobChange::Queue(job) = change else {
        plan.add(DROP, values![id]);
        return;
    };
    let mut row = values![id, job.kind.0, &job.conversation_id, &job.subject, &job.payload, &job.lane, job.sequence];
    row.extend(values!["pending", 0, 0, now, now]);
    plan.add(QUEUE, row);
    if !job.lane.is_empty() {
        plan.add(NUMBER, values![id]);
    }
}

pub fn release(plan: &mut Plan, release: &Release, now: Instant) {
    let Release { job_id, claim, fate } = release;
    match fate {
        Fate::Done => plan.add(FINISH, values![job_id, claim]),
        Fate::Again => plan.add(REPEAT, values![job_id, claim, now]),
        Fate::Failed(failure) => {
            let resumes = if failure.is_passing { RESUMES_MAX } else { 0 };
            plan.add(FAIL, values![job_id, claim, now.plus_ms(REST_MS), &failure.detail, resumes]);
        }
    }
}
