//! The service about itself: health, readiness, metrics and the spec.

use std::time::Duration;

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::problem::{Problem, Result};
use crate::api::{State, spec};
use crate::domain::job::{JobKind, JobStatus};
use crate::domain::listed::Listed;
use crate::store;

/// Shorter than a load balancer's usual patience.
const DATABASE_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Serialize, ToSchema)]
pub struct Health {
    #[schema(example = "ok")]
    status: &'static str,
    #[schema(example = "0.1.0")]
    version: &'static str,
}

const HEALTHY: Health = Health { status: "ok", version: env!("CARGO_PKG_VERSION") };

/// Check that the process is alive
///
/// Does not touch the database.
#[utoipa::path(get, path = "/healthz", tag = "Service", responses((status = 200, description = "Alive.", body = Health)))]
pub async fn get_health() -> Json<Health> {
    Json(HEALTHY)
}

/// Check that the database answers
#[utoipa::path(
    get, path = "/readyz", tag = "Service",
    responses(
        (status = 200, description = "Ready.", body = Health),
        (status = 503, description = "The database does not answer.", body = Problem, content_type = "application/problem+json"),
    )
)]
pub async fn get_readiness(api: State) -> Result<Json<Health>> {
    match tokio::time::timeout(DATABASE_PATIENCE, api.services.store.resumable()).await {
        Ok(Ok(_)) => Ok(Json(HEALTHY)),
        Ok(Err(error)) => Err(store::Error::Unavailable(error.to_string()).into()),
        Err(_) => Err(store::Error::Unavailable("it does not answer".into()).into()),
    }
}

/// Get Prometheus metrics
#[utoipa::path(
    get, path = "/metrics", tag = "Service",
    responses((status = 200, description = "The text exposition format.", body = String, content_type = "text/plain"))
)]
pub async fn get_metrics(api: State) -> impl IntoResponse {
    metrics::gauge!("turnline_write_queue_depth").set(api.services.writer.queue_depth() as f64);
    metrics::gauge!("turnline_stream_clients").set(api.hub.client_count() as f64);
    // The other figures matter most when the database is down, so that does not fail the scrape.
    let counts =
        tokio::time::timeout(DATABASE_PATIENCE, api.services.store.job_counts()).await.ok().and_then(Result::ok);
    metrics::gauge!("turnline_database_up").set(f64::from(counts.is_some()));
    for (kind, status) in JobKind::ALL.iter().flat_map(|kind| JobStatus::ALL.iter().map(move |status| (*kind, *status)))
    {
        let Some(counts) = &counts else { break };
        let count = counts.iter().find(|found| (found.0, found.1) == (kind, status)).map_or(0, |found| found.2);
        metrics::gauge!("turnline_jobs", "kind" => kind.as_str(), "status" => status.as_str()).set(count as f64);
    }
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], api.metrics.render())
}

/// Get this description as YAML
#[utoipa::path(
    get, path = "/openapi.yaml", tag = "Service",
    responses((status = 200, description = "OpenAPI 3.1.", content_type = "application/yaml"))
)]
pub async fn get_spec() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/yaml")], spec::YAML.as_str())
}

/// Get this description as JSON
#[utoipa::path(get, path = "/openapi.json", tag = "Service", responses((status = 200, description = "OpenAPI 3.1.", body = Object)))]
pub async fn get_spec_json() -> impl IntoResponse {
    Json(spec::document())
}
