//! One row of the table.

use crate::base::id::JobId;
use crate::base::named::Named;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::base::word::Word;
use crate::domain::job::{Job, JobKind, JobStatus};
use crate::store::db::{Column, Row};

/// All but `payload`, which can be large and which only a worker needs.
pub(super) const COLUMNS: &str = "id, kind, conversation_id, subject, lane, sequence, row_version, status, attempts, \
    error, created_ms, run_at_ms";

#[derive(Clone, Debug)]
pub struct JobRecord {
    pub id: JobId,
    pub job: Job,
    /// Completes the row in a webhook's notice.
    pub row_version: i64,
    pub status: JobStatus,
    pub attempts: i64,
    /// Why the latest attempt failed.
    pub error: Option<Redacted>,
    pub created_at: Instant,
    pub run_at: Instant,
}

impl JobRecord {
    /// A damaged column reads as empty, so that the job can still be listed and does not hold up the others.
    pub(super) fn read(row: &Row) -> Self {
        let job = Job {
            kind: JobKind(lenient(row, "kind")),
            conversation_id: lenient(row, "conversation_id"),
            subject: lenient(row, "subject"),
            payload: row.maybe_text("payload").ok().flatten().map(Into::into),
            lane: lenient(row, "lane"),
            sequence: lenient(row, "sequence"),
        };
        Self {
            id: lenient(row, "id"),
            job,
            row_version: lenient(row, "row_version"),
            status: status(lenient(row, "status")),
            attempts: lenient(row, "attempts"),
            error: lenient(row, "error"),
            created_at: lenient(row, "created_ms"),
            run_at: lenient(row, "run_at_ms"),
        }
    }
}

pub(super) fn lenient<T: Column + Default>(row: &Row, name: &str) -> T {
    row.get(name).unwrap_or_default()
}

pub(super) fn status(word: Word) -> JobStatus {
    JobStatus::known().find(|status| status.as_str() == word.0).unwrap_or(JobStatus::Other(word))
}
