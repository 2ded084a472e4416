//! Runs failed jobs again because someone asked.

use super::services::Services;
use crate::domain::fold::Input;
use crate::store;
use crate::store::tables::jobs::JobRecord;
use crate::writer::{Operation, WriteError};

#[derive(Clone, Copy, PartialEq)]
pub enum Retry {
    Queued,
    /// Its result is no longer wanted, and it is gone.
    Stale,
    Damaged,
}

/// Says what became of each of these failed jobs, in no particular order.
pub async fn retry(services: &Services, records: &[JobRecord]) -> Result<Vec<Retry>, WriteError> {
    let (in_lanes, of_the_fold): (Vec<_>, Vec<_>) = records.iter().partition(|record| !record.job.lane.is_empty());
    // A delivery tells of the past, which no later event can make stale.
    let ids: Vec<_> = in_lanes.iter().map(|record| record.id.clone()).collect();
    services.store.requeue_jobs(&ids, services.clock.now()).await?;
    let mut retries = vec![Retry::Queued; ids.len()];

    if let Some(together) = ask_the_fold(services, &of_the_fold).await? {
        retries.extend(together);
        return Ok(retries);
    }
    for record in of_the_fold {
        retries.extend(ask_the_fold(services, &[record]).await?.unwrap_or(vec![Retry::Damaged]));
    }
    Ok(retries)
}

/// `None` if one of their conversations is damaged, in which case nothing was stored.
async fn ask_the_fold(services: &Services, records: &[&JobRecord]) -> Result<Option<Vec<Retry>>, WriteError> {
    if records.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let operation = |record: &&JobRecord| Operation {
        conversation_id: record.job.conversation_id.clone(),
        input: Input::RetryJob(Box::new(record.job.clone())),
    };
    match services.writer.run(records.iter().map(operation).collect()).await {
        Ok(receipt) => {
            let retries = receipt.verdicts.iter().map(|it| if it.is_applied() { Retry::Queued } else { Retry::Stale });
            Ok(Some(retries.collect()))
        }
        Err(WriteError::Store(store::Error::Other(error))) => {
            tracing::error!(error, "a job cannot be retried");
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
