//! The web list and the spec viewer, embedded in the binary.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::domain::digest;

/// Nothing inline and nothing from elsewhere. With no Trusted Types policy allowed, no string can become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
    trusted-types 'none'";

/// The name and text of each of these files in `web/`.
macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    "base.css",
    "detail.css",
    "detail.js",
    "docs.css",
    "docs.html",
    "docs.js",
    "dom.js",
    "filters.js",
    "i18n.js",
    "icon.svg",
    "index.html",
    "list-view.js",
    "list.css",
    "live-list.js",
    "locales/en.js",
    "locales/hu.js",
    "locales/zh.js",
    "main.js",
    "memory.js",
    "panels.js",
    "records.js",
    "row.js",
    "schema.js",
    "time.js",
    "turn.js",
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(name, text)| {
        let path = match name {
            "index.html" => "/".into(),
            "docs.html" => "/docs".into(),
            _ => format!("/assets/{name}"),
        };
        let etag = format!("\"{:016x}\"", digest(&[text]));
        router.route(&path, get(async move |request: HeaderMap| serve(name, text, &etag, &request)))
    })
}

fn serve(name: &str, text: &'static str, etag: &str, request: &HeaderMap) -> Response {
    let headers = [
        (header::CONTENT_TYPE, media_type(name)),
        // File names carry no version, so a browser must ask each time or it could mix two releases' modules.
        (header::CACHE_CONTROL, "no-cache"),
        (header::ETAG, etag),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    // A proxy that compresses weakens the tag to `W/"…"`, which still counts.
    let held = request.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    if held.is_some_and(|tags| tags.contains(etag)) {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, text).into_response()
    }
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    }
}
