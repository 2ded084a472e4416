//! What every loop does between two passes.

use std::time::Duration;

use crate::base::heartbeat::Heartbeat;
use crate::jobs::Services;
use crate::writer::WriteError;

/// Until a pass that failed is tried again.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Pace {
    name: &'static str,
    interval: Duration,
    /// A pass that may take long also beats it after each of its steps.
    pub heartbeat: Heartbeat,
    is_failing: bool,
}

impl Pace {
    pub fn new(services: &Services, name: &'static str, interval: Duration) -> Self {
        Self { name, interval, heartbeat: services.heartbeats.register(name), is_failing: false }
    }

    /// Reports how a pass went, and sleeps until the next. An outage is logged at its start and its end.
    pub async fn rest_after(&mut self, pass: Result<(), WriteError>) {
        match &pass {
            Ok(()) if self.is_failing => tracing::info!(task = self.name, "upkeep works again"),
            Err(error) if !self.is_failing => tracing::warn!(task = self.name, %error, "upkeep failed; trying on"),
            _ => {}
        }
        self.is_failing = pass.is_err();
        if self.is_failing {
            tokio::time::sleep(RETRY_PAUSE).await;
        } else {
            self.heartbeat.beat_before_pause(self.interval);
            tokio::time::sleep(self.interval).await;
        }
    }
}
