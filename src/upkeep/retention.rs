//! Removes what has outlived the retention settings, in steps small enough that writes get a turn between them.

use std::time::Duration;

use super::{Services, now_ms};
use crate::config::days_ms;
use crate::domain::conversation::DEPARTURE_KEPT_MS;
use crate::writer::{Operation, Refusal};

/// Conversations removed or stripped in one transaction.
const STEP: usize = 16;
const INTERVAL_MS_MIN: i64 = 500;
const INTERVAL_MS_MAX: i64 = 3_600_000;

pub async fn run(services: Services) {
    let retention = &services.settings.retention;
    let periods = [retention.message_days, retention.conversation_days, retention.failed_job_days];
    let shortest_ms = periods.into_iter().filter_map(days_ms).min().unwrap_or(i64::MAX);
    let interval = Duration::from_millis((shortest_ms / 10).clamp(INTERVAL_MS_MIN, INTERVAL_MS_MAX) as u64);
    loop {
        if let Err(error) = pass(&services).await {
            tracing::warn!(error = error.to_string(), "retention failed; trying again later");
        }
        tokio::time::sleep(interval).await;
    }
}

async fn pass(services: &Services) -> Result<(), Refusal> {
    let Services { settings, store, .. } = services;
    let cutoff_ms = |days| days_ms(days).map(|kept_ms| now_ms() - kept_ms);
    let (bodies_ms, whole_ms) =
        (cutoff_ms(settings.retention.message_days), cutoff_ms(settings.retention.conversation_days));
    // A walk once an hour costs less than an index that every event would have to update.
    let mut after = bodies_ms.or(whole_ms).map(|_| String::new());
    while let Some(id) = after {
        let ages = store.ages(&id).await?;
        after = ages.last().map(|(id, ..)| id.clone());
        let is_old = |(_, received_ms, has_bodies): &&(String, i64, bool)| {
            Some(*received_ms) <= whole_ms || *has_bodies && Some(*received_ms) <= bodies_ms
        };
        let old: Vec<String> = ages.iter().filter(is_old).map(|(id, ..)| id.clone()).collect();
        for ids in old.chunks(STEP) {
            services.write_each(ids, Operation::Retire).await?;
        }
    }
    if let Some(before_ms) = cutoff_ms(settings.retention.failed_job_days) {
        while store.prune_failed_jobs(before_ms).await? {}
    }
    while store.prune_departures(now_ms() - DEPARTURE_KEPT_MS).await? {}
    while store.shrink().await? {}
    Ok(())
}
