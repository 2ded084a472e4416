//! What must be written before the service takes its first request.

use std::time::Duration;

use super::handle::Writer;
use super::request::WriteError;
use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::domain::fold::Input;
use crate::store::{Error, Store};

/// Conversations in one transaction.
const STEP: usize = 200;
/// A long upgrade says how far it has come after this many conversations.
const REPORT_EVERY: usize = 20_000;
/// A replica that is paused or cut off keeps its conversations locked, until PostgreSQL frees them after 30 s.
const LOCK_PATIENCE: Duration = Duration::from_secs(40);
const RETRY_PAUSE: Duration = Duration::from_millis(200);

/// Rewrites the conversations of an earlier format. If it is stopped, the next start goes on from there.
pub async fn upgrade(writer: &Writer, store: &Store) -> Result<(), WriteError> {
    let mut after = ConversationId::default();
    let mut count = 0;
    loop {
        let ids = store.outdated_conversations(&after, STEP).await?;
        let Some(last) = ids.last() else { break };
        after.clone_from(last);
        if count % REPORT_EVERY == 0 {
            tracing::info!(done = count, "upgrading conversations");
        }
        run_patiently(writer, &ids, &Input::Continue).await?;
        count += ids.len();
    }
    if count > 0 {
        tracing::info!(conversations = count, "upgrade finished");
    }
    Ok(())
}

/// Applies what a crash left of large requests. Then it looks at every conversation that has a timer, since the
/// settings may have changed and running leases may be lost.
pub async fn recover(writer: &Writer, store: &Store, discards_leases: bool, now: Instant) -> Result<(), WriteError> {
    if let Err(error) = writer.finish_large_requests().await {
        // On a full disk the service must still start, so that people can read and delete.
        tracing::warn!(%error, "large requests will be finished later");
    }
    let input = if discards_leases { Input::Restart } else { Input::Sweep { up_since: now } };
    let mut after = ConversationId::default();
    loop {
        let ids = store.timed_conversations(&after, STEP).await?;
        let Some(last) = ids.last() else { return Ok(()) };
        after.clone_from(last);
        run_patiently(writer, &ids, &input).await?;
    }
}

async fn run_patiently(writer: &Writer, ids: &[ConversationId], input: &Input) -> Result<(), WriteError> {
    let began = std::time::Instant::now();
    loop {
        match writer.run_each(ids, |_| input.clone()).await {
            Ok(_) => return Ok(()),
            Err(WriteError::Store(error @ Error::Unavailable(_))) if began.elapsed() < LOCK_PATIENCE => {
                tracing::warn!(%error, "the start is waiting for the database");
                tokio::time::sleep(RETRY_PAUSE).await;
            }
            Err(error) => return Err(error),
        }
    }
}
