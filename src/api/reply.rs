//! Problems and large JSON as HTTP replies.

use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use super::budget::Allowance;
use super::state::Api;
use super::tokens::Grant;
use crate::service::ingest::work_on;
use crate::wire::output::write_json;
use crate::wire::problem::{self, Problem};

/// A reply this small is never held up for room. A usual list is one.
const FREE_BYTES: usize = 128 << 10;
/// How long a large reply waits for room before it is refused.
const ROOM_PATIENCE: Duration = Duration::from_secs(5);

pub type Result<T, E = Problem> = std::result::Result<T, E>;

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, Json(&self)).into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(problem::CONTENT_TYPE));
        if status == StatusCode::SERVICE_UNAVAILABLE {
            headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // The guard logs it.
        response.extensions_mut().insert(self);
        response
    }
}

/// Room for one reply among those in flight. Take it before reading what will be in the reply.
pub struct ReplyRoom {
    bytes: usize,
    allowance: Allowance,
}

/// A reply's body, which keeps its room until the last byte has been sent.
struct HeldBody {
    bytes: Vec<u8>,
    _allowance: Allowance,
}

impl AsRef<[u8]> for HeldBody {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Api {
    pub async fn reply_room(&self, grant: &Grant, bytes: usize) -> Result<ReplyRoom> {
        if bytes <= FREE_BYTES {
            return Ok(ReplyRoom { bytes, allowance: Allowance::default() });
        }
        match tokio::time::timeout(ROOM_PATIENCE, self.reply_bytes.take(&grant.bearer, bytes)).await {
            Ok(allowance) => Ok(ReplyRoom { bytes, allowance }),
            Err(_) => Err(Problem::busy("too many large replies are in flight; try again, or ask for a smaller limit")),
        }
    }
}

impl ReplyRoom {
    pub fn json<T: Serialize>(self, make: impl FnOnce() -> T) -> Response {
        self.write_json(|body| write_json(body, &make()))
    }

    pub fn write_json(self, write: impl FnOnce(&mut Vec<u8>)) -> Response {
        let mut bytes = Vec::with_capacity(self.bytes);
        work_on(self.bytes, || write(&mut bytes));
        let body = Bytes::from_owner(HeldBody { bytes, _allowance: self.allowance });
        ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
    }
}
