//! Expiry and the watchdog. A timer only says when to look; the fold decides, so a sweep is safe to repeat or race.

use std::time::Duration;

use super::{Services, now_ms};
use crate::writer::{Operation, Refusal};

/// Well within the two seconds in which an expiry must be noticed.
const INTERVAL: Duration = Duration::from_millis(400);
/// Conversations in one transaction.
const STEP: usize = 200;
/// Until a conversation that could not be swept is tried again.
const DAMAGED_PAUSE_MS: i64 = 3_600_000;

/// Looks at every conversation that has a timer: the settings may have changed, and running leases may be lost.
pub async fn on_startup(services: &Services) -> Result<(), Refusal> {
    let mut after = String::new();
    loop {
        let ids = services.store.timed(&after, STEP).await?;
        let Some(last) = ids.last() else { return Ok(()) };
        after.clone_from(last);
        sweep(services, ids, services.settings.discards_on_startup()).await?;
    }
}

pub async fn run(services: Services) {
    let mut failing = false;
    loop {
        tokio::time::sleep(INTERVAL).await;
        let result = sweep_due(&services).await;
        if let (Err(error), false) = (&result, failing) {
            tracing::warn!(error = error.to_string(), "cannot expire leases; trying on");
        }
        failing = result.is_err();
    }
}

async fn sweep_due(services: &Services) -> Result<(), Refusal> {
    loop {
        let ids = services.store.due(now_ms(), STEP).await?;
        let count = ids.len();
        if count > 0 {
            sweep(services, ids, false).await?;
        }
        if count < STEP {
            return Ok(());
        }
    }
}

async fn sweep(services: &Services, ids: Vec<String>, discard: bool) -> Result<(), Refusal> {
    let operation = |conversation_id| Operation::Sweep { conversation_id, discard };
    for id in services.write_each(&ids, operation).await? {
        services.store.postpone_timer(id, now_ms() + DAMAGED_PAUSE_MS).await?;
    }
    Ok(())
}
