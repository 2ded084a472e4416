//! The web list and the spec viewer, embedded in the binary. They hold no data, so they need no token.

use std::borrow::Cow;

use axum::Router;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use rust_embed::Embed;
use serde_json::{Value, json};

use super::reply::Result;
use crate::base::digest::digest;
use crate::domain::words::locale::Locale;
use crate::wire::problem::Problem;

/// Nothing inline and nothing from elsewhere. With no Trusted Types policy allowed, no string can become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
    trusted-types 'none'";
const JSON: &str = "application/json";

#[derive(Embed)]
#[folder = "web"]
struct Web;

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/", get(async |request: HeaderMap| serve("index.html", &request)))
        .route("/docs", get(async |request: HeaderMap| serve("docs/index.html", &request)))
        // The address is relative, so that it also works behind a path prefix.
        .route("/docs/", get(async || Redirect::permanent("../docs")))
        .route("/assets/{*name}", get(get_asset))
}

async fn get_asset(name: Result<Path<String>, PathRejection>, request: HeaderMap) -> Result<Response> {
    serve(&name.map_err(|_| no_file())?, &request)
}

fn no_file() -> Problem {
    Problem::not_found("there is no such file")
}

struct Asset {
    media_type: String,
    text: Cow<'static, str>,
}

fn find(name: &str) -> Option<Asset> {
    if name == "locales.json" {
        let entry = |locale: &Locale| json!({"code": locale.code(), "name": locale.text("name")});
        let languages: Value = Locale::all().iter().map(entry).collect();
        return Some(Asset { media_type: JSON.into(), text: languages.to_string().into() });
    }
    if let Some(locale) = Locale::all().iter().find(|locale| name == format!("locales/{}.json", locale.code())) {
        return Some(Asset { media_type: JSON.into(), text: locale.page_json().into() });
    }
    let file = Web::get(name)?;
    let media_type = format!("{}; charset=utf-8", file.metadata.mimetype());
    Some(Asset { media_type, text: String::from_utf8(file.data.into_owned()).ok()?.into() })
}

fn serve(name: &str, request: &HeaderMap) -> Result<Response> {
    let asset = find(name).ok_or_else(no_file)?;
    let etag = format!("\"{:016x}\"", digest(&[&asset.text]));
    let headers = [
        (header::CONTENT_TYPE, asset.media_type.as_str()),
        // File names carry no version, so a browser must ask each time or it could mix two releases' modules.
        (header::CACHE_CONTROL, "no-cache"),
        (header::ETAG, &etag),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    // A proxy that compresses weakens the tag to `W/"…"`, which still counts.
    let held = request.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    if held.is_some_and(|tags| tags.contains(&etag)) {
        return Ok((StatusCode::NOT_MODIFIED, headers).into_response());
    }
    Ok((headers, asset.text).into_response())
}
