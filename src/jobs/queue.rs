//! Claims due jobs for one model role, never more than its concurrency.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::attempt::Worker;
use super::now_ms;
use crate::domain::job::JobKind;
use crate::store;

/// How soon jobs from other replicas, and a database that came back, are noticed.
const POLL: Duration = Duration::from_secs(1);
/// Time beyond a call's timeout to store its result, before another replica may take the job over.
const TAKEOVER_SLACK_MS: i64 = 5000;

/// How long a job waits before it ranks with a fresh headline. A fixed order would let headlines starve the rest.
fn handicap_ms(kind: JobKind) -> i64 {
    match kind {
        JobKind::Headline => 0,
        JobKind::Outcome => 60_000,
        JobKind::SessionSummary => 120_000,
    }
}

pub async fn run(worker: Arc<Worker>, kinds: Vec<JobKind>) {
    let concurrency = worker.client.as_ref().map_or(1, |client| client.settings.concurrency as usize);
    let mut queued = worker.services.writer.jobs_changed.clone();
    let mut running = JoinSet::new();
    loop {
        queued.mark_unchanged();
        while running.try_join_next().is_some() {}
        let wait = fill(&worker, &kinds, concurrency - running.len(), &mut running).await.unwrap_or_else(|error| {
            tracing::warn!(error = error.to_string(), "cannot claim jobs");
            POLL
        });
        tokio::select! {
            Ok(()) = queued.changed(), if running.len() < concurrency => {}
            Some(_) = running.join_next() => {}
            () = tokio::time::sleep(wait) => {}
        }
    }
}

/// Starts up to `free` jobs. Returns how long until the next is due.
async fn fill(
    worker: &Arc<Worker>,
    kinds: &[JobKind],
    free: usize,
    running: &mut JoinSet<()>,
) -> store::Result<Duration> {
    let (store, now_ms) = (&worker.services.store, now_ms());
    let (mut due, mut wait) = (Vec::new(), POLL);
    for &kind in kinds.iter().filter(|_| free > 0) {
        for due_ms in store.jobs_due(kind, free).await? {
            match u64::try_from(due_ms - now_ms) {
                Ok(wait_ms @ 1..) => wait = wait.min(Duration::from_millis(wait_ms)),
                _ => due.push((due_ms + handicap_ms(kind), kind)),
            }
        }
    }
    due.sort_unstable();
    due.truncate(free);
    for &kind in kinds {
        let count = due.iter().filter(|(_, due_kind)| *due_kind == kind).count();
        if count > 0 {
            let until_ms = now_ms + worker.services.settings.timeout_for(kind).as_millis() as i64 + TAKEOVER_SLACK_MS;
            for claimed in store.claim(kind, count, now_ms, until_ms).await? {
                running.spawn(worker.clone().attempt(claimed));
            }
        }
    }
    Ok(wait)
}
