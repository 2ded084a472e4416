//! Starts the parts of the service on an open database, and joins them.

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::telemetry;
use crate::api::{self, Surroundings};
use crate::base::heartbeat::Heartbeats;
use crate::base::time::Clock;
use crate::config::{Settings, Vault};
use crate::service::Services;
use crate::store::Store;
use crate::writer::{self, Writer};

/// Everything but the socket and the upkeep, which tests do without.
pub struct Wired {
    pub services: Services,
    pub router: Router,
    /// Dropping it stops the workers.
    pub jobs: JoinSet<()>,
    /// Cancel it to end the streams.
    pub stopping: CancellationToken,
}

pub async fn wire(
    settings: Arc<Settings>,
    vault: Arc<Vault>,
    store: Arc<Store>,
    clock: Clock,
    stream_places: usize,
) -> Result<Wired> {
    let writer = Writer::start(store.clone(), Arc::new(settings.policy()), vault.clone(), clock.clone())?;
    writer::upgrade(&writer, &store).await?;
    writer::recover(&writer, &store, settings.discards_on_startup(), clock.now()).await?;
    let services = Services { settings, vault, store, writer, clock, heartbeats: Heartbeats::default() };
    let jobs = crate::jobs::start(&services).await?;
    let stopping = CancellationToken::new();
    let surroundings = Surroundings { metrics: telemetry::metrics(), stream_places, stopping: stopping.clone() };
    let router = api::router(services.clone(), surroundings)?;
    Ok(Wired { services, router, jobs, stopping })
}
