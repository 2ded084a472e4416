//! How the rest of the service reaches the writer.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot, watch};

use super::after_commit::Signals;
use super::batch::BatchFolder;
use super::pipeline;
use super::request::{Answer, Caller, Operation, Receipt, Request, WriteError};
use crate::base::id::ConversationId;
use crate::base::time::Clock;
use crate::config::Vault;
use crate::domain::fold::Input;
use crate::domain::owner::Reach;
use crate::domain::policy::Policy;
use crate::store::{self, Cache, Store};

/// Requests waiting for the writer. Beyond it callers get a 503.
const QUEUE_REQUESTS_MAX: usize = 4096;

#[derive(Clone)]
pub struct Writer {
    queue: mpsc::Sender<Request>,
    clock: Clock,
    /// Changes after each commit that changed a row.
    pub rows_changed: watch::Receiver<()>,
    /// Changes after each commit that left a job to run.
    pub jobs_changed: watch::Receiver<()>,
}

impl Writer {
    /// Runs the writer until every handle is dropped. It has a thread of its own, so that no statement waits for a turn
    /// among the requests, nor they for a large fold.
    pub fn start(store: Arc<Store>, policy: Arc<Policy>, vault: Arc<Vault>, clock: Clock) -> std::io::Result<Self> {
        let (queue, requests) = mpsc::channel(QUEUE_REQUESTS_MAX);
        let signals = Signals::default();
        let rows_changed = signals.rows_changed.subscribe();
        let jobs_changed = signals.jobs_changed.subscribe();
        let folder = BatchFolder { store, policy, vault, cache: Cache::default() };
        let runtime = tokio::runtime::Handle::current();
        let work = move || runtime.block_on(pipeline::run(folder, signals, requests));
        std::thread::Builder::new().name("writer".into()).spawn(work)?;
        Ok(Self { queue, clock, rows_changed, jobs_changed })
    }

    /// Stores a caller's operations, all or none. Refuses at once when the queue is full.
    pub async fn submit(
        &self,
        operations: Vec<Operation>,
        caller: Caller,
        body_permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Receipt, WriteError> {
        let (reply, answer) = oneshot::channel();
        self.queue.try_send(Request { operations, caller, body_permit, reply }).map_err(|_| WriteError::Busy)?;
        self.finish(answer.await.map_err(|_| WriteError::Busy)?).await
    }

    /// Stores the service's own operations, waiting for room in the queue.
    pub async fn run(&self, operations: Vec<Operation>) -> Result<Receipt, WriteError> {
        self.finish(self.enqueue(operations).await?).await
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

    pub fn queue_depth(&self) -> usize {
        self.queue.max_capacity() - self.queue.capacity()
    }

    async fn enqueue(&self, operations: Vec<Operation>) -> Result<Answer, WriteError> {
        let (reply, answer) = oneshot::channel();
        let caller = Caller { reach: Arc::new(Reach::All), received_at: self.clock.now(), request_id: None };
        let request = Request { operations, caller, body_permit: None, reply };
        self.queue.send(request).await.map_err(|_| WriteError::Busy)?;
        answer.await.map_err(|_| WriteError::Busy)
    }

    /// Sees a request's chores through, one page for each commit, so that other writers get their turns in between.
    async fn finish(&self, answer: Answer) -> Result<Receipt, WriteError> {
        let receipt = answer.reply?;
        if let Err(error) = self.finish_chores(answer.unfinished).await {
            // The request itself is stored, and each conversation's timer takes up what is left.
            tracing::warn!(error = error.to_string(), "chores postponed");
        }
        Ok(receipt)
    }

    async fn finish_chores(&self, mut unfinished: Vec<ConversationId>) -> Result<(), WriteError> {
        while !unfinished.is_empty() {
            let next_page = |conversation_id| Operation { conversation_id, input: Input::Continue };
            let answer = self.enqueue(unfinished.into_iter().map(next_page).collect()).await?;
            answer.reply?;
            unfinished = answer.unfinished;
        }
        Ok(())
    }
}
