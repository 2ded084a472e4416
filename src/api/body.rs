//! Reads request bodies within the bounds on size, time and bytes held at once.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::OwnedSemaphorePermit;

use super::Api;
use super::problem::{Problem, Result};

pub const BODY_BYTES_MAX: usize = 32 << 20;
/// A body this small is never turned away for room, so large uploads cannot starve hooks.
const FREE_BYTES: usize = 16 << 10;
/// Working through this much takes a few milliseconds.
const HEAVY_BYTES: usize = 128 << 10;
/// A whole body may take this many idle timeouts, so that a trickle cannot hold its room for ever.
const WHOLE_BODY_TIMEOUTS: u32 = 10;

/// A request's share of the bytes in flight.
#[derive(Default)]
pub struct Room(pub Option<OwnedSemaphorePermit>);

impl Room {
    pub fn resize(&mut self, api: &Api, bytes: usize) -> Result<()> {
        let held = self.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        if bytes <= FREE_BYTES {
            self.0 = None;
        } else if bytes > held {
            let more = api.body_bytes.clone().try_acquire_many_owned(u32::try_from(bytes - held).unwrap_or(u32::MAX));
            let mut more = more.map_err(|_| Problem::busy("too many large bodies are in flight; try again"))?;
            self.0.take().into_iter().for_each(|held| more.merge(held));
            self.0 = Some(more);
        }
        Ok(())
    }
}

/// Does work on this many bytes. If that is long, other requests move to another thread meanwhile.
pub fn work_on<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if bytes > HEAVY_BYTES { tokio::task::block_in_place(work) } else { work() }
}

pub fn too_large(what: &str) -> Problem {
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", format!("{what} may be at most 32 MiB"))
}

fn timed_out() -> Problem {
    Problem::new(StatusCode::REQUEST_TIMEOUT, "body_timeout", "the body took too long to arrive")
}

/// The next piece of a body, or `None` at its end.
pub async fn next_chunk(body: &mut Body, patience: Duration) -> Result<Option<Bytes>> {
    let frame = tokio::time::timeout(patience, body.frame()).await.map_err(|_| timed_out())?;
    let frame =
        frame.transpose().map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "malformed_body", "the body broke off"))?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

pub async fn read(api: &Api, mut body: Body) -> Result<(Vec<u8>, Room)> {
    let (mut bytes, mut room) = (Vec::new(), Room::default());
    let began = std::time::Instant::now();
    let mut chunk = Bytes::new();
    loop {
        // With a Content-Length this is the whole size from the start, before anything is read.
        let expected =
            usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX).saturating_add(bytes.len() + chunk.len());
        if expected > BODY_BYTES_MAX {
            return Err(too_large("a body"));
        }
        room.resize(api, expected)?;
        bytes.reserve(expected - bytes.len());
        bytes.extend_from_slice(&chunk);
        if body.is_end_stream() {
            return Ok((bytes, room));
        }
        let left = (api.idle_timeout() * WHOLE_BODY_TIMEOUTS).checked_sub(began.elapsed()).ok_or_else(timed_out)?;
        match next_chunk(&mut body, left.min(api.idle_timeout())).await? {
            Some(next) => chunk = next,
            None => return Ok((bytes, room)),
        }
    }
}
