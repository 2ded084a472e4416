//! The writer's loop. It takes what is queued, and folds it while the batch before it is being committed.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{OwnedSemaphorePermit, mpsc};

use super::batch::Folder;
use super::cache::Cache;
use super::flight::{Failure, Flight};
use super::news::Signals;
use super::{Reply, Request};
use crate::store::{Error, Result};

/// A batch takes no further request once it holds this many operations, which bounds memory and the others' wait.
const BATCH_OPERATIONS_MAX: usize = 8000;
/// Likewise for body bytes, which also bounds what one commit adds to SQLite's log.
const BATCH_BYTES_MAX: usize = 8 << 20;
const CONFLICT_RETRIES_MAX: u32 = 5;
/// A database that is silent for this long is treated as gone.
const STEP_PATIENCE: Duration = Duration::from_secs(60);

pub struct Batch {
    requests: Vec<Request>,
    /// How often it has lost a race with another replica.
    conflicts: u32,
}

struct Pipeline {
    folder: Folder,
    signals: Signals,
    flight: Flight,
    /// Batches to try again, before any new request.
    backlog: VecDeque<Batch>,
}

pub async fn run(folder: Folder, signals: Signals, mut queue: mpsc::Receiver<Request>) {
    let mut pipeline = Pipeline { folder, signals, flight: Flight::NONE, backlog: VecDeque::new() };
    loop {
        if let Some(batch) = pipeline.backlog.pop_front() {
            pipeline.launch(batch).await;
            continue;
        }
        tokio::select! {
            Some(first) = queue.recv() => pipeline.launch(Batch::gather(first, &mut queue)).await,
            Some(failure) = pipeline.flight.land() => pipeline.recover(failure).await,
            else => return,
        }
    }
}

impl Pipeline {
    async fn launch(&mut self, batch: Batch) {
        let folded = guarded(self.folder.fold(&batch.requests, &mut self.flight)).await;
        if let Some(failure) = self.flight.land().await {
            // This batch was folded on top of one that did not happen.
            drop(folded);
            self.backlog.push_front(batch);
            return self.recover(failure).await;
        }
        let write = async {
            let (draft, folded) = folded?;
            Ok((draft.write().await?, folded))
        };
        match guarded(write).await {
            Ok((transaction, folded)) => self.flight = Flight::start(transaction, batch, folded, self.signals.clone()),
            Err(error) => self.recover((batch, error)).await,
        }
    }

    async fn recover(&mut self, (mut batch, error): Failure) {
        self.folder.cache = Cache::default();
        match error {
            Error::Conflict(_) if batch.conflicts < CONFLICT_RETRIES_MAX => {
                batch.conflicts += 1;
                tokio::time::sleep(Duration::from_millis(fastrand::u64(0..10 << batch.conflicts))).await;
                self.backlog.push_front(batch);
            }
            // The fault may be one request's, and must not fail the others. Nothing was stored, so each can try alone.
            Error::Other(_) | Error::Full(_) if batch.requests.len() > 1 => {
                for request in batch.requests.into_iter().rev() {
                    self.backlog.push_front(Batch { requests: vec![request], conflicts: 0 });
                }
            }
            error => {
                tracing::error!(error = error.to_string(), requests = batch.requests.len(), "write failed");
                batch.reply(std::iter::repeat(Err(error.into())));
            }
        }
    }
}

impl Batch {
    fn gather(first: Request, queue: &mut mpsc::Receiver<Request>) -> Self {
        let (mut requests, mut operations, mut bytes) = (Vec::new(), 0, 0);
        let mut next = Some(first);
        while let Some(request) = next {
            operations += request.operations.len();
            bytes += request.held.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
            requests.push(request);
            let has_room = operations < BATCH_OPERATIONS_MAX && bytes < BATCH_BYTES_MAX;
            next = has_room.then(|| queue.try_recv().ok()).flatten();
        }
        Self { requests, conflicts: 0 }
    }

    pub fn reply(self, replies: impl IntoIterator<Item = Reply>) {
        for (request, reply) in self.requests.into_iter().zip(replies) {
            // A caller that hung up has no use for its reply.
            let _ = request.reply.send(reply);
        }
    }
}

/// Turns a panic or a silence into an error, so that the writer outlives both.
pub async fn guarded<T>(step: impl Future<Output = Result<T>>) -> Result<T> {
    match tokio::time::timeout(STEP_PATIENCE, AssertUnwindSafe(step).catch_unwind()).await {
        Ok(Ok(result)) => result,
        Ok(Err(_)) => Err(Error::Other("the writer panicked".into())),
        Err(_) => Err(Error::Unavailable("it does not answer".into())),
    }
}
