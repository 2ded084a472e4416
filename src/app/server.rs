//! Listens, accepts connections, and stops in good order.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::connection;
use super::process::{self, Places};
use super::telemetry;
use super::wiring::{Wired, wire};
use crate::base::time::Clock;
use crate::config::{Settings, Vault};
use crate::store::{self, Access, Store};

const BACKLOG: u32 = 2048;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// A stop waits this long for requests in flight, and then for the database. Kubernetes kills after 30 s.
const REQUESTS_PATIENCE: Duration = Duration::from_secs(20);
const DATABASE_PATIENCE: Duration = Duration::from_secs(5);
/// How long a stop may spend on removing the words of deleted texts from the search index.
const SCRUB_PATIENCE: Duration = Duration::from_secs(4);

pub struct App {
    pub address: SocketAddr,
    listener: TcpListener,
    wired: Wired,
    upkeep: JoinSet<()>,
    connections_max: usize,
}

/// The address to listen on. Without tokens it must be loopback.
pub async fn address(settings: &Settings) -> Result<SocketAddr> {
    let listen = &settings.listen;
    let found = tokio::net::lookup_host(listen).await.ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    let address =
        found.with_context(|| format!("setting listen: {listen:?} is not an address such as \"127.0.0.1:7411\""))?;
    ensure!(
        address.ip().to_canonical().is_loopback() || settings.auth.is_set(),
        "setting listen: {listen:?} reaches beyond this machine, so it needs a token; `turnline token access` makes one"
    );
    Ok(address)
}

fn listen(address: SocketAddr) -> Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address).and_then(|()| socket.listen(BACKLOG)).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("{address} is already in use; stop what has it, or choose another port with --listen")
        }
        _ => anyhow!("cannot listen on {address} (setting listen): {error}"),
    })
}

impl App {
    /// Does everything that can fail. No request is answered until [`Self::serve`].
    pub async fn start(settings: Settings) -> Result<Self> {
        let open_files_max = process::prepare()?;
        let streams_wanted = settings.limits.stream_clients as usize;
        let places = Places::within(open_files_max, streams_wanted);
        if places.streams < streams_wanted {
            let streams = places.streams;
            tracing::warn!(open_files_max, streams, "the limit on open files allows fewer than limits.stream_clients");
        }
        let vault = Arc::new(Vault::open(&settings)?);
        // This comes before the database, so that a second server that was started by mistake touches no data.
        let listener = listen(address(&settings).await?)?;
        let store = Arc::new(Store::open(&settings.database, Access::Serve).await?);
        let wired = wire(Arc::new(settings), vault, store, Clock::default(), places.streams).await?;
        let mut upkeep = crate::upkeep::start(&wired.services);
        upkeep.spawn(telemetry::keep_metrics_small(telemetry::metrics()));
        Ok(Self { address: listener.local_addr()?, listener, wired, upkeep, connections_max: places.connections })
    }

    /// Serves until `stop` resolves, and then finishes the requests in flight.
    pub async fn serve(mut self, stop: impl Future<Output = ()>) {
        self.announce();
        let places = Arc::new(Semaphore::new(self.connections_max));
        tokio::select! {
            () = accept(&self.listener, &self.wired, &places) => {}
            () = stop => {}
        }

        tracing::info!("stopping");
        drop(self.listener);
        self.wired.stopping.cancel();
        // Jobs are stored, so a model call that is cut off here runs again.
        self.wired.jobs.shutdown().await;
        self.upkeep.shutdown().await;
        if timeout(REQUESTS_PATIENCE, places.acquire_many(self.connections_max as u32)).await.is_err() {
            tracing::warn!("some requests did not finish in time");
        }
        let store = &self.wired.services.store;
        if !matches!(timeout(SCRUB_PATIENCE, store.scrub()).await, Ok(Ok(()))) {
            tracing::warn!("the words of deleted texts stay in the search index until the next start");
        }
        let _ = timeout(DATABASE_PATIENCE, store.close()).await;
        tracing::info!("stopped");
    }

    fn announce(&self) {
        let settings = &self.wired.services.settings;
        let models: Vec<_> = settings.models.iter().map(|(role, model)| format!("{role}: {}", model.model)).collect();
        let model = if models.is_empty() { "none; excerpts stand in".into() } else { models.join(", ") };
        let database = store::describe(&settings.database);
        tracing::info!(database, model, version = env!("CARGO_PKG_VERSION"), "listening on http://{}", self.address);
    }
}

pub(super) async fn accept(listener: &TcpListener, wired: &Wired, places: &Arc<Semaphore>) {
    let patience = Duration::from_secs_f64(wired.services.settings.limits.idle_timeout_seconds);
    while let Ok(place) = places.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((socket, _)) => {
                // It gets a token of its own, since every poll of a shared one would take the same lock.
                let stopping = wired.stopping.child_token();
                tokio::spawn(connection::serve(socket, wired.router.clone(), patience, stopping, place));
            }
            Err(error) => {
                tracing::warn!(error = error.to_string(), "cannot accept a connection");
                sleep(ACCEPT_RETRY).await;
            }
        }
    }
}
