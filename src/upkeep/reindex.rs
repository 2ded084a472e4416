//! Indexes the text that an earlier release stored, without holding up the start.

use std::time::Duration;

use super::pace::Pace;
use crate::jobs::Services;
use crate::writer::WriteError;

/// Between two steps, so that other writes get their turns.
const INTERVAL: Duration = Duration::from_millis(10);

pub async fn run(services: Services) {
    let mut pace = Pace::new(&services, "search index", INTERVAL);
    loop {
        match services.store.index_backlog().await {
            Ok(false) => return pace.heartbeat.finish(),
            step => pace.rest_after(step.map(drop).map_err(WriteError::from)).await,
        }
    }
}
