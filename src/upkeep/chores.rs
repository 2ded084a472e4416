//! Small duties that come round every second.

use std::time::Duration;

use super::pace::Pace;
use crate::base::heartbeat::Heartbeat;
use crate::jobs::Services;
use crate::store;
use crate::writer::WriteError;

const INTERVAL: Duration = Duration::from_secs(1);
/// Deliveries that may wait for one webhook, and also its failed ones that are kept. Each holds a copy of a row.
const BACKLOG_MAX: usize = 10_000;

pub async fn run(services: Services) {
    let mut pace = Pace::new(&services, "chores", INTERVAL);
    loop {
        let outcome = pass(&services, &pace.heartbeat).await;
        pace.rest_after(outcome).await;
    }
}

async fn pass(services: &Services, heartbeat: &Heartbeat) -> Result<(), WriteError> {
    bound_webhook_backlogs(services, BACKLOG_MAX).await?;
    while services.store.settle_reports().await? {
        heartbeat.beat();
    }
    Ok(())
}

/// The oldest deliveries give way, since the newest say how things stand.
pub async fn bound_webhook_backlogs(services: &Services, backlog_max: usize) -> store::Result<()> {
    let store = &services.store;
    for webhook in &services.settings.webhooks {
        let name = &webhook.name;
        let error = format!("More than {backlog_max} deliveries were waiting, and this was among the oldest.");
        while let count @ 1.. = store.fail_lane_overflow(name, backlog_max, &error, services.clock.now()).await? {
            tracing::warn!(webhook = name, count, "the backlog is full, so its oldest deliveries were given up");
            metrics::counter!("turnline_webhook_overflow_total", "webhook" => name.clone()).increment(count);
        }
        while store.prune_lane_failures(name, backlog_max).await? > 0 {}
    }
    Ok(())
}
