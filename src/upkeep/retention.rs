//! Removes what has outlived the retention settings, in steps small enough that writes get a turn between them.

use std::time::Duration;

use super::pace::Pace;
use crate::base::heartbeat::Heartbeat;
use crate::base::id::ConversationId;
use crate::base::time::{Instant, days_ms};
use crate::config::Settings;
use crate::domain::conversation::DEPARTURE_KEPT_MS;
use crate::domain::fold::Input;
use crate::domain::policy::RetentionPolicy;
use crate::jobs::{DELIVERY_MS, Services};
use crate::store::tables::ages::Age;
use crate::writer::WriteError;

/// Conversations removed or stripped in one transaction.
const STEP: usize = 4;
const INTERVAL_MS_MIN: i64 = 500;
const INTERVAL_MS_MAX: i64 = 3_600_000;
/// A step that removes very long conversations takes many commits, and may take this long.
const STEP_PATIENCE: Duration = Duration::from_secs(300);

pub async fn run(services: Services) {
    let mut pace = Pace::new(&services, "retention", interval(&services.settings));
    loop {
        let outcome = pass(&services, &pace.heartbeat).await;
        pace.rest_after(outcome).await;
    }
}

/// One whole pass, for a test that moves the clock.
#[cfg(test)]
pub async fn retire(services: &Services) -> Result<(), WriteError> {
    pass(services, &crate::base::heartbeat::Heartbeats::default().register("retention")).await
}

/// A tenth of the shortest period, so that nothing is kept much longer than it says.
fn interval(settings: &Settings) -> Duration {
    let days = &settings.retention;
    let periods = [days.message_days, days.request_days, days.conversation_days, days.failed_job_days];
    let shortest_ms = periods.into_iter().filter_map(days_ms).min().unwrap_or(i64::MAX);
    Duration::from_millis((shortest_ms / 10).clamp(INTERVAL_MS_MIN, INTERVAL_MS_MAX) as u64)
}

async fn pass(services: &Services, heartbeat: &Heartbeat) -> Result<(), WriteError> {
    let Services { settings, store, clock, .. } = services;
    retire_conversations(services, heartbeat).await?;

    let now = clock.now();
    let lanes: Vec<&str> = settings.webhooks.iter().map(|webhook| webhook.name.as_str()).collect();
    let error = "The settings no longer have a webhook of this name.";
    while store.fail_jobs_of_other_lanes(&lanes, now.plus_ms(-DELIVERY_MS), error, now).await? > 0 {
        heartbeat.beat();
    }
    if let Some(kept_ms) = days_ms(settings.retention.failed_job_days) {
        while store.prune_failed_jobs(now.plus_ms(-kept_ms)).await? > 0 {
            heartbeat.beat();
        }
    }
    while store.prune_departures(now.plus_ms(-DEPARTURE_KEPT_MS)).await? {
        heartbeat.beat();
    }
    while store.shrink().await? {
        heartbeat.beat();
    }
    Ok(())
}

/// A walk once an hour costs less than an index that every event would have to update.
async fn retire_conversations(services: &Services, heartbeat: &Heartbeat) -> Result<(), WriteError> {
    let policy = services.settings.retention_policy();
    if policy.messages_ms.is_none() && policy.requests_ms.is_none() && policy.conversations_ms.is_none() {
        return Ok(());
    }
    let mut after = ConversationId::default();
    loop {
        let ages = services.store.ages(&after).await?;
        let Some(last) = ages.last() else { return Ok(()) };
        after.clone_from(&last.id);
        let now = services.clock.now();
        let old: Vec<_> = ages.into_iter().filter(|age| may_be_due(age, &policy, now)).map(|age| age.id).collect();
        for ids in old.chunks(STEP) {
            heartbeat.beat_before_pause(STEP_PATIENCE);
            services.writer.run_each(ids, |_| Input::Retire).await?;
        }
        heartbeat.beat();
    }
}

/// Spares the writer the conversations that have nothing to lose. The fold decides on the others.
fn may_be_due(age: &Age, policy: &RetentionPolicy, now: Instant) -> bool {
    let has_outlived =
        |period_ms: Option<i64>| period_ms.is_some_and(|kept_ms| now.ms_since(age.received_at) >= kept_ms);
    has_outlived(policy.conversations_ms)
        || (age.has_bodies && has_outlived(policy.messages_ms))
        || (age.has_requests && has_outlived(policy.requests_ms))
}
