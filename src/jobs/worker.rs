//! What a pool needs to know of a kind of job.

use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::domain::job::JobKind;
use crate::store::tables::jobs::Claimed;
use crate::writer::WriteError;

/// Runs the jobs of one kind and lane.
pub trait Worker: Send + Sync {
    fn kind(&self) -> JobKind;

    fn lane(&self) -> &str {
        ""
    }

    /// The longest that an attempt waits for anything outside. Soon after it, the job may be taken over.
    fn timeout(&self) -> Duration;

    /// Ends by finishing, postponing or failing the job. After an error the job runs again once its claim lapses, so
    /// the worker must bound the attempts that `claimed` has counted.
    fn attempt<'a>(&'a self, claimed: &'a Claimed) -> BoxFuture<'a, Result<(), WriteError>>;
}

pub fn count_attempt(kind: JobKind, result: &'static str) {
    metrics::counter!("turnline_job_attempts_total", "kind" => kind.as_str(), "result" => result).increment(1);
}
