//! The batch that is being committed. It runs by itself, so that its callers never wait for the next batch's fold.

use futures_util::FutureExt;
use futures_util::future::{MaybeDone, maybe_done};
use tokio::sync::oneshot;

use super::batch::Folded;
use super::news::Signals;
use super::pipeline::{Batch, guarded};
use crate::store::{Error, Transaction};

/// A batch of which nothing is known to be stored, and why.
pub type Failure = (Batch, Error);

pub struct Flight {
    /// Its conversations, sorted.
    ids: Vec<String>,
    commit: MaybeDone<oneshot::Receiver<Option<Failure>>>,
}

impl Flight {
    pub const NONE: Self = Self { ids: Vec::new(), commit: MaybeDone::Gone };

    pub fn start(transaction: Transaction, batch: Batch, folded: Folded, signals: Signals) -> Self {
        let Folded { began, ids, replies, news } = folded;
        let (ended, commit) = oneshot::channel();
        let mut committing = Box::pin(maybe_done(guarded(transaction.commit())));
        // Sends the first statement from this thread, without waiting for another to wake.
        (&mut committing).now_or_never();
        tokio::spawn(async move {
            (&mut committing).await;
            if let Some(Err(error)) = committing.as_mut().take_output() {
                return drop(ended.send(Some((batch, error))));
            }
            // First, so that the next batch is written while this one's callers are answered.
            drop(ended.send(None));
            metrics::histogram!("turnline_commit_seconds").record(began.elapsed());
            news.tell(&signals);
            batch.reply(replies);
        });
        Self { ids, commit: maybe_done(commit) }
    }

    /// Waits until the database shows these conversations as this batch left them.
    pub async fn wait_for(&mut self, mut ids: impl Iterator<Item = &str>) {
        if ids.any(|id| self.ids.binary_search_by(|own| own.as_str().cmp(id)).is_ok()) {
            (&mut self.commit).await;
        }
    }

    /// Waits for the commit to end. Safe to cancel.
    pub async fn land(&mut self) -> Option<Failure> {
        if matches!(self.commit, MaybeDone::Gone) {
            return None;
        }
        (&mut self.commit).await;
        self.ids.clear();
        std::pin::Pin::new(&mut self.commit).take_output()?.ok()?
    }
}
