//! The only path that changes a conversation: a bounded queue, one commit for whatever is waiting, and replies and
//! wake-ups after that commit. Batches grow with load, so no timer is needed.

mod admit;
mod batch;
mod cache;
#[cfg(test)]
mod tests;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot, watch};

use crate::config::{Settings, Vault};
use crate::domain::conversation::Reach;
use crate::domain::event::{Event, Ignored};
use crate::domain::job::{Job, Report};
use crate::hosts::Delivery;
use crate::store::{self, Store};

/// Requests waiting for the writer. Beyond it callers get a 503.
const QUEUE_REQUESTS_MAX: usize = 4096;
/// A batch takes no further request once it holds this many operations, which bounds memory and the others' wait.
const BATCH_OPERATIONS_MAX: usize = 8000;
/// Likewise for body bytes, which also bounds what one commit adds to SQLite's log.
const BATCH_BYTES_MAX: usize = 8 << 20;
const CONFLICT_RETRIES_MAX: u32 = 5;
/// A database that is silent for this long is treated as gone.
const BATCH_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub enum Operation {
    Event(Event),
    Host(Delivery),
    Delete(String),
    Sweep { conversation_id: String, discard: bool },
    Retire(String),
    Report(Report),
    Retry(Job),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the write queue is full")]
    Busy,
    #[error("this token may not write to the conversation {0:?}, which is outside its projects")]
    Forbidden(String),
    #[error(transparent)]
    Store(#[from] store::Error),
}

/// For each operation, whether it was ignored.
pub type Reply = Result<Vec<Ignored>, Refusal>;

/// Who sent a request, and when.
#[derive(Clone)]
pub struct Caller {
    pub reach: Arc<Reach>,
    pub received_ms: i64,
    /// `None` for the service's own work.
    pub request_id: Option<Arc<str>>,
}

struct Request {
    operations: Vec<Operation>,
    caller: Caller,
    /// The body's share of the bytes in flight, held until its operations are dropped even if the caller hangs up.
    held: Option<OwnedSemaphorePermit>,
    reply: oneshot::Sender<Reply>,
}

#[derive(Clone)]
pub struct Writer {
    queue: mpsc::Sender<Request>,
    /// Changes after each commit that changed a row.
    pub rows_changed: watch::Receiver<()>,
    /// Changes after each commit that left a job to run.
    pub jobs_changed: watch::Receiver<()>,
}

struct Worker {
    store: Arc<Store>,
    settings: Arc<Settings>,
    vault: Arc<Vault>,
    cache: cache::Cache,
    rows_changed: watch::Sender<()>,
    jobs_changed: watch::Sender<()>,
}

impl Operation {
    fn conversation_id(&self) -> &str {
        match self {
            Self::Event(Event { conversation_id, .. })
            | Self::Host(Delivery { conversation_id, .. })
            | Self::Delete(conversation_id)
            | Self::Sweep { conversation_id, .. }
            | Self::Retire(conversation_id)
            | Self::Report(Report { job: Job { conversation_id, .. }, .. })
            | Self::Retry(Job { conversation_id, .. }) => conversation_id,
        }
    }
}

impl Writer {
    /// The writer runs until every handle is dropped.
    pub fn start(store: Arc<Store>, settings: Arc<Settings>, vault: Arc<Vault>) -> Self {
        let (queue, requests) = mpsc::channel(QUEUE_REQUESTS_MAX);
        let worker = Worker {
            store,
            settings,
            vault,
            cache: cache::Cache::default(),
            rows_changed: watch::Sender::new(()),
            jobs_changed: watch::Sender::new(()),
        };
        let writer = Self {
            queue,
            rows_changed: worker.rows_changed.subscribe(),
            jobs_changed: worker.jobs_changed.subscribe(),
        };
        tokio::spawn(worker.run(requests));
        writer
    }

    /// Stores a caller's operations, all or none. Refuses at once when the queue is full.
    pub async fn submit(
        &self,
        operations: Vec<Operation>,
        caller: Caller,
        held: Option<OwnedSemaphorePermit>,
    ) -> Reply {
        let (reply, replied) = oneshot::channel();
        self.queue.try_send(Request { operations, caller, held, reply }).map_err(|_| Refusal::Busy)?;
        replied.await.unwrap_or(Err(Refusal::Busy))
    }

    /// Stores the service's own operations, waiting for room in the queue.
    pub async fn run(&self, operations: Vec<Operation>, now_ms: i64) -> Reply {
        let (reply, replied) = oneshot::channel();
        let caller = Caller { reach: Reach::All.into(), received_ms: now_ms, request_id: None };
        let request = Request { operations, caller, held: None, reply };
        self.queue.send(request).await.map_err(|_| Refusal::Busy)?;
        replied.await.unwrap_or(Err(Refusal::Busy))
    }

    pub fn queue_depth(&self) -> usize {
        self.queue.max_capacity() - self.queue.capacity()
    }
}

impl Worker {
    async fn run(mut self, mut queue: mpsc::Receiver<Request>) {
        while let Some(first) = queue.recv().await {
            let (mut batch, mut operations, mut bytes) = (Vec::new(), 0, 0);
            let mut next = Some(first);
            while let Some(request) = next {
                operations += request.operations.len();
                bytes += request.held.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
                batch.push(request);
                next = (operations < BATCH_OPERATIONS_MAX && bytes < BATCH_BYTES_MAX)
                    .then(|| queue.try_recv().ok())
                    .flatten();
            }
            let replies = self.write(&batch).await;
            for (request, reply) in batch.into_iter().zip(replies) {
                // A caller that hung up has no use for its reply.
                let _ = request.reply.send(reply);
            }
        }
    }

    async fn write(&mut self, batch: &[Request]) -> Vec<Reply> {
        match self.commit(batch).await {
            Ok(replies) => replies,
            // The fault may be one request's, and must not fail the others. Nothing was stored, so each can try alone.
            Err(store::Error::Other(_) | store::Error::Full(_)) if batch.len() > 1 => {
                let mut replies = Vec::new();
                for request in batch.chunks(1) {
                    replies.extend(Box::pin(self.write(request)).await);
                }
                replies
            }
            Err(error) => {
                tracing::error!(error = error.to_string(), requests = batch.len(), "write failed");
                vec![Err(error.into()); batch.len()]
            }
        }
    }

    async fn commit(&mut self, batch: &[Request]) -> store::Result<Vec<Reply>> {
        let began = Instant::now();
        let mut conflicts = 0;
        let done = loop {
            let attempt = AssertUnwindSafe(batch::commit(self, batch)).catch_unwind();
            match tokio::time::timeout(BATCH_PATIENCE, attempt).await {
                Ok(Ok(Err(store::Error::Conflict(_)))) if conflicts < CONFLICT_RETRIES_MAX => conflicts += 1,
                Ok(Ok(result)) => break result?,
                Ok(Err(_)) => return Err(store::Error::Other("the writer panicked".into())),
                Err(_) => return Err(store::Error::Unavailable("it does not answer".into())),
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(0..10 << conflicts))).await;
        };
        metrics::histogram!("turnline_commit_seconds").record(began.elapsed());
        for (changed, signal) in [(done.rows_changed, &self.rows_changed), (done.jobs_changed, &self.jobs_changed)] {
            signal.send_if_modified(|()| changed);
        }
        Ok(done.replies)
    }
}
