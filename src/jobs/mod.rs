//! Runs the jobs that commits leave behind. All of it is driven by what the database holds, so a kill loses nothing.
//!
//! `kinds` has one file for each kind of job. `pool` claims jobs and shares out the slots. `attempt` is what all kinds
//! that call a model have in common, and `availability` decides when their failed jobs run again.

mod attempt;
mod availability;
mod backoff;
mod kinds;
mod pool;
mod prompt;
mod registry;
mod retry;
mod role;
mod services;
mod worker;

use anyhow::Result;
pub use kinds::webhook::{DELIVERY_MS, send_test_notice};
use registry::Registry;
pub use retry::{Retry, retry};
pub use role::try_model;
pub use services::Services;
use tokio::task::JoinSet;

use crate::base::named::Named;
use crate::domain::job::{JobKind, JobStatus};
use crate::store::{self, Store};

/// Starts the workers. They stop when the set is dropped.
pub async fn start(services: &Services) -> Result<JoinSet<()>> {
    if !services.store.dialect().has_replicas() {
        let count = services.store.free_claims(services.clock.now()).await?;
        if count > 0 {
            tracing::info!(count, "jobs cut off by the last stop will run again");
        }
    }
    let mut registry = Registry::new(services);
    for entry in kinds::ALL {
        (entry.register)(&mut registry)?;
    }
    let mut loops = JoinSet::new();
    for pool in registry.into_pools() {
        loops.spawn(pool.run());
    }
    Ok(loops)
}

/// The kinds of job that this release runs.
pub fn known_kinds() -> impl Iterator<Item = JobKind> {
    kinds::ALL.iter().map(|entry| entry.kind)
}

/// Counts the jobs for `/metrics`.
pub async fn update_gauges(store: &Store) -> store::Result<()> {
    let counts = store.job_counts().await?;
    for kind in known_kinds() {
        for status in JobStatus::known() {
            let found = counts.iter().find(|found| found.kind == kind && found.status == status);
            let gauge = metrics::gauge!("turnline_jobs", "kind" => kind.as_str(), "status" => status.as_str());
            gauge.set(found.map_or(0, |found| found.count) as f64);
        }
    }
    Ok(())
}
