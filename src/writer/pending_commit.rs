//! The batch that is being committed. It runs by itself, so that its callers never wait for the next batch's fold.

use std::panic::AssertUnwindSafe;
use std::pin::Pin;

use futures_util::FutureExt;
use futures_util::future::{MaybeDone, maybe_done};
use tokio::sync::oneshot;

use super::after_commit::{AfterCommit, Signals};
use super::request::{Answer, Batch};
use crate::base::id::ConversationId;
use crate::store::{Error, Result, Transaction};

/// A batch that is ready to be stored, and what holds once it is.
pub struct Folded {
    pub transaction: Transaction,
    /// Its conversations, sorted.
    pub ids: Vec<ConversationId>,
    /// One for each request.
    pub answers: Vec<Answer>,
    pub after_commit: AfterCommit,
}

/// A batch of which nothing is known to be stored, and why.
pub struct Failure {
    pub batch: Batch,
    pub error: Error,
}

pub struct PendingCommit {
    /// Its conversations, sorted.
    ids: Vec<ConversationId>,
    end: MaybeDone<oneshot::Receiver<Option<Failure>>>,
}

impl PendingCommit {
    pub const NONE: Self = Self { ids: Vec::new(), end: MaybeDone::Gone };

    pub fn start(batch: Batch, folded: Folded, signals: Signals) -> Self {
        let Folded { transaction, ids, answers, after_commit } = folded;
        let (tell_the_writer, end) = oneshot::channel();
        let mut commit = Box::pin(maybe_done(without_panic(transaction.commit())));
        // This sends the first statement from this thread, without waiting for another to wake.
        (&mut commit).now_or_never();
        tokio::spawn(async move {
            (&mut commit).await;
            // A writer that has stopped has no use for either message.
            if let Some(Err(error)) = commit.as_mut().take_output() {
                let _ = tell_the_writer.send(Some(Failure { batch, error }));
                return;
            }
            // The writer hears first, so that the next batch is written while this one's callers are answered.
            let _ = tell_the_writer.send(None);
            after_commit.tell(&signals);
            for (request, answer) in batch.requests.into_iter().zip(answers) {
                request.answer(answer);
            }
        });
        Self { ids, end: maybe_done(end) }
    }

    /// Lets the commit reach the disk first, so that the next fold takes place while it waits there. The system often
    /// puts the database's thread on the writer's own core, where it would otherwise start only after that fold.
    pub fn give_way(&self) {
        if !self.ids.is_empty() {
            std::thread::yield_now();
        }
    }

    /// Waits until the database shows these conversations as this batch left them.
    pub async fn wait_for(&mut self, mut ids: impl Iterator<Item = &ConversationId>) {
        if ids.any(|id| self.ids.binary_search(id).is_ok()) {
            (&mut self.end).await;
        }
    }

    /// Waits for the commit to end. It is safe to cancel.
    pub async fn finish(&mut self) -> Option<Failure> {
        if matches!(self.end, MaybeDone::Gone) {
            return None;
        }
        (&mut self.end).await;
        self.ids.clear();
        Pin::new(&mut self.end).take_output()?.ok()?
    }
}

/// Turns a panic into an error, so that the writer outlives it. The store's deadlines do the same for silence.
pub async fn without_panic<T>(step: impl Future<Output = Result<T>>) -> Result<T> {
    let result = AssertUnwindSafe(step).catch_unwind().await;
    result.unwrap_or_else(|_| Err(Error::Other("the writer panicked".into())))
}
