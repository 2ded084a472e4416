//! The background process that watches live sessions and delivers the spool. Whoever adds to the spool starts it if
//! none runs, and it exits once there is nothing left to watch or deliver.
//!
//! Watching and delivering have a thread each, so that a service that hangs makes the sender miss nothing.

use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::client::{Client, TOKEN_VARIABLE};
use super::folders::STATE_VARIABLE;
use super::queue::Lock;
use super::spool::{Address, Spool};
use super::watch::Observer;
use super::{courier, folders, notes};
use crate::base::time::Clock;

/// The hidden command that runs [`run`].
pub const COMMAND: &str = "hook-sender";
const LOCK_FILE: &str = "sender.lock";
/// How often the inbox and the live sessions are looked at, and so how late a row can be.
const TICK: Duration = Duration::from_millis(100);
/// Titles and costs are written shortly after a turn, and the next prompt often follows within this time.
const LINGER: Duration = Duration::from_secs(20);
/// After this long with nothing new, the sender leaves a backlog to the one that the next hook starts.
const BACKLOG_PATIENCE: Duration = Duration::from_secs(24 * 3600);
/// A service that restarts is back within moments. One that has been away for long, or refuses the token, is asked
/// less often.
const RETRY_SOON: Duration = Duration::from_secs(1);
const RETRY_LATER: Duration = Duration::from_secs(15);
const SHORT_OUTAGE: Duration = Duration::from_secs(600);
/// Reports wait while notes are fetched.
const NOTES_PATIENCE: Duration = Duration::from_secs(1);

/// Starts the sender, unless one is running.
pub fn wake(address: &Address) {
    if let Ok(spool) = Spool::open(address) {
        wake_for(&spool, address);
    }
}

pub(super) fn wake_for(spool: &Spool, address: &Address) {
    if !is_running(spool) {
        // If it cannot start, the spool keeps everything for the next try, and `turnline doctor` shows the backlog.
        spawn(address).ok();
    }
}

pub fn is_running(spool: &Spool) -> bool {
    Lock::is_held(&spool.path(LOCK_FILE))
}

fn spawn(address: &Address) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([COMMAND, "--url", address.base.as_str()]);
    command.env(TOKEN_VARIABLE, address.token.as_deref().unwrap_or_default()).env(STATE_VARIABLE, folders::state()?);
    // It must hold neither the host's pipes, which the host waits on, nor a folder that someone wants to unmount.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/");
    // In a group of its own, it outlives a Ctrl-C and a closed terminal.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn()?;
    Ok(())
}

/// Delivers what waits, from this process. What it cannot deliver in time stays in the spool.
pub async fn flush(address: &Address, client: &Client, patience: Duration) {
    let (Ok(state), Ok(spool)) = (folders::state(), Spool::open(address)) else { return };
    let deliver_all = async {
        adopt_unauthorized(&spool, &state, client).await;
        while spool.has_waiting() && courier::deliver(&spool, client).await.is_ok() {
            if spool.has_waiting() {
                // Another process may be delivering.
                tokio::time::sleep(TICK / 5).await;
            }
        }
    };
    tokio::time::timeout(patience, deliver_all).await.ok();
}

/// Runs until it is idle. Returns at once if another sender has the spool.
pub fn run(address: &Address) -> Result<()> {
    let state = folders::state()?;
    let spool = Spool::open_under(&state, address)?;
    let client = address.client()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    while let Some(lock) = take_lock(&spool) {
        let news = Notify::new();
        let stop = CancellationToken::new();
        let backlog_bytes = thread::scope(|scope| {
            scope
                .spawn(|| runtime.block_on(stop.run_until_cancelled(deliver_for_ever(&spool, &state, &client, &news))));
            let _stop_on_return = stop.drop_guard_ref();
            observe_until_idle(&spool, &news)
        })?;
        drop(lock);
        // A hook that came just now saw the lock held, and started no sender.
        if spool.inbox.is_empty() && spool.outbox.bytes() <= backlog_bytes {
            break;
        }
    }
    runtime.shutdown_background();
    Ok(())
}

/// Those who only ask whether a sender runs hold the lock for a moment too, so one try is not enough.
fn take_lock(spool: &Spool) -> Option<Lock> {
    for _ in 0..5 {
        if let Some(lock) = Lock::try_take(&spool.path(LOCK_FILE)) {
            return Some(lock);
        }
        thread::sleep(TICK / 10);
    }
    None
}

/// Returns the size of the backlog that it gave up on.
fn observe_until_idle(spool: &Spool, news: &Notify) -> Result<u64> {
    let mut observer = Observer::resume(spool, Clock::default())?;
    let mut busy_at = Instant::now();
    // Removing the folder is how a person, or a test, tells the sender to go.
    while spool.folder().exists() {
        if observer.look()? {
            news.notify_one();
            busy_at = Instant::now();
        }
        if observer.has_live_session() {
            busy_at = Instant::now();
        }
        let backlog_bytes = spool.outbox.bytes();
        if busy_at.elapsed() > if backlog_bytes > 0 { BACKLOG_PATIENCE } else { LINGER } {
            observer.save()?;
            return Ok(backlog_bytes);
        }
        thread::sleep(TICK);
    }
    Ok(0)
}

async fn deliver_for_ever(spool: &Spool, state: &Path, client: &Client, news: &Notify) {
    let mut delivered_at = Instant::now();
    let mut has_adopted = false;
    loop {
        if !spool.has_waiting() {
            // `turnline run` adds to the outbox without a word.
            tokio::time::timeout(RETRY_SOON, news.notified()).await.ok();
            delivered_at = Instant::now();
            continue;
        }
        let Ok(endings) = courier::deliver(spool, client).await else {
            if delivered_at.elapsed() < SHORT_OUTAGE && !spool.health().is_unauthorized {
                tokio::time::sleep(RETRY_SOON).await;
            } else {
                tokio::time::sleep(RETRY_LATER).await;
            }
            continue;
        };
        delivered_at = Instant::now();
        if let Some(report) = endings.last() {
            tokio::time::timeout(NOTES_PATIENCE, notes::refresh(spool, client, report)).await.ok();
        }
        if !has_adopted {
            has_adopted = true;
            adopt_unauthorized(spool, state, client).await;
        }
        if spool.has_waiting() {
            // Another process may be delivering.
            tokio::time::sleep(TICK / 5).await;
        }
    }
}

/// Delivers what was spooled for the same service under a token that it does not take: one that was missing, or has
/// since been replaced. Nothing else ever would.
async fn adopt_unauthorized(spool: &Spool, state: &Path, client: &Client) {
    for other in unauthorized(spool, state) {
        while other.has_waiting() && courier::deliver(&other, client).await.is_ok() {
            tokio::time::sleep(TICK / 5).await;
        }
    }
}

/// The other spools for the same service that hold something, and whose token it does not take.
fn unauthorized(spool: &Spool, state: &Path) -> Vec<Spool> {
    let mut others = Spool::all(state);
    others.retain(|other| other.folder() != spool.folder() && other.has_waiting());
    others.retain(|other| {
        let health = other.health();
        health.is_unauthorized && health.url == spool.health().url
    });
    others
}
