//! Applies the stored slices of a large request, one for each commit: for its caller, or after a crash or an outage.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;

use super::queue::Queue;
use super::request::{Operation, WriteError};
use super::slice::Slice;
use crate::base::time::Instant;
use crate::domain::verdict::{Refusal, Verdict};
use crate::store::{Error, Store};

/// A process holds the request that it applies, for this long at a time. Then any replica may take it over.
const HOLD_MS: i64 = 10_000;
/// Until a request that cannot be applied is tried again.
const STUCK_PAUSE_MS: i64 = 60_000;
/// How long a database that is away is waited for.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(15);
const RETRY_PAUSE: Duration = Duration::from_millis(200);

pub(super) struct SliceApplier {
    queue: Queue,
    store: Arc<Store>,
    /// Requests take turns, so that other writes wait for one slice however many are under way.
    one_slice: Mutex<()>,
}

/// Who waits for a request to be applied.
pub(super) enum Audience<'a> {
    /// These are the verdicts on its events, and each slice replaces those that it holds.
    Caller(&'a mut [Verdict]),
    Nobody,
}

impl SliceApplier {
    pub fn new(queue: Queue, store: Arc<Store>) -> Self {
        Self { queue, store, one_slice: Mutex::default() }
    }

    /// Stores a request's slices, for this process to apply.
    pub async fn add(&self, key: &str, slices: Vec<String>) -> Result<(), Error> {
        self.store.add_slices(key, slices, self.queue.clock.now().plus_ms(HOLD_MS)).await
    }

    /// Applies the requests that nobody holds after `at`. Returns false if one of them cannot be applied for now.
    pub async fn take_over(&self, at: Instant) -> Result<bool, WriteError> {
        let mut is_all_applied = true;
        for key in self.store.unfinished_requests(at).await? {
            if let Err(error) = self.apply_all(&key, Audience::Nobody).await {
                tracing::error!(request_key = key, %error, "the rest of a large request cannot be applied yet");
                self.store.hold_slices(&key, self.queue.clock.now().plus_ms(STUCK_PAUSE_MS)).await?;
                is_all_applied = false;
            }
        }
        Ok(is_all_applied)
    }

    pub async fn apply_all(&self, key: &str, mut audience: Audience<'_>) -> Result<(), WriteError> {
        let mut last_progress = std::time::Instant::now();
        loop {
            match self.apply_next(key, &mut audience).await {
                Ok(false) => return Ok(()),
                Ok(true) | Err(WriteError::Store(Error::SliceGone)) => last_progress = std::time::Instant::now(),
                Err(error) if may_pass(&error) && last_progress.elapsed() < OUTAGE_PATIENCE => {
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Returns whether more may be left.
    async fn apply_next(&self, key: &str, audience: &mut Audience<'_>) -> Result<bool, WriteError> {
        let _turn = self.one_slice.lock().await;
        let Some(stored) = self.store.next_slice(key).await? else { return Ok(false) };
        let now = self.queue.clock.now();
        if stored.held_until < now.plus_ms(HOLD_MS / 2) {
            self.store.hold_slices(key, now.plus_ms(HOLD_MS)).await?;
        }
        let mut slice: Slice = serde_json::from_str(&stored.json).map_err(Error::from)?;
        if matches!(audience, Audience::Nobody) {
            slice.date_by_receipt();
            // The slice before may have ended a session of this conversation, which must be filed first.
            if let Some(first) = slice.events.first() {
                self.queue.finish_chores(vec![first.conversation_id.clone()]).await?;
            }
        }

        let caller = slice.caller();
        let operations = slice.events.into_iter().map(Operation::from).collect();
        let ticket = self.queue.send(operations, caller, Some(stored.key)).await?;
        let receipt = match self.queue.finish(ticket).await {
            Err(WriteError::Refused { refusal: Refusal::BeingRemoved(id), .. }) => {
                self.queue.finish_chores(vec![id]).await?;
                return Ok(true);
            }
            result => result?,
        };
        if let Audience::Caller(verdicts) = audience {
            for (index, verdict) in slice.indexes.into_iter().zip(receipt.verdicts) {
                verdicts[index] = verdict;
            }
        }
        Ok(true)
    }
}

fn may_pass(error: &WriteError) -> bool {
    matches!(error, WriteError::Store(Error::Unavailable(_) | Error::Conflict(_)))
}
