//! The writer's loop. It takes what is queued, and folds it while the batch before it is being committed.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::after_commit::Signals;
use super::batch::{Attempt, BatchFolder};
use super::conversation_queue::{Blame, Refused};
use super::pending_commit::{Failure, PendingCommit, without_panic};
use super::request::{Answer, Batch, Request, WriteError};
use crate::store::{Cache, Error};

/// A batch takes no further request once it holds this many operations, which bounds memory and the others' wait.
/// A batch that took the whole queue would also leave nothing to fold during its commit.
const BATCH_OPERATIONS_MAX: usize = 1600;
/// Likewise for body bytes, which also bounds what one commit adds to SQLite's log.
const BATCH_BYTES_MAX: usize = 8 << 20;
const CONFLICT_RETRIES_MAX: u32 = 5;

struct Pipeline {
    folder: BatchFolder,
    signals: Signals,
    pending: PendingCommit,
    /// Batches to try again, before any new request.
    backlog: VecDeque<Batch>,
}

pub async fn run(folder: BatchFolder, signals: Signals, mut queue: mpsc::Receiver<Request>) {
    let mut pipeline = Pipeline { folder, signals, pending: PendingCommit::NONE, backlog: VecDeque::new() };
    loop {
        if let Some(batch) = pipeline.backlog.pop_front() {
            pipeline.write(batch).await;
            continue;
        }
        tokio::select! {
            Some(first) = queue.recv() => {
                pipeline.pending.give_way();
                pipeline.write(gather(first, &mut queue)).await;
            }
            Some(failure) = pipeline.pending.finish() => pipeline.recover(failure).await,
            else => return,
        }
    }
}

impl Pipeline {
    async fn write(&mut self, batch: Batch) {
        let attempt = without_panic(self.folder.fold(&batch.requests, &mut self.pending)).await;
        if let Some(failure) = self.pending.finish().await {
            // This batch was folded on top of one that did not happen.
            drop(attempt);
            self.backlog.push_front(batch);
            return self.recover(failure).await;
        }
        let mut folded = match attempt {
            Ok(Attempt::Folded(folded)) => folded,
            Ok(Attempt::Spoiled(refusals)) => return self.set_aside(batch, refusals),
            Err(error) => return self.recover(Failure { batch, error }).await,
        };
        match without_panic(folded.transaction.write(&batch.slices())).await {
            Ok(()) => self.pending = PendingCommit::start(batch, *folded, self.signals.clone()),
            Err(error) => {
                drop(folded);
                self.recover(Failure { batch, error }).await;
            }
        }
    }

    /// Takes out the requests that spoiled a batch, and queues the rest again.
    fn set_aside(&mut self, batch: Batch, refusals: Vec<Option<Refused>>) {
        let mut innocent = Vec::new();
        let mut suspects = Vec::new();
        for (request, refused) in batch.requests.into_iter().zip(refusals) {
            match refused {
                Some(Refused { blame: Blame::HalfApplied, operation, refusal }) => {
                    request.answer(Answer::error(WriteError::Refused { index: operation, refusal }));
                }
                Some(Refused { blame: Blame::Shared, .. }) => suspects.push(request),
                _ => innocent.push(request),
            }
        }
        self.try_each_alone(suspects);
        if !innocent.is_empty() {
            self.backlog.push_front(Batch::new(innocent));
        }
    }

    fn try_each_alone(&mut self, requests: Vec<Request>) {
        for request in requests.into_iter().rev() {
            self.backlog.push_front(Batch::new(vec![request]));
        }
    }

    async fn recover(&mut self, Failure { mut batch, error }: Failure) {
        self.folder.cache = Cache::default();
        match error {
            Error::Conflict(_) if batch.conflicts < CONFLICT_RETRIES_MAX => {
                batch.conflicts += 1;
                tokio::time::sleep(Duration::from_millis(fastrand::u64(0..10 << batch.conflicts))).await;
                self.backlog.push_front(batch);
            }
            // The fault may be one request's, and must not fail the others. Nothing was stored, so each can try alone.
            Error::Other(_) | Error::Full(_) | Error::SliceGone if batch.requests.len() > 1 => {
                self.try_each_alone(batch.requests)
            }
            error => {
                if !matches!(error, Error::SliceGone) {
                    tracing::error!(error = error.to_string(), requests = batch.requests.len(), "write failed");
                }
                for request in batch.requests {
                    request.answer(Answer::error(error.clone().into()));
                }
            }
        }
    }
}

fn gather(first: Request, queue: &mut mpsc::Receiver<Request>) -> Batch {
    let mut requests = Vec::new();
    let mut operation_count = 0;
    let mut bytes = 0;
    let mut next = Some(first);
    while let Some(request) = next.take() {
        operation_count += request.operations.len();
        bytes += request.body_permit.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        // A slice is as much as one commit should hold.
        let is_full = request.slice.is_some() || operation_count >= BATCH_OPERATIONS_MAX || bytes >= BATCH_BYTES_MAX;
        requests.push(request);
        if !is_full {
            next = queue.try_recv().ok();
        }
    }
    Batch::new(requests)
}
