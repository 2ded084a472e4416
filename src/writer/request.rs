//! What is asked of the writer, and what it answers.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::domain::event::Event;
use crate::domain::fold::Input;
use crate::domain::owner::Reach;
use crate::domain::verdict::{Refusal, Verdict};
use crate::store::{self, SliceKey};

#[derive(Debug)]
pub struct Operation {
    pub conversation_id: ConversationId,
    pub input: Input,
}

impl From<Event> for Operation {
    fn from(event: Event) -> Self {
        Self { conversation_id: event.conversation_id.clone(), input: Input::Event(Box::new(event)) }
    }
}

/// The events of a request that has nothing else.
pub(super) fn events_of(operations: &[Operation]) -> Option<Vec<&Event>> {
    let mut events = Vec::with_capacity(operations.len());
    for operation in operations {
        let Input::Event(event) = &operation.input else { return None };
        events.push(event.as_ref());
    }
    Some(events)
}

/// Who sent a request, and when.
#[derive(Clone)]
pub struct Caller {
    pub reach: Arc<Reach>,
    pub received_at: Instant,
    /// `None` for the service's own work.
    pub request_id: Option<Arc<str>>,
}

/// The request is stored. A read that begins now sees it, unless the database failed between two of its slices.
#[derive(Debug)]
pub struct Receipt {
    /// One for each operation, in their order.
    pub verdicts: Vec<Verdict>,
}

/// Why a request was not stored.
#[derive(Clone, Debug, thiserror::Error)]
pub enum WriteError {
    #[error("the write queue is full")]
    Busy,
    /// `index` is that of the operation which is to blame.
    #[error("{refusal}")]
    Refused { index: usize, refusal: Refusal },
    #[error(transparent)]
    Store(#[from] store::Error),
}

pub(super) type Reply = Result<Receipt, WriteError>;

pub(super) struct Request {
    pub operations: Vec<Operation>,
    pub caller: Caller,
    /// The body's share of the bytes in flight. It is held until the operations are dropped, even if the caller hangs up.
    pub body_permit: Option<OwnedSemaphorePermit>,
    /// The stored slice of a large request that these operations are.
    pub slice: Option<SliceKey>,
    pub reply: oneshot::Sender<Answer>,
}

/// A reply, and the conversations whose chores must be finished before the caller gets it.
pub(super) struct Answer {
    pub reply: Reply,
    pub unfinished: Vec<ConversationId>,
}

/// Requests that are stored by one commit.
pub(super) struct Batch {
    pub requests: Vec<Request>,
    /// How often it has lost a race with another replica.
    pub conflicts: u32,
}

impl Request {
    pub fn answer(self, answer: Answer) {
        // A caller that hung up has no use for its answer.
        let _ = self.reply.send(answer);
    }
}

impl Answer {
    pub fn error(error: WriteError) -> Self {
        Self { reply: Err(error), unfinished: Vec::new() }
    }
}

impl Batch {
    pub fn new(requests: Vec<Request>) -> Self {
        Self { requests, conflicts: 0 }
    }

    pub fn slices(&self) -> Vec<SliceKey> {
        self.requests.iter().filter_map(|request| request.slice.clone()).collect()
    }
}
