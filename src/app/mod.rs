//! Wiring, start-up and shutdown.

mod connection;
pub mod telemetry;

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::api;
use crate::config::{Settings, Vault};
use crate::jobs::{self, Services};
use crate::store::{self, Access, Store};
use crate::writer::Writer;

/// Besides stream clients. Further connections wait in the kernel's queue.
const CONNECTIONS_MAX: usize = 4096;
const BACKLOG: u32 = 2048;
/// How long a stop waits for requests in flight. Under the 30 s after which Kubernetes kills.
const STOP_PATIENCE: Duration = Duration::from_secs(20);

pub struct App {
    pub address: SocketAddr,
    listener: TcpListener,
    router: axum::Router,
    services: Services,
    background: JoinSet<()>,
    stopping: CancellationToken,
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
        prepare_process()?;
        let vault = Arc::new(Vault::open(&settings)?);
        // First, so that a second server started by mistake touches no data.
        let listener = listen(address(&settings).await?)?;
        let store = Arc::new(Store::open(&settings.database, Access::Serve).await?);
        let settings = Arc::new(settings);
        let writer = Writer::start(store.clone(), settings.clone(), vault.clone())?;
        let services = Services { settings, vault, store, writer };
        let stopping = CancellationToken::new();
        let router = api::router(services.clone(), telemetry::metrics()?, stopping.clone())?;
        let background = jobs::start(&services).await?;
        Ok(Self { address: listener.local_addr()?, listener, router, services, background, stopping })
    }

    /// Serves until `stop` resolves, then finishes the requests in flight.
    pub async fn serve(self, stop: impl Future<Output = ()>) {
        let Self { address, listener, router, services, mut background, stopping } = self;
        let settings = &services.settings;
        let models = settings.models.iter().map(|(role, model)| format!("{role}: {}", model.model)).collect::<Vec<_>>();
        let model = if models.is_empty() { "none; excerpts stand in".into() } else { models.join(", ") };
        let (database, version) = (store::describe(&settings.database), env!("CARGO_PKG_VERSION"));
        tracing::info!(database, model, version, "listening on http://{address}");

        let place_count = CONNECTIONS_MAX + settings.limits.stream_clients as usize;
        let places = Arc::new(Semaphore::new(place_count));
        let patience = Duration::from_secs_f64(settings.limits.idle_timeout_seconds);
        let accept = async {
            while let Ok(place) = places.clone().acquire_owned().await {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        drop(tokio::spawn(connection::serve(stream, router.clone(), patience, stopping.clone(), place)))
                    }
                    Err(error) => {
                        tracing::warn!(error = error.to_string(), "cannot accept a connection");
                        tokio::time::sleep(Duration::from_millis(100)).await;
                    }
                }
            }
        };
        tokio::select! {
            () = accept => {}
            () = stop => {}
        }

        tracing::info!("stopping");
        drop(listener);
        stopping.cancel();
        // Jobs are stored, so a model call cut off here runs again.
        background.shutdown().await;
        if tokio::time::timeout(STOP_PATIENCE, places.acquire_many(place_count as u32)).await.is_err() {
            tracing::warn!("some requests did not finish in time");
        }
        let _ = tokio::time::timeout(Duration::from_secs(5), services.store.close()).await;
        tracing::info!("stopped");
    }
}

/// Resolves on SIGTERM or Ctrl-C. Call it early: the signals are caught from then on.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        Ok(async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        })
    }
    #[cfg(not(unix))]
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

fn prepare_process() -> Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
        // The usual 1,024 files would be fewer than the stream clients allowed. Failing to raise it only costs clients.
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum.or(files.current), ..files });
        // Catching it turns a file-size limit from a kill into a failed write. The handler outlives this listener.
        drop(tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(Signal::XFSZ.as_raw()))?);
    }
    Ok(())
}
