//! Stores a request whose one commit would hold other writes up, and still stores it whole or not at all.
//!
//! It is first rehearsed beside the writer, which finds any reason to refuse it. Then one quick commit stores its events
//! as they are, in slices. From then on the request counts as stored. The writer applies one slice for each commit, and
//! takes it out in that commit, so whatever a crash leaves can be applied later.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::batch::BatchFolder;
use super::request::{Caller, Operation, Receipt, Request, WriteError, events_of};
use super::slice::Slice;
use super::slice_applier::{Audience, SliceApplier};
use crate::domain::verdict::Verdict;
use crate::store;

/// With two, one import keeps no other request from starting. Each takes a core and a reader's connection.
const REHEARSALS_MAX: usize = 2;

pub(super) struct LargeRequests {
    pub applier: SliceApplier,
    rehearser: BatchFolder,
    rehearsal_places: Semaphore,
}

pub(super) struct LargeRequest {
    /// All of them are events.
    pub operations: Vec<Operation>,
    /// The indexes of the operations in each slice.
    pub cuts: Vec<Vec<usize>>,
    pub caller: Caller,
}

/// A request that nothing speaks against.
struct Rehearsed {
    verdicts: Vec<Verdict>,
    /// The JSON of each.
    slices: Vec<String>,
}

impl LargeRequests {
    pub fn new(applier: SliceApplier, rehearser: BatchFolder) -> Self {
        Self { applier, rehearser, rehearsal_places: Semaphore::new(REHEARSALS_MAX) }
    }

    pub async fn submit(
        self: Arc<Self>,
        request: LargeRequest,
        body_permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Receipt, WriteError> {
        // It goes on even if the caller hangs up.
        let storing = tokio::spawn(async move {
            // Holding this to the end bounds how much can be waiting to be applied.
            let _body_permit = body_permit;
            self.store(request).await
        });
        storing.await.unwrap_or_else(|_| Err(panicked()))
    }

    async fn store(self: Arc<Self>, request: LargeRequest) -> Result<Receipt, WriteError> {
        let place = self.rehearsal_places.acquire().await;
        // Keys sort by the time of receipt, which is the order of a takeover.
        let key = format!("{:015}-{:016x}", request.caller.received_at.unix_ms(), fastrand::u64(..));
        let this = self.clone();
        let rehearsal = tokio::task::spawn_blocking(move || Handle::current().block_on(this.rehearse(request)));
        let Rehearsed { mut verdicts, slices } = rehearsal.await.unwrap_or_else(|_| Err(panicked()))?;
        self.applier.add(&key, slices).await?;
        drop(place);
        // An error would now tell the caller that nothing was stored. The rehearsal's verdicts stand in for the rest.
        if let Err(error) = self.applier.apply_all(&key, Audience::Caller(&mut verdicts)).await {
            tracing::warn!(request_key = key, %error, "a large request is stored, and the rest will be applied later");
        }
        Ok(Receipt { verdicts })
    }

    async fn rehearse(&self, request: LargeRequest) -> Result<Rehearsed, WriteError> {
        let LargeRequest { operations, cuts, caller } = request;
        let request = Request { operations, caller, body_permit: None, slice: None, reply: oneshot::channel().0 };
        let Receipt { verdicts } = self.rehearser.rehearse(&request).await?;
        let events = events_of(&request.operations).expect("only events are cut into slices");
        let mut slices = Vec::new();
        for indexes in cuts {
            let slice = Slice::of(&events, indexes, &request.caller);
            slices.push(serde_json::to_string(&slice).expect("an event has only string keys"));
        }
        Ok(Rehearsed { verdicts, slices })
    }
}

fn panicked() -> WriteError {
    store::Error::Other("storing a large request panicked".into()).into()
}
