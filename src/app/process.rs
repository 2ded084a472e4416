//! What the service needs from the operating system: signals, and enough open files.

use anyhow::Result;

/// Besides stream clients. Further connections wait in the kernel's queue.
const CONNECTIONS_MAX: usize = 4096;
/// The open files that are kept for the database, models and webhooks.
const RESERVED_FILES: usize = 192;

/// How many clients the process can hold.
#[derive(Debug, PartialEq)]
pub struct Places {
    pub connections: usize,
    /// Streams are among the connections, and always leave some to other requests.
    pub streams: usize,
}

impl Places {
    pub fn within(open_files_max: usize, streams_wanted: usize) -> Self {
        let sockets = open_files_max.saturating_sub(RESERVED_FILES).max(open_files_max / 2);
        let streams = streams_wanted.min(sockets * 3 / 4);
        Self { connections: sockets.min(CONNECTIONS_MAX + streams), streams }
    }
}

/// Returns how many files the process may have open.
#[cfg(unix)]
pub fn prepare() -> Result<usize> {
    use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
    use tokio::signal::unix::{SignalKind, signal};

    // Catching it turns a file-size limit from a kill into a failed write. The handler outlives this listener.
    drop(signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?);
    // The usual 1,024 files would be fewer than the stream clients allowed. Failing to raise it only costs clients.
    let files = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum.or(files.current), ..files });
    Ok(getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(u32::MAX.into()) as usize)
}

#[cfg(not(unix))]
pub fn prepare() -> Result<usize> {
    Ok(u32::MAX as usize)
}

/// Resolves on SIGTERM or Ctrl-C. Call it early: the signals are caught from then on.
#[cfg(unix)]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async {
        let _ = tokio::signal::ctrl_c().await;
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_leave_files_for_requests_and_requests_for_the_database() {
        assert_eq!(Places::within(1024, 2000), Places { connections: 832, streams: 624 });
        assert_eq!(Places::within(1 << 20, 2000), Places { connections: 6096, streams: 2000 });
    }
}
