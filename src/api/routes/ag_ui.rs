//! AG-UI runs, whole or still streaming.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;

use crate::api::extract::{Arriving, Envelope, Permit, need, too_large};
use crate::api::reply::Result;
use crate::api::state::{Api, BODY_BYTES_MAX, State};
use crate::base::time::{Instant, period_ms};
use crate::domain::fold::Input;
use crate::domain::owner::Owner;
use crate::hosts::ag_ui::{Assembler, Delivery, SplitFault, Splitter};
use crate::service::ingest::work_on;
use crate::wire::input::fields::{FieldFault, Reading};
use crate::wire::input::json::{self, Fault, ITEMS_MAX};
use crate::wire::page::{Dated, Owners};
use crate::wire::problem::{FieldError, NOTHING_STORED, Problem};
use crate::wire::results::Taken;
use crate::writer::{Caller, Operation};

/// Deltas alone renew the lease this often at most, so that a fast model does not cost a commit for each token.
const RENEWAL_INTERVAL_MS: i64 = 500;
/// A whole body is split in pieces of this size, so that one with too many steps is refused early.
const PIECE_BYTES: usize = 64 << 10;

/// Take AG-UI events
///
/// Takes a JSON array, NDJSON or server-sent events, opening with `RUN_STARTED`. A whole body may hold 10,000 steps,
/// such as messages, calls and results, in any number of deltas.
///
/// A chunked body is committed as it arrives, and what was committed stays if it breaks off. The size limit then
/// applies to each event, there is no limit on their count, and it may be silent for `running_ttl_seconds`.
#[utoipa::path(
    post, path = "/v1/ag-ui", tag = "Hosts", params(Owners, Dated),
    request_body(content = Vec<Object>, description = "AG-UI events.", example = json!([
        {"type": "RUN_STARTED", "threadId": "thread-1", "runId": "run-1",
         "input": {"messages": [{"id": "m1", "role": "user", "content": "Fix the export"}]}},
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": "m2", "delta": "I added the missing VAT line to the export."},
        {"type": "RUN_FINISHED", "threadId": "thread-1", "runId": "run-1"},
    ])),
    responses((status = 200, description = "Stored.", body = Taken))
)]
pub async fn post_ag_ui(
    permit: Permit<need::Ingest>,
    api: State,
    envelope: Envelope,
    body: Arriving,
) -> Result<Json<Taken>> {
    let intake = Intake {
        splitter: Splitter::new(BODY_BYTES_MAX),
        assembler: Assembler::new(&api.services.settings.ag_ui.write_tools, envelope.at),
        event_count: 0,
        committed_at: permit.caller.received_at,
        caller: permit.caller,
        owner: envelope.owner,
        api: api.0,
        body,
    };
    // It is a task of its own, so that it stores what it has even when the caller hangs up.
    let events = tokio::spawn(intake.run()).await.map_err(|error| Problem::internal(error.to_string()))??;
    Ok(Json(Taken { events }))
}

struct Intake {
    api: Arc<Api>,
    caller: Caller,
    owner: Owner,
    body: Arriving,
    splitter: Splitter,
    assembler: Assembler,
    event_count: usize,
    committed_at: Instant,
}

impl Intake {
    async fn run(mut self) -> Result<usize> {
        let read = if self.body.is_chunked { self.follow().await } else { self.read_whole().await };
        let read = read.and_then(|()| self.take_last_events());
        if read.is_ok() || self.body.is_chunked {
            let secrets = self.api.services.vault.current();
            self.assembler.finish(Reading { secrets: &secrets, now: self.caller.received_at });
            self.commit().await?;
        }
        read?;
        if self.event_count == 0 {
            let message = "the body must open with RUN_STARTED, and holds no event".into();
            return Err(self.invalid(FieldFault { field: "type".into(), message }));
        }
        Ok(self.event_count)
    }

    async fn read_whole(&mut self) -> Result<()> {
        let bytes = self.body.read_whole().await?;
        work_on(bytes.len(), || {
            for piece in json::decode(&bytes)?.as_bytes().chunks(PIECE_BYTES) {
                self.take_bytes(piece)?;
                if self.event_count > ITEMS_MAX && self.assembler.step_count() > ITEMS_MAX {
                    return Err(too_many_steps());
                }
            }
            Ok(())
        })
    }

    async fn follow(&mut self) -> Result<()> {
        let api = self.api.clone();
        let silence_ms = period_ms(api.services.settings.timing.running_ttl_seconds).unwrap_or(i64::MAX);
        loop {
            // Until the first event, this is no more than a slow body.
            let has_begun = self.event_count > 0;
            let patience = if has_begun { Duration::from_millis(silence_ms as u64) } else { api.idle_timeout() };
            let Some(arrived) = api.stopping.run_until_cancelled(self.body.next_chunk(patience)).await else {
                return Err(Problem::busy("the service is stopping; what arrived is stored"));
            };
            let Some(chunk) = arrived? else { return Ok(()) };

            let now = api.services.clock.now();
            self.caller.received_at = now;
            work_on(chunk.len() + self.splitter.held_bytes(), || self.take_bytes(&chunk))?;
            self.body.hold(self.splitter.held_bytes() + self.assembler.held_bytes())?;
            if now.ms_since(self.committed_at) >= RENEWAL_INTERVAL_MS {
                self.assembler.note_life(now);
            }
            self.commit().await?;
        }
    }

    fn take_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let mut events = Vec::new();
        let split = self.splitter.feed(bytes, &mut events);
        self.take_events(&events, split)
    }

    fn take_last_events(&mut self) -> Result<()> {
        let mut events = Vec::new();
        let split = self.splitter.finish(&mut events);
        self.take_events(&events, split)
    }

    /// The events before a fault in the framing are taken first, since a chunked body keeps them.
    fn take_events(&mut self, events: &[Vec<u8>], split: Result<(), SplitFault>) -> Result<()> {
        let reading = Reading { secrets: &self.api.services.vault.current(), now: self.caller.received_at };
        for event in events {
            for value in json::values(&json::decode(event)?)? {
                self.assembler.push(value, reading).map_err(|fault| self.invalid(fault))?;
            }
            self.event_count += 1;
        }
        split.map_err(|fault| match fault {
            SplitFault::TooLarge => too_large("an event"),
            SplitFault::Malformed(why) => Fault::Malformed(format!("event {}: {why}", self.event_count)).into(),
        })
    }

    async fn commit(&mut self) -> Result<()> {
        let mut operations = Vec::new();
        for thread in self.assembler.drain() {
            let conversation_id = thread.thread_id.clone();
            let input = Input::Host(Arc::new(Delivery { thread, owner: self.owner.clone() }));
            operations.push(Operation { conversation_id, input });
        }
        if !operations.is_empty() {
            self.api.services.ingest(operations, self.caller.clone(), self.body.hand_over()).await?;
            self.committed_at = self.caller.received_at;
        }
        Ok(())
    }

    fn invalid(&self, fault: FieldFault) -> Problem {
        let has_stored = self.body.is_chunked && self.event_count > 0;
        let kept = if has_stored { "the events before it are stored" } else { NOTHING_STORED };
        Problem::invalid(vec![FieldError::at(self.event_count, fault)], kept)
    }
}

fn too_many_steps() -> Problem {
    let detail = format!("a whole body may hold at most {ITEMS_MAX} messages, calls and results; send it chunked");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_many_events", detail)
}
