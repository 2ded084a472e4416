//! Finishes the large requests that an outage, or another replica's crash, left partly applied.

use std::time::Duration;

use super::pace::Pace;
use crate::jobs::Services;

const INTERVAL: Duration = Duration::from_secs(1);
/// One pass applies whole requests, each in many commits, and may take this long.
const PASS_PATIENCE: Duration = Duration::from_secs(300);

pub async fn run(services: Services) {
    let mut pace = Pace::new(&services, "takeover", INTERVAL);
    loop {
        pace.heartbeat.beat_before_pause(PASS_PATIENCE);
        let outcome = services.writer.take_over_large_requests().await;
        pace.rest_after(outcome).await;
    }
}
