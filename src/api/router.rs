//! Puts the routes, the page and the middleware together.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::IntoResponse;
use axum::{Router, middleware};
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::cors::{AllowHeaders, CorsLayer};

use super::guard::{REQUEST_ID, guard};
use super::state::{Api, Surroundings};
use super::{assets, registry, spec};
use crate::service::Services;
use crate::wire::problem::Problem;

pub fn router(services: Services, surroundings: Surroundings) -> anyhow::Result<Router> {
    let settings = services.settings.clone();
    let api = Arc::new(Api::start(services, surroundings)?);
    let middleware = ServiceBuilder::new()
        .layer(middleware::from_fn_with_state(api.clone(), guard))
        .layer(CatchPanicLayer::custom(|_| Problem::internal("a handler panicked").into_response()));
    let router = Router::from(registry::collect(spec::all_routes()))
        .merge(assets::routes())
        .fallback(async || Problem::not_found("there is no such route; /docs lists them all"))
        .method_not_allowed_fallback(wrong_method)
        .layer(middleware)
        .with_state(api);
    if settings.cors_origins.is_empty() {
        return Ok(router);
    }
    Ok(router.layer(cors(&settings.cors_origins)?))
}

async fn wrong_method(method: Method) -> Problem {
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", format!("this route does not take {method}"))
}

fn cors(listed: &[String]) -> anyhow::Result<CorsLayer> {
    let mut origins: Vec<HeaderValue> = Vec::new();
    for origin in listed {
        origins.push(origin.trim_end_matches('/').to_lowercase().parse()?);
    }
    Ok(CorsLayer::new()
        .allow_origin(origins)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([header::RETRY_AFTER, header::CONTENT_DISPOSITION, REQUEST_ID])
        .max_age(Duration::from_secs(3600)))
}
