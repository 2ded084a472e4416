//! The only path that changes a conversation: a bounded queue, one commit for whatever is waiting, and replies and
//! wake-ups after that commit. Batches grow with load, so no timer is needed.

mod admit;
mod batch;
mod cache;
mod flight;
mod lane;
mod news;
mod pipeline;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot, watch};

use crate::config::{Settings, Vault};
use crate::domain::conversation::Reach;
use crate::domain::event::{Event, Ignored};
use crate::domain::job::{Job, Report};
use crate::hosts::Delivery;
use crate::store::{self, Store};

/// Requests waiting for the writer. Beyond it callers get a 503.
const QUEUE_REQUESTS_MAX: usize = 4096;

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
    /// The loop that comes with the handle runs until every handle is dropped.
    fn new(store: Arc<Store>, settings: Arc<Settings>, vault: Arc<Vault>) -> (Self, impl Future<Output = ()>) {
        let (queue, requests) = mpsc::channel(QUEUE_REQUESTS_MAX);
        let signals = news::Signals::default();
        let (rows_changed, jobs_changed) = (signals.rows_changed.subscribe(), signals.jobs_changed.subscribe());
        let folder = batch::Folder { store, settings, vault, cache: cache::Cache::default() };
        (Self { queue, rows_changed, jobs_changed }, pipeline::run(folder, signals, requests))
    }

    /// On a thread of its own, so that no statement waits for a turn among the requests, nor they for a large fold.
    pub fn start(store: Arc<Store>, settings: Arc<Settings>, vault: Arc<Vault>) -> std::io::Result<Self> {
        let ((writer, work), runtime) = (Self::new(store, settings, vault), tokio::runtime::Handle::current());
        std::thread::Builder::new().name("writer".into()).spawn(move || runtime.block_on(work))?;
        Ok(writer)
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
