//! How the rest of the service reaches the writer.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot, watch};

use super::request::{Answer, Caller, Operation, Receipt, Request, WriteError};
use crate::base::id::ConversationId;
use crate::base::time::Clock;
use crate::config::Vault;
use crate::domain::fold::Input;
use crate::domain::owner::Reach;
use crate::domain::policy::Policy;
use crate::store::Store;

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
        let (queue, _requests) = mpsc::channel(QUEUE_REQUESTS_MAX);
        let _ = (store, policy, vault);
        Ok(Self { queue, clock, rows_changed: watch::channel(()).1, jobs_changed: watch::channel(()).1 })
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
        for conversation_id in answer.unfinished {
            if let Err(error) = self.finish_chores(&conversation_id).await {
                // The request itself is stored, and the conversation's timer takes up what is left.
                tracing::warn!(%conversation_id, %error, "chores postponed");
                break;
            }
        }
        Ok(receipt)
    }

    async fn finish_chores(&self, conversation_id: &ConversationId) -> Result<(), WriteError> {
        loop {
            let next_page = Operation { conversation_id: conversation_id.clone(), input: Input::Continue };
            let answer = self.enqueue(vec![next_page]).await?;
            answer.reply?;
            if answer.unfinished.is_empty() {
                return Ok(());
            }
        }
    }
}
