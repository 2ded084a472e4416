//! The HTTP interface. Each file in `routes` holds one resource, with its description beside its handler.

mod auth;
mod body;
mod guard;
mod page;
mod params;
mod problem;
mod rendered;
mod routes;
mod spec;
mod stream;
mod views;

use std::sync::Arc;
use std::time::Duration;

pub use auth::viewer_token;
use axum::Router;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::IntoResponse;
use metrics_exporter_prometheus::PrometheusHandle;
pub use params::LIMIT_MAX;
use problem::Problem;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::cors::{AllowHeaders, CorsLayer};

use crate::domain::locale::Locale;
use crate::jobs::Services;

type State = axum::extract::State<Arc<Api>>;

struct Api {
    services: Services,
    keys: auth::Keys,
    hub: Arc<stream::Hub>,
    rows: rendered::RenderedRows,
    /// One permit for each byte of request body that may be held at once.
    body_bytes: Arc<Semaphore>,
    locale: &'static Locale,
    metrics: PrometheusHandle,
    /// Ends the replies that would otherwise never end.
    stopping: CancellationToken,
}

impl Api {
    fn idle_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.services.settings.limits.idle_timeout_seconds)
    }
}

pub fn router(services: Services, metrics: PrometheusHandle, stopping: CancellationToken) -> anyhow::Result<Router> {
    let settings = services.settings.clone();
    let api = Arc::new(Api {
        keys: auth::Keys::new(&settings.auth)?,
        hub: stream::Hub::start(&services, stopping.clone()),
        rows: rendered::RenderedRows::default(),
        body_bytes: Semaphore::new((settings.limits.body_mib_in_flight as usize) << 20).into(),
        locale: Locale::named(&settings.locale).ok_or_else(|| anyhow::anyhow!("setting locale is unknown"))?,
        services,
        metrics,
        stopping,
    });
    let router = Router::from(routes::all())
        .merge(page::routes())
        .fallback(async || Problem::not_found("there is no such route; /docs lists them all"))
        .method_not_allowed_fallback(async |method: Method| {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "method_not_allowed",
                format!("this route does not take {method}"),
            )
        })
        .layer(CatchPanicLayer::custom(|_| Problem::internal("a handler panicked").into_response()))
        .layer(axum::middleware::from_fn_with_state(api.clone(), guard::guard))
        .with_state(api);
    if settings.cors_origins.is_empty() {
        return Ok(router);
    }
    let origins = settings.cors_origins.iter().map(|origin| origin.trim_end_matches('/').to_lowercase().parse());
    let cors = CorsLayer::new()
        .allow_origin(origins.collect::<Result<Vec<HeaderValue>, _>>()?)
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([header::RETRY_AFTER, HeaderName::from_static(guard::REQUEST_ID)])
        .max_age(Duration::from_secs(3600));
    Ok(router.layer(cors))
}
