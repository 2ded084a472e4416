//! Request bodies, unpacked and read within the bounds on size, time and bytes held at once.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_ENCODING;
use axum::http::{HeaderMap, Response, StatusCode};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout};
use tower::{ServiceExt, service_fn};
use tower_http::decompression::{DecompressionBody, RequestDecompression};

use super::permit::granted;
use crate::api::budget::Allowance;
use crate::api::state::{Api, BODY_BYTES_MAX};
use crate::api::tokens::Bearer;
use crate::service::ingest::{Received, work_on};
use crate::wire::input::fields::{FieldFault, Fields, Reading};
use crate::wire::input::{json, lenient};
use crate::wire::problem::Problem;

/// A body this small is never turned away for room, so large uploads cannot starve hooks.
const FREE_BYTES: usize = 16 << 10;
/// A whole body may take this many idle timeouts, so that a trickle cannot hold its room for ever.
const WHOLE_BODY_TIMEOUTS: u32 = 10;

/// A body that has yet to be read.
pub struct Arriving {
    /// The sender did not say how long it is.
    pub is_chunked: bool,
    body: Body,
    is_packed: bool,
    api: Arc<Api>,
    bearer: Bearer,
    allowance: Allowance,
}

/// A whole body.
pub struct Upload {
    pub received: Received,
    /// The caller's share of the bytes in flight, which is held until the handler returns.
    _allowance: Allowance,
}

/// A body of one JSON object, read leniently. Its strings have yet to pass [`Reading::text`].
pub struct JsonBody<T> {
    pub value: T,
    /// For the reply. They name the fields that were not understood.
    pub warnings: Vec<String>,
}

impl FromRequest<Arc<Api>> for Arriving {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self, Problem> {
        let (parts, mut body) = request.into_parts();
        let bearer = granted(&parts)?.bearer.clone();
        let length = body.size_hint().exact();
        if length > Some(BODY_BYTES_MAX as u64) {
            return Err(too_large("a body"));
        }
        let is_packed = is_gzip(&parts.headers)?;
        if is_packed {
            body = unpack(body).await;
        }
        let allowance = Allowance::default();
        Ok(Self { is_chunked: length.is_none(), body, is_packed, api: api.clone(), bearer, allowance })
    }
}

impl Arriving {
    /// The next piece, or `None` at the end.
    pub async fn next_chunk(&mut self, patience: Duration) -> Result<Option<Bytes>, Problem> {
        // Unpacking can give many pieces without ever waiting for the socket.
        tokio::task::coop::consume_budget().await;
        match timeout(patience, self.body.frame()).await.map_err(|_| timed_out())? {
            None => Ok(None),
            Some(Ok(frame)) => Ok(Some(frame.into_data().unwrap_or_default())),
            Some(Err(_)) if self.is_packed => Err(malformed("the body broke off, or is not valid gzip")),
            Some(Err(_)) => Err(malformed("the body broke off")),
        }
    }

    /// Accounts for this many bytes being held. Room is taken as bytes arrive, so a stalled upload holds little.
    pub fn hold(&mut self, bytes: usize) -> Result<(), Problem> {
        let held = self.allowance.amount();
        if bytes <= FREE_BYTES {
            self.allowance = Allowance::default();
        } else if bytes > held {
            let more = self.api.body_bytes.try_take(&self.bearer, bytes - held);
            self.allowance.add(more.ok_or_else(|| Problem::busy("too many large bodies are in flight; try again"))?);
        }
        Ok(())
    }

    /// Passes the room that is held on to the writer.
    pub fn hand_over(&mut self) -> Option<OwnedSemaphorePermit> {
        std::mem::take(&mut self.allowance).hand_over()
    }

    pub async fn read_whole(&mut self) -> Result<Vec<u8>, Problem> {
        let idle_timeout = self.api.idle_timeout();
        let deadline = Instant::now() + idle_timeout * WHOLE_BODY_TIMEOUTS;
        let mut bytes = Vec::new();
        while !self.body.is_end_stream() {
            let left = deadline.checked_duration_since(Instant::now()).ok_or_else(timed_out)?;
            let Some(chunk) = self.next_chunk(left.min(idle_timeout)).await? else { break };
            if bytes.len() + chunk.len() > BODY_BYTES_MAX {
                return Err(too_large("a body"));
            }
            self.hold(bytes.len() + chunk.len())?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }
}

impl FromRequest<Arc<Api>> for Upload {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self, Problem> {
        let mut arriving = Arriving::from_request(request, api).await?;
        let bytes = arriving.read_whole().await?;
        let permit = arriving.allowance.hand_over();
        Ok(Self { received: Received { bytes, permit }, _allowance: arriving.allowance })
    }
}

impl Upload {
    /// Reads a body of one JSON object, and refuses it with every fault that `read` records.
    pub fn read_object<T>(
        &self,
        api: &Api,
        read: impl FnOnce(&mut Fields) -> Option<T>,
    ) -> Result<JsonBody<T>, Problem> {
        let bytes = &self.received.bytes;
        let reading = Reading { secrets: &api.services.vault.current(), now: api.services.clock.now() };
        work_on(bytes.len(), || {
            let text = json::decode(bytes)?;
            let not_an_object = || Problem::invalid_body(vec![FieldFault::not_an_object()]);
            let mut fields = match json::values(&text)?[..] {
                [object] if !text.trim_start().starts_with('[') => Fields::of(object, reading),
                _ => None,
            }
            .ok_or_else(not_an_object)?;
            let value = read(&mut fields);
            let remarks = fields.finish();
            match value {
                Some(value) if remarks.errors.is_empty() => Ok(JsonBody { value, warnings: remarks.warnings }),
                _ => Err(Problem::invalid_body(remarks.errors)),
            }
        })
    }
}

impl<T: DeserializeOwned> FromRequest<Arc<Api>> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self, Problem> {
        Upload::from_request(request, api).await?.read_object(api, lenient::read)
    }
}

fn is_gzip(headers: &HeaderMap) -> Result<bool, Problem> {
    let Some(encoding) = headers.get(CONTENT_ENCODING) else { return Ok(false) };
    match encoding.as_bytes().to_ascii_lowercase().as_slice() {
        b"gzip" | b"x-gzip" => Ok(true),
        // Some clients put the character set here.
        b"" | b"identity" | b"utf-8" | b"utf8" => Ok(false),
        _ => Err(Problem::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "unsupported_encoding",
            "Content-Encoding must be gzip, or be left out",
        )),
    }
}

/// The library unpacks for an inner service. Here that service hands the body back, so other requests pay nothing.
async fn unpack(body: Body) -> Body {
    let hand_back = service_fn(|request: Request<DecompressionBody<Body>>| async {
        Ok::<_, Infallible>(Response::new(Body::new(request.into_body())))
    });
    let request = Request::builder().header(CONTENT_ENCODING, "gzip").body(body).expect("the header is valid");
    let Ok(response) = RequestDecompression::new(hand_back).oneshot(request).await;
    Body::new(response.into_body())
}

pub fn too_large(what: &str) -> Problem {
    let detail = format!("{what} may be at most {} MiB", BODY_BYTES_MAX >> 20);
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", detail)
}

fn timed_out() -> Problem {
    Problem::new(StatusCode::REQUEST_TIMEOUT, "body_timeout", "the body took too long to arrive")
}

fn malformed(detail: &str) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, "malformed_body", detail)
}
