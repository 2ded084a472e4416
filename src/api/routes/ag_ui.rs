//! AG-UI runs, whole or still streaming.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody};
use axum::http::HeaderMap;
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use super::events::NOTHING_STORED;
use super::hooks::envelope;
use crate::api::body::{self, BODY_BYTES_MAX, Room};
use crate::api::params::{Dated, Owners, Query};
use crate::api::problem::{FieldError, Problem, Result};
use crate::api::{Api, State};
use crate::config::period_ms;
use crate::domain::event::Owner;
use crate::domain::input::fields::Reading;
use crate::domain::input::json::{self, Fault, ITEMS_MAX};
use crate::hosts::ag_ui::{Assembler, SplitFault, Splitter};
use crate::hosts::{Delivery, Payload};
use crate::jobs::now_ms;
use crate::writer::{Caller, Operation};

/// Deltas alone renew the lease this often at most, so a fast model does not cost a commit per token.
const RENEWAL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Serialize, ToSchema)]
pub struct Taken {
    /// How many AG-UI events were read.
    #[schema(example = 12)]
    events: usize,
}

struct Intake {
    api: Arc<Api>,
    caller: Caller,
    owner: Owner,
    splitter: Splitter,
    assembler: Assembler,
    room: Room,
    count: usize,
    is_chunked: bool,
}

/// Take AG-UI events
///
/// Takes a JSON array, NDJSON or server-sent events, opening with `RUN_STARTED`. A chunked body is committed as it
/// arrives, and what was committed stays if it breaks off. The size limit then applies to each event, there is no
/// limit on their count, and it may be silent for `running_ttl_seconds`.
#[utoipa::path(
    post, path = "/v1/ag-ui", tag = "Hosts", params(Owners, Dated),
    responses((status = 200, description = "Stored.", body = Taken))
)]
pub async fn post_ag_ui(
    api: State,
    Extension(caller): Extension<Caller>,
    query: Query,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Taken>> {
    let (owner, at_ms) = envelope(&caller, &query, &headers)?;
    let assembler = Assembler::new(&api.services.settings.ag_ui.write_tools, at_ms);
    let (splitter, is_chunked) = (Splitter::new(BODY_BYTES_MAX), body.size_hint().exact().is_none());
    let intake = Intake { api: api.0, caller, owner, splitter, assembler, room: Room::default(), count: 0, is_chunked };
    // A task of its own, so that it stores what it has even when the caller hangs up.
    let events = tokio::spawn(intake.run(body)).await.map_err(|error| Problem::internal(error.to_string()))??;
    Ok(Json(Taken { events }))
}

impl Intake {
    async fn run(mut self, body: Body) -> Result<usize> {
        let read = if self.is_chunked { self.follow(body).await } else { self.read_whole(body).await };
        let read = read.and_then(|()| self.feed(None));
        if read.is_ok() || self.is_chunked {
            self.assembler.close(true, Reading { secrets: &self.api.services.vault.current(), now_ms: now_ms() });
            self.commit().await?;
        }
        read?;
        if !self.assembler.has_begun() {
            return Err(self.invalid("type".into(), "the body must open with RUN_STARTED, and holds no event".into()));
        }
        Ok(self.count)
    }

    async fn read_whole(&mut self, body: Body) -> Result<()> {
        let bytes;
        (bytes, self.room) = body::read(&self.api, body).await?;
        // In pieces, so that the count is checked before a great many tiny events are split off.
        body::work_on(bytes.len(), || {
            json::decode(&bytes)?.as_bytes().chunks(1 << 16).try_for_each(|piece| self.feed(Some(piece)))
        })
    }

    async fn follow(&mut self, mut body: Body) -> Result<()> {
        let api = self.api.clone();
        let silence_ms = period_ms(api.services.settings.timing.running_ttl_seconds).unwrap_or(i64::MAX);
        let mut committed = Instant::now();
        loop {
            // Until the first event, this is no more than a slow body.
            let patience = if self.count == 0 { api.idle_timeout() } else { Duration::from_millis(silence_ms as u64) };
            let chunk = api.stopping.run_until_cancelled(body::next_chunk(&mut body, patience)).await;
            let Some(chunk) =
                chunk.ok_or_else(|| Problem::busy("the service is stopping; what arrived is stored"))??
            else {
                return Ok(());
            };
            self.caller.received_ms = now_ms();
            self.feed(Some(&chunk))?;
            self.room.resize(&api, self.splitter.held_bytes() + self.assembler.held_bytes())?;
            if committed.elapsed() >= RENEWAL_INTERVAL {
                self.assembler.note_life();
            }
            if self.commit().await? {
                committed = Instant::now();
            }
        }
    }

    /// `None` is the end of the body.
    fn feed(&mut self, bytes: Option<&[u8]>) -> Result<()> {
        let mut events = Vec::new();
        let split = match bytes {
            Some(bytes) => self.splitter.feed(bytes, &mut events),
            None => self.splitter.finish(&mut events),
        };
        let reading = Reading { secrets: &self.api.services.vault.current(), now_ms: self.caller.received_ms };
        for event in &events {
            if self.count == ITEMS_MAX && !self.is_chunked {
                return Err(Fault::TooMany.into());
            }
            for value in json::values(&json::decode(event)?)? {
                self.assembler.push(value, reading).map_err(|(field, message)| self.invalid(field, message))?;
            }
            self.count += 1;
        }
        split.map_err(|fault| match fault {
            SplitFault::TooLarge => body::too_large("an event"),
            SplitFault::Malformed(why) => Fault::Malformed(format!("event {}: {why}", self.count)).into(),
        })
    }

    /// Returns whether there was anything to commit.
    async fn commit(&mut self) -> Result<bool> {
        let deliver = |(conversation_id, steps)| {
            Operation::Host(Delivery { conversation_id, owner: self.owner.clone(), payload: Payload::AgUi(steps) })
        };
        let operations: Vec<_> = self.assembler.drain().into_iter().map(deliver).collect();
        if operations.is_empty() {
            return Ok(false);
        }
        self.api.services.writer.submit(operations, self.caller.clone(), self.room.0.take()).await?;
        Ok(true)
    }

    fn invalid(&self, field: String, message: String) -> Problem {
        let kept = if self.is_chunked && self.count > 0 { "the events before it are stored" } else { NOTHING_STORED };
        Problem::invalid(vec![FieldError { index: self.count, field, message }], kept)
    }
}
