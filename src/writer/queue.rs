//! The sending end of the writer's queue.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use super::request::{Answer, Caller, Operation, Receipt, Request, WriteError};
use crate::base::id::ConversationId;
use crate::base::time::Clock;
use crate::domain::fold::Input;
use crate::domain::owner::Reach;
use crate::store::SliceKey;

#[derive(Clone)]
pub(super) struct Queue {
    pub sender: mpsc::Sender<Request>,
    pub clock: Clock,
}

/// A request that is in the queue.
pub(super) type Ticket = oneshot::Receiver<Answer>;

impl Queue {
    /// Refuses at once when the queue is full.
    pub fn offer(
        &self,
        operations: Vec<Operation>,
        caller: Caller,
        body_permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Ticket, WriteError> {
        let (reply, ticket) = oneshot::channel();
        let request = Request { operations, caller, body_permit, slice: None, reply };
        self.sender.try_send(request).map_err(|_| WriteError::Busy)?;
        Ok(ticket)
    }

    /// Waits for room in the queue.
    pub async fn send(
        &self,
        operations: Vec<Operation>,
        caller: Caller,
        slice: Option<SliceKey>,
    ) -> Result<Ticket, WriteError> {
        let (reply, ticket) = oneshot::channel();
        let request = Request { operations, caller, body_permit: None, slice, reply };
        self.sender.send(request).await.map_err(|_| WriteError::Busy)?;
        Ok(ticket)
    }

    pub async fn send_as_the_service(&self, operations: Vec<Operation>) -> Result<Ticket, WriteError> {
        let caller = Caller { reach: Arc::new(Reach::All), received_at: self.clock.now(), request_id: None };
        self.send(operations, caller, None).await
    }

    /// Waits for a request's commit. Then it sees the request's chores through, one page for each commit, so that other
    /// writers get their turns in between.
    pub async fn finish(&self, ticket: Ticket) -> Result<Receipt, WriteError> {
        let answer = ticket.await.map_err(|_| WriteError::Busy)?;
        let receipt = answer.reply?;
        if let Err(error) = self.finish_chores(answer.unfinished).await {
            // The request itself is stored, and each conversation's timer takes up what is left.
            tracing::warn!(error = error.to_string(), "chores postponed");
        }
        Ok(receipt)
    }

    pub async fn finish_chores(&self, mut unfinished: Vec<ConversationId>) -> Result<(), WriteError> {
        while !unfinished.is_empty() {
            let next_page = |conversation_id| Operation { conversation_id, input: Input::Continue };
            let ticket = self.send_as_the_service(unfinished.into_iter().map(next_page).collect()).await?;
            let answer = ticket.await.map_err(|_| WriteError::Busy)?;
            answer.reply?;
            unfinished = answer.unfinished;
        }
        Ok(())
    }
}
