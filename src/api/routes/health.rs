//! The service about itself: health, readiness and metrics.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::tasks;
use crate::api::extract::{Permit, need};
use crate::api::reply::Result;
use crate::api::state::State;
use crate::jobs;
use crate::store;
use crate::wire::access::Health;
use crate::wire::problem::Problem;

/// Shorter than a load balancer's usual patience.
const DATABASE_PATIENCE: Duration = Duration::from_secs(2);

fn healthy() -> Json<Health> {
    Json(Health { status: "ok".into(), version: env!("CARGO_PKG_VERSION").into() })
}

/// Check that the process is alive
///
/// Does not touch the database.
#[utoipa::path(get, path = "/healthz", tag = "Service", responses((status = 200, description = "Alive.", body = Health)))]
pub async fn get_health(_: need::Nothing) -> Json<Health> {
    healthy()
}

/// Check that the service can do its work
///
/// The database must answer, and no background loop may have stopped making progress.
#[utoipa::path(
    get, path = "/readyz", tag = "Service",
    responses(
        (status = 200, description = "Ready.", body = Health),
        (status = 503, description = "Not ready: `database_unavailable`, `stalled`.", body = Problem, content_type = "application/problem+json"),
    )
)]
pub async fn get_readiness(_: need::Nothing, api: State) -> Result<Json<Health>> {
    match tokio::time::timeout(DATABASE_PATIENCE, api.services.store.probe()).await {
        Ok(Ok(())) => {}
        Ok(Err(error)) => return Err(store::Error::Unavailable(error.to_string()).into()),
        Err(_) => return Err(store::Error::Unavailable("it does not answer".into()).into()),
    }
    let stalled = api.services.heartbeats.stalled();
    if !stalled.is_empty() {
        let detail = format!("background work has stopped making progress: {}", stalled.join(", "));
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "stalled", &detail).because(detail));
    }
    Ok(healthy())
}

/// Get Prometheus metrics
#[utoipa::path(
    get, path = "/metrics", tag = "Service",
    responses((status = 200, description = "The text exposition format.", body = String, content_type = "text/plain"))
)]
pub async fn get_metrics(permit: Permit<need::Admin>, api: State) -> impl IntoResponse {
    metrics::gauge!("turnline_write_queue_depth").set(api.services.writer.queue_depth() as f64);
    metrics::gauge!("turnline_stream_clients").set(api.hub.client_count() as f64);
    metrics::gauge!("turnline_stalled_loops").set(api.services.heartbeats.stalled().len() as f64);
    // The other figures matter most when the database is down, so that does not fail the scrape.
    let counted = tokio::time::timeout(DATABASE_PATIENCE, jobs::update_gauges(&api.services.store)).await;
    let is_up = matches!(counted, Ok(Ok(())));
    metrics::gauge!("turnline_database_up").set(f64::from(is_up));
    let mut text = api.metrics.render();
    if is_up
        && let Ok(Ok(tasks)) = tokio::time::timeout(DATABASE_PATIENCE, tasks::metrics_text(&api, permit.reach())).await
    {
        text += &tasks;
    }
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
