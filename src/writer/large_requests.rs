//! Stores a request whose one commit would hold other writes up, and still stores it whole or not at all.
//!
//! It is first rehearsed beside the writer, which finds any reason to refuse it. Then one quick commit stores its events
//! as they are, in slices. From then on the request counts as stored. The writer applies one slice for each commit, and
//! takes it out in that commit, so whatever a crash leaves can be applied later.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{Mutex, OwnedSemaphorePermit, oneshot};

use super::batch::BatchFolder;
use super::queue::Queue;
use super::request::{Caller, Operation, Receipt, Request, WriteError, events_of};
use super::slice::Slice;
use crate::base::time::Instant;
use crate::domain::verdict::Verdict;
use crate::store::{self, StoredSlice};

/// For this long a request's slices are left to the process that received it.
pub const TAKEOVER_MS: i64 = 10_000;
/// Until a slice that cannot be applied is tried again.
const STUCK_PAUSE_MS: i64 = 60_000;
/// How often one slice is tried while its caller waits.
const ATTEMPTS_MAX: usize = 4;
const RETRY_PAUSE: Duration = Duration::from_millis(200);

pub(super) struct LargeRequests {
    queue: Queue,
    folder: BatchFolder,
    /// Each one under way would add its slices to the others' wait.
    one_at_a_time: Arc<Mutex<()>>,
}

pub(super) struct LargeRequest {
    /// All of them are events.
    pub operations: Vec<Operation>,
    /// The indexes of the operations in each slice.
    pub cuts: Vec<Vec<usize>>,
    pub caller: Caller,
    pub body_permit: Option<OwnedSemaphorePermit>,
}

/// A request that nothing speaks against.
struct Rehearsed {
    verdicts: Vec<Verdict>,
    /// The JSON of each.
    slices: Vec<String>,
}

struct AppliedSlice {
    indexes: Vec<usize>,
    verdicts: Vec<Verdict>,
}

impl LargeRequests {
    pub fn new(queue: Queue, folder: BatchFolder) -> Self {
        Self { queue, folder, one_at_a_time: Arc::default() }
    }

    pub async fn submit(self: Arc<Self>, request: LargeRequest) -> Result<Receipt, WriteError> {
        let turn = self.one_at_a_time.clone().lock_owned().await;
        // It goes on even if the caller hangs up.
        let storing = tokio::spawn(async move {
            let _turn = turn;
            self.store(request).await
        });
        storing.await.unwrap_or_else(|_| Err(panicked()))
    }

    /// Applies one slice that was due by `until`, since its process did not. Returns whether there was one.
    pub async fn take_over(&self, until: Instant) -> Result<bool, WriteError> {
        let store = &self.folder.store;
        let Some(stored) = store.due_slice(until).await? else { return Ok(false) };
        match self.apply(&stored).await {
            Ok(_) => {}
            Err(error @ (WriteError::Refused { .. } | WriteError::Store(store::Error::Other(_)))) => {
                // If the slice is gone, the only trouble was that another replica applied it first.
                if store.postpone_slice(&stored.key, until.plus_ms(STUCK_PAUSE_MS)).await? {
                    tracing::error!(%error, "the rest of a large request cannot be applied yet");
                }
            }
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    async fn store(self: Arc<Self>, request: LargeRequest) -> Result<Receipt, WriteError> {
        let key = format!("{:015}-{:016x}", request.caller.received_at.unix_ms(), fastrand::u64(..));
        let this = self.clone();
        let rehearsal = tokio::task::spawn_blocking(move || Handle::current().block_on(this.rehearse(request)));
        let Rehearsed { mut verdicts, slices } = rehearsal.await.unwrap_or_else(|_| Err(panicked()))?;
        self.folder.store.add_slices(&key, slices, self.queue.clock.now().plus_ms(TAKEOVER_MS)).await?;
        // An error would now tell the caller that nothing was stored. The rehearsal's verdicts stand in for the rest.
        if let Err(error) = self.apply_all(&key, &mut verdicts).await {
            tracing::warn!(%error, "a large request is stored, and the rest of it will be applied later");
        }
        Ok(Receipt { verdicts })
    }

    async fn rehearse(&self, request: LargeRequest) -> Result<Rehearsed, WriteError> {
        let LargeRequest { operations, cuts, caller, body_permit } = request;
        let request = Request { operations, caller, body_permit, slice: None, reply: oneshot::channel().0 };
        let Receipt { verdicts } = self.folder.rehearse(&request).await?;
        let events = events_of(&request.operations).expect("only events are cut into slices");
        let mut slices = Vec::new();
        for indexes in cuts {
            let slice = Slice::of(&events, indexes, &request.caller);
            slices.push(serde_json::to_string(&slice).expect("an event has only string keys"));
        }
        Ok(Rehearsed { verdicts, slices })
    }

    /// A slice also fails when another replica has just applied it, and then the next is tried.
    async fn apply_all(&self, key: &str, verdicts: &mut [Verdict]) -> Result<(), WriteError> {
        let mut failed_numbers = Vec::new();
        while let Some(stored) = self.folder.store.next_slice(key).await? {
            match self.apply(&stored).await {
                Ok(applied) => {
                    for (index, verdict) in applied.indexes.into_iter().zip(applied.verdicts) {
                        verdicts[index] = verdict;
                    }
                }
                Err(error) => {
                    failed_numbers.push(stored.key.number);
                    if failed_numbers.ends_with(&[stored.key.number; ATTEMPTS_MAX]) {
                        return Err(error);
                    }
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
            }
        }
        Ok(())
    }

    async fn apply(&self, stored: &StoredSlice) -> Result<AppliedSlice, WriteError> {
        let slice: Slice = serde_json::from_str(&stored.json).map_err(store::Error::from)?;
        let caller = slice.caller();
        let operations = slice.events.into_iter().map(Operation::from).collect();
        let ticket = self.queue.send(operations, caller, Some(stored.key.clone())).await?;
        let Receipt { verdicts } = self.queue.finish(ticket).await?;
        Ok(AppliedSlice { indexes: slice.indexes, verdicts })
    }
}

fn panicked() -> WriteError {
    store::Error::Other("storing a large request panicked".into()).into()
}
