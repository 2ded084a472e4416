//! Delivers notices to webhooks. Each webhook is a lane with slots of its own, so a dead receiver delays no other.

mod message;
mod receiver;
mod sentence;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;
use message::Message;
use receiver::{Receiver, TIMEOUT, Undelivered};

use crate::base::redacted::Redacted;
use crate::base::time::Clock;
use crate::config::{Settings, Webhook};
use crate::domain::job::{Job, JobKind};
use crate::domain::notice::Notice;
use crate::domain::policy::NoticeKind;
use crate::jobs::backoff;
use crate::jobs::registry::{Entry, Registry};
use crate::jobs::services::Services;
use crate::jobs::worker::{Worker, count_attempt};
use crate::model::root_cause;
use crate::store;
use crate::store::tables::jobs::Claimed;
use crate::writer::WriteError;

pub const ENTRY: Entry = Entry { kind: JobKind::WEBHOOK, register };

/// How long a delivery is retried.
pub const DELIVERY_MS: i64 = 86_400_000;
/// Deliveries to one receiver at once, each for another conversation.
const CONCURRENCY: usize = 8;
/// Bounds how late an alert is once its receiver is back.
const BACKOFF_MAX: Duration = Duration::from_secs(300);
/// Far more than a day of retries. Only a delivery whose result can never be stored gets here.
const ATTEMPTS_MAX: i64 = 1000;
/// After this many failures in a row, a slot rests after each further one. A large backlog for a dead receiver then
/// costs the database a few writes a second.
const FAILURES_BEFORE_REST: u32 = 50;
const REST: Duration = Duration::from_secs(1);
/// How far back `attention.cleared` looks for an `attention.opened` that never arrived.
const EARLIER_FAILURES_MAX: usize = 20;

fn register(registry: &mut Registry) -> anyhow::Result<()> {
    let services = registry.services.clone();
    for webhook in &services.settings.webhooks {
        let courier = Courier { services: services.clone(), receiver: Receiver::new(webhook)?, failures: 0.into() };
        registry.add_alone(format!("jobs of webhook {}", webhook.name), CONCURRENCY, courier);
    }
    Ok(())
}

/// Sends one message that no conversation caused. An error names the cause, and never the URL.
pub async fn send_test_notice(settings: &Settings, webhook: &Webhook) -> Result<(), String> {
    let now = Clock::default().now();
    let message = Message::test(webhook.format, settings, now);
    let id = format!("test_{:016x}", fastrand::u64(..));
    let receiver = Receiver::new(webhook).map_err(root_cause)?;
    receiver.send(&id, message, now).await.map_err(|undelivered| undelivered.cause)
}

struct Courier {
    services: Services,
    receiver: Receiver,
    /// Since the last delivery.
    failures: AtomicU32,
}

impl Worker for Courier {
    fn kind(&self) -> JobKind {
        JobKind::WEBHOOK
    }

    fn lane(&self) -> &str {
        &self.receiver.webhook.name
    }

    fn timeout(&self) -> Duration {
        TIMEOUT
    }

    fn attempt<'a>(&'a self, claimed: &'a Claimed) -> BoxFuture<'a, Result<(), WriteError>> {
        Box::pin(async move { Ok(self.deliver(claimed).await?) })
    }
}

impl Courier {
    async fn deliver(&self, claimed: &Claimed) -> store::Result<()> {
        let Services { settings, store, clock, .. } = &self.services;
        let record = &claimed.record;
        if record.attempts > ATTEMPTS_MAX {
            return self.give_up(claimed, &Redacted::trusted("The delivery was tried too often.")).await;
        }
        let Some(mut notice) = record.job.payload.as_deref().and_then(parse) else {
            return self.give_up(claimed, &Redacted::trusted("The stored notice is unreadable.")).await;
        };
        if self.clears_what_never_arrived(&record.job, &notice).await? {
            count_attempt(JobKind::WEBHOOK, "discarded");
            return store.finish_job(claimed).await;
        }
        notice.row.number(record.row_version);
        let message = Message::of(&notice, self.receiver.webhook.format, settings);
        match self.receiver.send(&record.id, message, clock.now()).await {
            Ok(()) => {
                self.failures.store(0, Ordering::Relaxed);
                tracing::info!(webhook = self.lane(), "job done");
                count_attempt(JobKind::WEBHOOK, "done");
                store.finish_job(claimed).await
            }
            Err(undelivered) => {
                self.retry_later(claimed, undelivered).await?;
                if self.failures.fetch_add(1, Ordering::Relaxed) >= FAILURES_BEFORE_REST {
                    tokio::time::sleep(REST).await;
                }
                Ok(())
            }
        }
    }

    async fn clears_what_never_arrived(&self, job: &Job, notice: &Notice) -> store::Result<bool> {
        let Some(cleared) = &notice.cleared else { return Ok(false) };
        let failed = self.services.store.failed_payloads_before(job, EARLIER_FAILURES_MAX).await?;
        let opened_it = |earlier: Notice| {
            earlier.kind == NoticeKind::AttentionOpened
                && earlier.row.attention.is_some_and(|opened| opened.has_same_cause(cleared))
        };
        Ok(failed.iter().filter_map(|payload| parse(payload)).any(opened_it))
    }

    async fn retry_later(&self, claimed: &Claimed, undelivered: Undelivered) -> store::Result<()> {
        let Services { settings, store, vault, clock, .. } = &self.services;
        let error = vault.current().hide(&format!("The delivery failed: {}.", undelivered.cause));
        let now = clock.now();
        if now.ms_since(claimed.record.created_at) >= DELIVERY_MS {
            return self.give_up(claimed, &error).await;
        }
        let base_seconds = settings.jobs.retry_base_seconds;
        let wait_ms = backoff::wait_ms(base_seconds, claimed.record.attempts, BACKOFF_MAX, undelivered.retry_after);
        tracing::warn!(webhook = self.lane(), error = error.as_str(), wait_ms, "job will be retried");
        count_attempt(JobKind::WEBHOOK, "retried");
        store.postpone_job(claimed, &error, now.plus_ms(wait_ms)).await
    }

    async fn give_up(&self, claimed: &Claimed, error: &Redacted) -> store::Result<()> {
        tracing::error!(webhook = self.lane(), error = error.as_str(), "delivery given up");
        count_attempt(JobKind::WEBHOOK, "undelivered");
        self.services.store.fail_job(claimed, error, self.services.clock.now()).await
    }
}

fn parse(payload: &str) -> Option<Notice> {
    serde_json::from_str(payload).ok()
}
