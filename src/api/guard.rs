//! What every request passes through: its id, the loopback rules, the headers of every reply, the log and the metrics.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{MatchedPath, Request};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::state::{Api, State};
use crate::base::net::is_loopback_host;
use crate::base::time::Instant;
use crate::wire::problem::Problem;

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const REQUEST_ID_BYTES_MAX: usize = 64;

/// The guard leaves this among a request's extensions.
#[derive(Clone)]
pub struct Arrival {
    pub request_id: Arc<str>,
    pub received_at: Instant,
}

pub async fn guard(api: State, mut request: Request, next: Next) -> Response {
    let began = std::time::Instant::now();
    let request_id = request_id(&api, &request);
    let method = request.method().clone();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let arrival = Arrival { request_id: request_id.clone(), received_at: api.services.clock.now() };
    request.extensions_mut().insert(arrival);

    let mut response = match check_locality(&api, &request) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };

    // Only the route's pattern is logged: a query may hold a token, and a detail may quote a body.
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    record(&request_id, &method, route, &response, began.elapsed());
    let headers = response.headers_mut();
    if let Ok(request_id) = HeaderValue::from_str(&request_id) {
        headers.insert(REQUEST_ID, request_id);
    }
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.append(header::VARY, HeaderValue::from_static("authorization, accept-language"));
    response
}

/// The caller's own id, if it is safe to log, and else a fresh one.
fn request_id(api: &Api, request: &Request) -> Arc<str> {
    if let Some(sent) = header_text(request, REQUEST_ID)
        && (1..=REQUEST_ID_BYTES_MAX).contains(&sent.len())
        && sent.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && !api.services.vault.current().occur_in(sent)
    {
        return sent.into();
    }
    format!("{:016x}", fastrand::u64(..)).into()
}

fn record(request_id: &str, method: &Method, route: &str, response: &Response, elapsed: Duration) {
    let method = method.as_str();
    let status = response.status().as_u16();
    match response.extensions().get::<Problem>() {
        Some(Problem { code, cause: Some(cause), .. }) => {
            tracing::error!(request_id, method, route, status, code, cause = &**cause, "request failed");
        }
        Some(Problem { code, .. }) => tracing::info!(request_id, method, route, status, code, "request refused"),
        None => {
            let elapsed_us = elapsed.as_micros() as u64;
            tracing::debug!(request_id, method, route, status, elapsed_us, "request served");
        }
    }
    let class = match status {
        ..200 => "1xx",
        200..300 => "2xx",
        300..400 => "3xx",
        400..500 => "4xx",
        _ => "5xx",
    };
    metrics::histogram!("turnline_request_seconds", "route" => route.to_owned(), "status" => class).record(elapsed);
}

/// A value that is not text reads as one that matches nothing.
fn header_text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or("\u{fffd}"))
}

/// Without tokens, any web page could reach the service through a visitor's browser, by name or by a form post.
fn check_locality(api: &Api, request: &Request) -> Result<(), Problem> {
    if api.keys.open.is_none() {
        return Ok(());
    }
    let host = header_text(request, header::HOST);
    let is_loopback = |host: &str| host.parse::<Authority>().is_ok_and(|authority| is_loopback_host(authority.host()));
    if !host.is_none_or(is_loopback) {
        return Err(Problem::forbidden(
            "with no token set, the Host must be a loopback name; set [auth] to serve others",
        ));
    }
    let Some(origin) = header_text(request, header::ORIGIN) else { return Ok(()) };
    let origin_host = origin.split_once("://").map_or("", |(_, host)| host);
    let is_own = host.is_some_and(|host| host.eq_ignore_ascii_case(origin_host));
    let listed = &api.services.settings.cors_origins;
    let is_listed = listed.iter().any(|listed| listed.trim_end_matches('/').eq_ignore_ascii_case(origin));
    if request.method().is_safe() || is_own || is_listed {
        return Ok(());
    }
    Err(Problem::forbidden("this Origin may not write; add it to cors_origins"))
}
