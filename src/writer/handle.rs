//! How the rest of the service reaches the writer.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, mpsc, watch};

use super::after_commit::Signals;
use super::batch::BatchFolder;
use super::large_requests::{LargeRequest, LargeRequests};
use super::queue::Queue;
use super::request::{Caller, Operation, Receipt, WriteError, events_of};
use super::slice_applier::SliceApplier;
use super::{pipeline, slicing};
use crate::base::id::ConversationId;
use crate::base::time::{Clock, Instant};
use crate::config::Vault;
use crate::domain::fold::Input;
use crate::domain::policy::Policy;
use crate::store::{self, Store};

/// Requests waiting for the writer. Beyond it callers get a 503.
const QUEUE_REQUESTS_MAX: usize = 4096;

#[derive(Clone)]
pub struct Writer {
    queue: Queue,
    large_requests: Arc<LargeRequests>,
    /// Changes after each commit that changed a row.
    pub rows_changed: watch::Receiver<()>,
    /// Changes after each commit that left a job to run.
    pub jobs_changed: watch::Receiver<()>,
}

impl Writer {
    /// Runs the writer until every handle is dropped. It has a thread of its own, so that no statement waits for a turn
    /// among the requests, nor they for a large fold.
    pub fn start(store: Arc<Store>, policy: Arc<Policy>, vault: Arc<Vault>, clock: Clock) -> std::io::Result<Self> {
        let (sender, requests) = mpsc::channel(QUEUE_REQUESTS_MAX);
        let queue = Queue { sender, clock };
        let rehearser = BatchFolder::new(store.clone(), policy.clone(), vault.clone());
        let applier = SliceApplier::new(queue.clone(), store.clone());
        let large_requests = Arc::new(LargeRequests::new(applier, rehearser));
        let signals = Signals::default();
        let rows_changed = signals.rows_changed.subscribe();
        let jobs_changed = signals.jobs_changed.subscribe();
        let folder = BatchFolder::new(store, policy, vault);
        let runtime = tokio::runtime::Handle::current();
        let work = move || runtime.block_on(pipeline::run(folder, signals, requests));
        std::thread::Builder::new().name("writer".into()).spawn(work)?;
        Ok(Self { queue, large_requests, rows_changed, jobs_changed })
    }

    /// Stores a caller's operations, all or none. Refuses at once when the queue is full.
    pub async fn submit(
        &self,
        operations: Vec<Operation>,
        caller: Caller,
        body_permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Receipt, WriteError> {
        if operations.len() > 1
            && let Some(cuts) = events_of(&operations).and_then(|events| slicing::cut(&events))
        {
            return self.large_requests.clone().submit(LargeRequest { operations, cuts, caller }, body_permit).await;
        }
        self.queue.finish(self.queue.offer(operations, caller, body_permit)?).await
    }

    /// Stores the service's own operations, waiting for room in the queue.
    pub async fn run(&self, operations: Vec<Operation>) -> Result<Receipt, WriteError> {
        self.queue.finish(self.queue.send_as_the_service(operations).await?).await
    }

    /// Gives each of these conversations an input. Returns those that are damaged, which hold up none of the others.
    pub async fn run_each(
        &self,
        ids: &[ConversationId],
        input: impl Fn(&ConversationId) -> Input,
    ) -> Result<Vec<ConversationId>, WriteError> {
        let operation = |id: &ConversationId| Operation { conversation_id: id.clone(), input: input(id) };
        let is_damage = |error: &WriteError| matches!(error, WriteError::Store(store::Error::Other(_)));
        match self.run(ids.iter().map(operation).collect()).await {
            Err(error) if is_damage(&error) => {}
            result => return result.map(|_| Vec::new()),
        }
        let mut damaged = Vec::new();
        for id in ids {
            match self.run(vec![operation(id)]).await {
                Ok(_) => {}
                Err(error) if is_damage(&error) => {
                    tracing::error!(conversation_id = id.as_str(), error = error.to_string(), "conversation skipped");
                    damaged.push(id.clone());
                }
                Err(error) => return Err(error),
            }
        }
        Ok(damaged)
    }

    /// Applies the rest of each large request that its own process has stopped applying.
    pub async fn take_over_large_requests(&self) -> Result<(), WriteError> {
        self.large_requests.applier.take_over(self.queue.clock.now()).await?;
        Ok(())
    }

    /// Applies the rest of every large request, whoever is at work on it. Returns false if one cannot be applied.
    pub async fn finish_large_requests(&self) -> Result<bool, WriteError> {
        self.large_requests.applier.take_over(Instant::NEVER).await
    }

    pub fn queue_depth(&self) -> usize {
        self.queue.sender.max_capacity() - self.queue.sender.capacity()
    }
}
