//! The stream of changes, as server-sent events.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};

use crate::api::extract::{Permit, Query, need};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::api::stream::{Cursor, Follower, View, frames};
use crate::domain::owner::Owner;
use crate::store::ChangeFilter;
use crate::wire::page::{self, Language, Reader};
use crate::wire::problem::Problem;
use crate::wire::stream::{CONTENT_TYPE, StreamQuery};

/// Follow changes
///
/// Server-sent events, in commit order. Once the response headers are out no change is missed, though a client that is
/// behind gets only each row's newest state. A comment goes out every 15 s.
///
/// | event | data |
/// | --- | --- |
/// | `conversation.row` | `Row`: the whole row, after any change |
/// | `conversation.turn_metadata` | `TurnMetadata`: the row's line, facts or outcome changed |
/// | `conversation.deleted` | `Deleted`; also when a row leaves the filter or the token's reach |
/// | `durations` | `Durations` for the `conversation_id` or `project_id` filter, when a clock starts or stops |
/// | `reset` | `{}`: changes were missed, so list again. The stream goes on |
/// | `unavailable` | `Problem`, in place of a 503 for a client that sends `Accept: text/event-stream`. The stream ends, and an `EventSource` tries again |
#[utoipa::path(
    get, path = "/v1/stream", tag = "Conversations",
    params(
        StreamQuery,
        ("Last-Event-ID" = Option<String>, Header, description = "The last `id` received. It beats `cursor`.", nullable = false),
        Reader, Language,
    ),
    responses((status = 200, description = "The stream.", content_type = "text/event-stream"))
)]
pub async fn get_stream(
    permit: Permit<need::Stream>,
    api: State,
    query: Query<StreamQuery>,
    headers: HeaderMap,
) -> Response {
    let mut response = match open(&api, &permit, query, &headers).await {
        Ok(body) => event_stream(body),
        // An EventSource gives up for good on any status but 200.
        Err(problem) if problem.status >= 500 && is_event_source(&headers) => {
            let mut response = event_stream(frames::unavailable(&problem).into());
            response.extensions_mut().insert(problem);
            response
        }
        Err(problem) => problem.into_response(),
    };
    // A client that was turned away would otherwise keep its socket.
    response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    response
}

async fn open(api: &Api, permit: &Permit<need::Stream>, query: Query<StreamQuery>, sent: &HeaderMap) -> Result<Body> {
    let resume_at = resume_point(query.cursor.as_deref(), sent)?;
    let place = api.stream_places.try_take(&permit.grant.bearer, 1).ok_or_else(|| {
        Problem::busy("too many streams are open, in all or with this token; see limits.stream_clients")
    })?;
    let StreamQuery { project_id, user_id, conversation_id, .. } = query.own;
    let filter =
        ChangeFilter { reach: permit.grant.reach.clone(), owner: Owner { project_id, user_id }, conversation_id };
    let view = View { filter, locale: query.locale, reader: query.reader };
    let mut follower = Follower::new(&api.hub, view, place);
    let greeting = follower.begin(resume_at, &query.warnings).await?;

    let left_ms = permit.grant.expires_at.map_or(i64::MAX, |at| at.ms_since(permit.caller.received_at));
    let expiry = tokio::time::sleep(Duration::from_millis(left_ms.max(0) as u64));
    let ends = api.stopping.child_token().run_until_cancelled_owned(expiry);
    // If the database fails, the stream ends, and the client resumes from its last id.
    let pieces = stream::unfold(follower, async |mut follower| Some((follower.next().await.ok()?, follower)));
    Ok(Body::from_stream(stream::iter([greeting]).chain(pieces).take_until(ends).map(Ok::<_, Infallible>)))
}

fn resume_point(parameter: Option<&str>, headers: &HeaderMap) -> Result<Option<Cursor>> {
    if let Some(last_id) = headers.get("last-event-id").filter(|id| !id.is_empty()) {
        // A browser cannot mend its header, so an unreadable one counts as another database's.
        return Ok(Some(last_id.to_str().ok().and_then(Cursor::parse).unwrap_or_default()));
    }
    parameter.map(|sent| Cursor::parse(sent).ok_or_else(page::bad_cursor)).transpose()
}

fn is_event_source(headers: &HeaderMap) -> bool {
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    accepted.is_some_and(|accepted| accepted.contains(CONTENT_TYPE))
}

fn event_stream(body: Body) -> Response {
    let headers = [
        (header::CONTENT_TYPE, CONTENT_TYPE),
        (header::CACHE_CONTROL, "no-cache, no-store, no-transform"),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    (headers, body).into_response()
}
