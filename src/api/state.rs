//! What all handlers share.

use std::sync::Arc;
use std::time::Duration;

use metrics_exporter_prometheus::PrometheusHandle;
use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use super::rendered::RenderedRows;
use super::shared_pages::SharedPages;
use super::stream::Hub;
use super::tokens::Keys;
use crate::domain::words::locale::Locale;
use crate::service::Services;

/// The most that one request body, or one event of a body that is read as it arrives, may hold once it is unpacked.
pub const BODY_BYTES_MAX: usize = 32 << 20;
/// Large replies held at once. Making one takes about three times its size for a moment.
const REPLY_BYTES_IN_FLIGHT: usize = 160 << 20;
/// Enough for one person's tabs and devices.
const VIEWER_STREAMS_MAX: usize = 64;

/// The extractor by which a handler gets the [`Api`].
pub type State = axum::extract::State<Arc<Api>>;

/// What the API needs from the process that it runs in.
pub struct Surroundings {
    pub metrics: PrometheusHandle,
    /// How many streams may be open at once.
    pub stream_places: usize,
    pub stopping: CancellationToken,
}

pub struct Api {
    pub services: Services,
    pub keys: Keys,
    pub hub: Arc<Hub>,
    pub rendered_rows: RenderedRows,
    pub shared_pages: SharedPages,
    pub body_bytes: Budget,
    pub reply_bytes: Budget,
    pub stream_places: Budget,
    /// The language of a request that names none.
    pub locale: &'static Locale,
    pub metrics: PrometheusHandle,
    /// Ends the replies that would otherwise never end.
    pub stopping: CancellationToken,
}

impl Api {
    pub fn start(services: Services, surroundings: Surroundings) -> anyhow::Result<Self> {
        let Surroundings { metrics, stream_places, stopping } = surroundings;
        let settings = &services.settings;
        let body_bytes = (settings.limits.body_mib_in_flight as usize) << 20;
        Ok(Self {
            keys: Keys::new(&settings.auth)?,
            hub: Hub::start(&services, stopping.clone()),
            rendered_rows: RenderedRows::default(),
            shared_pages: SharedPages::default(),
            body_bytes: Budget::new(body_bytes, BODY_BYTES_MAX),
            reply_bytes: Budget::new(REPLY_BYTES_IN_FLIGHT, 1),
            stream_places: Budget::new(stream_places, 1).with_viewer_share(VIEWER_STREAMS_MAX),
            locale: settings.default_locale(),
            services,
            metrics,
            stopping,
        })
    }

    pub fn idle_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.services.settings.limits.idle_timeout_seconds)
    }
}
