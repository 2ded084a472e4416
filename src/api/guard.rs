//! What every request passes through: its id, the loopback rules, its token, and its line in the log and metrics.
//!
//! The scope a request needs follows from its method and path, so a new route is closed before anyone thinks of it.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::auth::Grant;
use super::problem::{Problem, Result};
use super::{Api, State};
use crate::config::Scope;
use crate::domain::listed::Listed;
use crate::jobs::now_ms;
use crate::model::is_loopback_host;
use crate::writer::Caller;

pub const REQUEST_ID: &str = "x-request-id";
pub const STREAM_PATH: &str = "/v1/stream";

/// When the caller's token runs out.
#[derive(Clone, Copy)]
pub struct Expiry(pub i64);

/// `None` for what is public.
pub fn needed_scope(method: &Method, path: &str) -> Option<Scope> {
    match *method {
        _ if path != "/metrics" && !path.starts_with("/v1") => None,
        _ if ["/metrics", "/v1/jobs", "/v1/usage"].iter().any(|admin| path.starts_with(admin)) => Some(Scope::Admin),
        Method::GET | Method::HEAD => Some(Scope::Read),
        Method::POST => Some(Scope::Ingest),
        _ => Some(Scope::Admin),
    }
}

pub async fn guard(api: State, mut request: Request, next: Next) -> Response {
    let (began, received_ms) = (Instant::now(), now_ms());
    let is_plain = |id: &&str| {
        (1..=64).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
    };
    let sent_id = text(&request, REQUEST_ID).filter(is_plain).filter(|id| !api.services.vault.current().occur_in(id));
    let request_id: Arc<str> = sent_id.map_or_else(|| format!("{:016x}", fastrand::u64(..)).into(), Arc::from);
    let (method, route) = (request.method().clone(), request.extensions().get::<MatchedPath>().cloned());

    let mut response = match admit(&api, &request, received_ms) {
        Ok(grant) => {
            if let Some(Grant { reach, expires_ms, .. }) = grant {
                request.extensions_mut().insert(Caller { reach, received_ms, request_id: Some(request_id.clone()) });
                expires_ms.into_iter().for_each(|expires_ms| _ = request.extensions_mut().insert(Expiry(expires_ms)));
            }
            next.run(request).await
        }
        Err(problem) => problem.into_response(),
    };

    // Only the route's pattern is logged: a query may hold a token, and a detail may quote a body.
    let (route, status) = (route.as_ref().map_or("other", MatchedPath::as_str), response.status().as_u16());
    let (id, method, elapsed) = (&*request_id, method.as_str(), began.elapsed());
    match response.extensions().get::<Problem>() {
        Some(Problem { code, cause: Some(cause), .. }) => {
            tracing::error!(request_id = id, method, route, status, code, cause, "request failed")
        }
        Some(Problem { code, .. }) => tracing::info!(request_id = id, method, route, status, code, "request refused"),
        None => tracing::debug!(
            request_id = id,
            method,
            route,
            status,
            elapsed_us = elapsed.as_micros() as u64,
            "request served"
        ),
    }
    let class = ["1xx", "2xx", "3xx", "4xx", "5xx"][usize::from(status / 100).clamp(1, 5) - 1];
    metrics::histogram!("turnline_request_seconds", "route" => route.to_owned(), "status" => class).record(elapsed);
    let headers = response.headers_mut();
    headers.extend(HeaderValue::from_str(id).map(|id| (header::HeaderName::from_static(REQUEST_ID), id)));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn text<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or("\u{fffd}"))
}

fn admit(api: &Api, request: &Request, now_ms: i64) -> Result<Option<Grant>> {
    if api.keys.open.is_some() {
        return stay_local(api, request).map(|()| api.keys.open.clone());
    }
    let Some(scope) = needed_scope(request.method(), request.uri().path()) else { return Ok(None) };
    let bearer = text(request, "authorization").and_then(|value| value.split_once(' '));
    let in_url = || {
        let query = request.uri().query().filter(|_| request.uri().path() == STREAM_PATH)?;
        form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "access_token")
    };
    let grant = match bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) => api.keys.grant(token.trim(), now_ms),
        // URLs end up in proxies' logs, so only tokens that expire are taken there.
        None => in_url()
            .map_or(Err("send a token, as in Authorization: Bearer …"), |(_, token)| api.keys.viewer(&token, now_ms)),
    };
    let grant = grant.map_err(|detail| Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail))?;
    if !grant.allows(scope) {
        return Err(Problem::forbidden(format!("this request needs a token with the scope {}", scope.as_str())));
    }
    Ok(Some(grant))
}

/// Without tokens, any web page could reach the service through a visitor's browser, by name or by a form post.
fn stay_local(api: &Api, request: &Request) -> Result<()> {
    let host = text(request, "host");
    if host.is_some_and(|host| !host.parse::<Authority>().is_ok_and(|authority| is_loopback_host(authority.host()))) {
        return Err(Problem::forbidden(
            "with no token set, the Host must be a loopback name; set [auth] to serve others",
        ));
    }
    let is_own = |origin: &str| {
        origin.split_once("://").zip(host).is_some_and(|((_, name), host)| name.eq_ignore_ascii_case(host))
    };
    let listed = &api.services.settings.cors_origins;
    let is_listed =
        |origin: &str| listed.iter().any(|listed| listed.trim_end_matches('/').eq_ignore_ascii_case(origin));
    match text(request, "origin").filter(|_| !request.method().is_safe()) {
        Some(origin) if !is_own(origin) && !is_listed(origin) => {
            Err(Problem::forbidden("this Origin may not write; add it to cors_origins"))
        }
        _ => Ok(()),
    }
}
