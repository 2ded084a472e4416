//! Server-sent events. A client follows the hub while it keeps up and reads the database when it does not, so a slow
//! one holds nothing but its cursor and the piece being sent.

mod frames;
mod hub;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
pub use hub::Hub;
use hub::{Batch, Subscription};
use tokio::time::{Instant, sleep_until};

use super::guard::Expiry;
use super::params::{self, Language, Owners, Query};
use super::problem::{Problem, Result};
use super::{Api, State};
use crate::domain::conversation::Reach;
use crate::domain::event::Owner;
use crate::domain::locale::Locale;
use crate::domain::tally::Account;
use crate::store::{self, Change, Store};
use crate::writer::Caller;

const HEARTBEAT: Duration = Duration::from_secs(15);
const RECONNECT_MS: u32 = 2000;

/// Names a version of this database.
pub fn cursor(store: &Store, version: i64) -> String {
    format!("{}-{version}", store.epoch)
}

fn parse_cursor(text: &str) -> Option<(&str, i64)> {
    let (epoch, version) = text.split_once('-')?;
    Some((epoch, version.parse().ok()?))
}

struct Client {
    api: Arc<Api>,
    subscription: Subscription,
    reach: Arc<Reach>,
    owner: Owner,
    conversation_id: Option<String>,
    locale: &'static Locale,
    /// Every change up to this version has been dealt with.
    version: i64,
    /// The version at which it was last fully caught up. Parts of a row that changed since then are news to it.
    caught_up: i64,
    behind: bool,
    heartbeat: Instant,
}

/// Follow changes
///
/// Server-sent events, in commit order. Once the response headers are out no change is missed, though a client that is
/// behind gets only each row's newest state. A comment goes out every 15 s.
///
/// | event | data |
/// | --- | --- |
/// | `conversation.row` | the whole row, after any change |
/// | `conversation.turn_metadata` | `conversation_id`, `turn_id`, and an activity, facts or outcome payload |
/// | `conversation.deleted` | `{id}`; also when a row leaves the filter or the token's reach |
/// | `durations` | the `/v1/durations` reply for the `conversation_id` or `project_id` filter, when a clock starts or stops |
/// | `reset` | `{}`: the cursor is too old or from another database, so list again |
#[utoipa::path(
    get, path = "/v1/stream", tag = "Conversations",
    params(
        Owners,
        ("conversation_id" = Option<String>, Query, description = "Only this conversation."),
        ("cursor" = Option<String>, Query, description = "A list's `stream_cursor`. Changes since then come first."),
        ("Last-Event-ID" = Option<String>, Header, description = "The last `id` received. It beats `cursor`.", nullable = false),
        ("access_token" = Option<String>, Query, description = "A viewer token, for clients that cannot send headers. The stream closes at its `exp`."),
        Language,
    ),
    responses((status = 200, description = "The stream.", content_type = "text/event-stream"))
)]
pub async fn get_stream(
    api: State,
    Extension(caller): Extension<Caller>,
    expiry: Option<Extension<Expiry>>,
    query: Query,
    headers: HeaderMap,
) -> Result<Response> {
    let owner = Owner { project_id: query.id("project_id")?, user_id: query.id("user_id")? };
    let conversation_id = query.id("conversation_id")?;
    let last_id = headers.get("last-event-id").filter(|id| !id.is_empty());
    let asked = match last_id.map(|id| id.to_str().ok().and_then(parse_cursor)) {
        // A browser cannot mend its header, so an unreadable one counts as another database's.
        Some(last) => Some(last.unwrap_or_default()),
        None => query.one("cursor")?.map(|text| parse_cursor(text).ok_or_else(params::bad_cursor)).transpose()?,
    };
    let subscription =
        api.hub.subscribe().ok_or_else(|| Problem::busy("too many stream clients; see limits.stream_clients"))?;
    let store = &api.services.store;
    let (oldest, newest) = store.resumable().await?;
    let resumed = asked.filter(|(epoch, version)| *epoch == store.epoch && (oldest..=newest).contains(version));
    let version = resumed.map_or(newest, |(_, version)| version);
    let reset = if resumed == asked { "" } else { "event: reset\ndata: {}\n" };
    let greeting = Bytes::from(format!("retry: {RECONNECT_MS}\nid: {}\n{reset}\n", cursor(store, version)));

    let left_ms = expiry.map_or(u64::MAX, |expiry| (expiry.0.0 - caller.received_ms).max(0) as u64);
    let stopping = api.stopping.clone();
    let ends = async move { stopping.run_until_cancelled(tokio::time::sleep(Duration::from_millis(left_ms))).await };
    let (reach, locale, heartbeat) = (caller.reach, query.locale, Instant::now() + HEARTBEAT);
    let client = Client {
        api: api.0,
        subscription,
        reach,
        owner,
        conversation_id,
        locale,
        version,
        caught_up: version,
        behind: true,
        heartbeat,
    };
    // If the database fails the stream ends, and the client resumes from its last id.
    let pieces = stream::unfold(client, async |mut client| Some((client.next().await.ok()?, client)));
    let body = Body::from_stream(stream::iter([greeting]).chain(pieces).take_until(ends).map(Ok::<_, Infallible>));
    let buffering = header::HeaderName::from_static("x-accel-buffering");
    Ok((
        [
            (header::CONTENT_TYPE, "text/event-stream"),
            (header::CACHE_CONTROL, "no-cache, no-transform"),
            (buffering, "no"),
        ],
        body,
    )
        .into_response())
}

