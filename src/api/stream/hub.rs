//! Reads each change once for the whole process, and serialises it once for each language.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, broadcast};
use tokio_util::sync::CancellationToken;

use super::frames::{self, Frame};
use crate::api::params::LIMIT_DEFAULT;
use crate::api::views::{Durations, Voice};
use crate::domain::conversation::Reach;
use crate::domain::locale::Locale;
use crate::domain::tally::Account;
use crate::jobs::{Services, now_ms};
use crate::store::{Change, Result, Store};

/// With [`BATCHES_KEPT`], this bounds what slow clients can hold, however many there are.
const BATCH_CHANGES_MAX: usize = 128;
const BATCHES_KEPT: usize = 32;
/// Timings are rendered once, so an older batch would start a client's ticking from too early a figure.
const BATCH_FRESH: Duration = Duration::from_secs(1);
/// Between two reads. Under load this makes one piece of many changes, instead of a write to every client for each.
const PAUSE: Duration = Duration::from_millis(20);
/// How soon other replicas' changes are noticed. The table is the truth, so nothing else has to be delivered.
const POLL: Duration = Duration::from_millis(25);
const RETRY: Duration = Duration::from_millis(500);

pub struct Hub {
    batches: broadcast::Sender<Arc<Batch>>,
    places: Arc<Semaphore>,
    joined: Notify,
}

pub struct Subscription {
    batches: broadcast::Receiver<Arc<Batch>>,
    _place: OwnedSemaphorePermit,
}

/// The changes after one version, up to another.
pub struct Batch {
    pub from: i64,
    pub to: i64,
    /// Nothing more had been committed when it was read.
    pub complete: bool,
    pub entries: Vec<Entry>,
    read: Instant,
    durations: tokio::sync::Mutex<Vec<(DurationsKey, Vec<u8>)>>,
}

type DurationsKey = (Account, Arc<Reach>, &'static str);

/// With their language's code.
type LocalFrames = (&'static str, Arc<[Frame]>);

pub struct Entry {
    pub version: i64,
    pub change: Change,
    frames: Mutex<Vec<LocalFrames>>,
}

impl Hub {
    pub fn start(services: &Services, stopping: CancellationToken) -> Arc<Self> {
        let places = Semaphore::new(services.settings.limits.stream_clients as usize).into();
        let hub = Arc::new(Self { batches: broadcast::Sender::new(BATCHES_KEPT), places, joined: Notify::new() });
        tokio::spawn(stopping.run_until_cancelled_owned(hub.clone().run(services.clone())));
        hub
    }

    /// `None` when there are too many clients.
    pub fn subscribe(&self) -> Option<Subscription> {
        let subscription =
            Subscription { _place: self.places.clone().try_acquire_owned().ok()?, batches: self.batches.subscribe() };
        self.joined.notify_one();
        Some(subscription)
    }

    pub fn client_count(&self) -> usize {
        self.batches.receiver_count()
    }

    async fn run(self: Arc<Self>, services: Services) {
        loop {
            while self.client_count() == 0 {
                self.joined.notified().await;
            }
            if let Err(error) = self.follow(&services).await {
                tracing::warn!(error = error.to_string(), "cannot read changes for the stream; trying on");
                tokio::time::sleep(RETRY).await;
            }
        }
    }

    /// Runs while anyone listens.
    async fn follow(&self, Services { store, writer, .. }: &Services) -> Result<()> {
        let mut committed = writer.rows_changed.clone();
        let mut version = store.version().await?;
        // Even an empty first batch goes out: a client that finds itself before it knows to catch up.
        let mut first = true;
        while self.client_count() > 0 {
            committed.mark_unchanged();
            let batch = Batch::read(store, version).await?;
            let complete = batch.complete;
            if std::mem::take(&mut first) || batch.to > version {
                version = batch.to;
                let _ = self.batches.send(batch.into());
            }
            if complete {
                tokio::time::sleep(PAUSE).await;
                tokio::select! {
                    Ok(()) = committed.changed() => {}
                    () = tokio::time::sleep(if store.is_shared() { POLL } else { Duration::MAX }) => {}
                }
            }
        }
        Ok(())
    }
}

impl Subscription {
    /// `None` when the client has fallen behind and must read for itself.
    pub async fn next(&mut self) -> Option<Arc<Batch>> {
        let batch = self.batches.recv().await.ok().filter(|batch| batch.read.elapsed() < BATCH_FRESH);
        if batch.is_none() {
            self.batches = self.batches.resubscribe();
        }
        batch
    }
}

impl Batch {
    pub async fn read(store: &Store, from: i64) -> Result<Self> {
        let changes = store.changes(from, BATCH_CHANGES_MAX).await?;
        Ok(Self {
            from,
            to: changes.last().map_or(from, |(version, _)| *version),
            complete: changes.len() < BATCH_CHANGES_MAX,
            entries: changes
                .into_iter()
                .map(|(version, change)| Entry { version, change, frames: Mutex::default() })
                .collect(),
            read: Instant::now(),
            durations: Default::default(),
        })
    }

    /// The `durations` event, read once for all clients that would get the same.
    pub async fn durations(
        &self,
        store: &Store,
        account: Account,
        reach: &Arc<Reach>,
        locale: &'static Locale,
    ) -> Result<Vec<u8>> {
        let key = (account, reach.clone(), locale.code.as_str());
        let mut known = self.durations.lock().await;
        if let Some((_, bytes)) = known.iter().find(|(known, _)| *known == key) {
            return Ok(bytes.clone());
        }
        let totals = store.durations(&key.0, reach, None, LIMIT_DEFAULT).await?;
        let bytes = frames::event("durations", None, &Durations::of(totals, Voice { locale, now_ms: now_ms() }));
        known.push((key, bytes.clone()));
        Ok(bytes)
    }
}

impl Entry {
    pub fn frames(&self, store: &Store, locale: &'static Locale) -> Arc<[Frame]> {
        let mut known = self.frames.lock().unwrap_or_else(PoisonError::into_inner);
        known.iter().find(|(code, _)| *code == locale.code).map(|(_, frames)| frames.clone()).unwrap_or_else(|| {
            let id = super::cursor(store, self.version);
            let frames: Arc<[Frame]> =
                frames::of(&self.change, self.version, &id, Voice { locale, now_ms: now_ms() }).into();
            known.push((&locale.code, frames.clone()));
            frames
        })
    }
}