impl Client {
    async fn next(&mut self) -> store::Result<Bytes> {
        loop {
            let store = &self.api.services.store;
            let batch = if self.behind {
                let batch = Batch::read(store, self.version).await?;
                self.behind = !batch.complete;
                Some(Arc::new(batch))
            } else {
                tokio::select! {
                    batch = self.subscription.next() => batch.filter(|batch| batch.from <= self.version),
                    () = sleep_until(self.heartbeat) => {
                        self.heartbeat = Instant::now() + HEARTBEAT;
                        // The id keeps the cursor of a quiet filter from growing old.
                        return Ok(format!(": keep-alive\nid: {}\n\n", cursor(store, self.version)).into());
                    }
                }
            };
            match batch {
                None => self.behind = true,
                Some(batch) => match self.frames(&batch).await? {
                    frames if frames.is_empty() => {}
                    frames => return Ok(frames.into()),
                },
            }
        }
    }

    fn sees(&self, id: &str, owner: &Owner) -> bool {
        let fits = |wanted: &Option<String>, actual| wanted.is_none() || wanted == actual;
        let named = self.conversation_id.as_ref().is_none_or(|wanted| wanted == id);
        named
            && fits(&self.owner.project_id, &owner.project_id)
            && fits(&self.owner.user_id, &owner.user_id)
            && self.reach.covers(owner)
    }

    async fn frames(&mut self, batch: &Batch) -> store::Result<Vec<u8>> {
        let store = &self.api.services.store;
        let (mut bytes, mut clock_changed) = (Vec::new(), false);
        for entry in batch.entries.iter().filter(|entry| entry.version > self.version) {
            match &entry.change {
                Change::Row(row) if self.sees(&row.id, &row.owner) => {
                    clock_changed |= row.changed.clock > self.caught_up
                }
                Change::Departure(gone)
                    if self.sees(&gone.id, &gone.from)
                        && gone.to.as_ref().is_none_or(|to| !self.sees(&gone.id, to)) =>
                {
                    clock_changed = true;
                }
                _ => continue,
            }
            for frame in entry.frames(store, self.locale).iter().filter(|frame| frame.version > self.caught_up) {
                bytes.extend_from_slice(&frame.bytes);
            }
        }
        let account = self.conversation_id.clone().map(Account::Conversation).or(self
            .owner
            .project_id
            .clone()
            .map(Account::Project));
        if let Some(account) = account.filter(|_| clock_changed) {
            bytes.extend_from_slice(&batch.durations(store, account, &self.reach, self.locale).await?);
        }
        self.version = self.version.max(batch.to);
        if batch.complete {
            self.caught_up = self.caught_up.max(batch.to);
        }
        Ok(bytes)
    }
}
