//! Reads each change once for the whole process, and passes it to every client that keeps up.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, broadcast};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::backlog::Backlog;
use super::batch::Batch;
use crate::base::heartbeat::Heartbeat;
use crate::service::Services;
use crate::store::{ChangeFilter, Result};

const BATCHES_KEPT: usize = 32;
/// Between two reads. Under load this makes one piece of many changes, instead of a write to every client for each.
const PAUSE: Duration = Duration::from_millis(20);
/// How soon other replicas' changes are noticed. The table is the truth, so nothing else has to be delivered.
const REPLICA_POLL: Duration = Duration::from_millis(25);
/// The longest that the hub rests without showing that it is alive.
const REST_MAX: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_millis(500);

pub struct Hub {
    pub(super) services: Services,
    pub(super) backlog: Backlog,
    batches: broadcast::Sender<Arc<Batch>>,
    joined: Notify,
    heartbeat: Heartbeat,
}

impl Hub {
    pub fn start(services: &Services, stopping: CancellationToken) -> Arc<Self> {
        let hub = Arc::new(Self {
            services: services.clone(),
            backlog: Backlog::default(),
            batches: broadcast::Sender::new(BATCHES_KEPT),
            joined: Notify::new(),
            heartbeat: services.heartbeats.register("stream"),
        });
        tokio::spawn(stopping.run_until_cancelled_owned(hub.clone().run()));
        hub
    }

    pub(super) fn subscribe(&self) -> broadcast::Receiver<Arc<Batch>> {
        let batches = self.batches.subscribe();
        self.joined.notify_one();
        batches
    }

    pub fn client_count(&self) -> usize {
        self.batches.receiver_count()
    }

    async fn run(self: Arc<Self>) {
        loop {
            if self.client_count() == 0 {
                self.heartbeat.beat();
                let _ = timeout(REST_MAX, self.joined.notified()).await;
            } else if let Err(error) = self.follow().await {
                tracing::warn!(error = error.to_string(), "cannot read changes for the stream; trying again");
                sleep(RETRY).await;
            }
        }
    }

    /// Runs while anyone listens and the database's history stays the same.
    async fn follow(&self) -> Result<()> {
        let store = &self.services.store;
        let rest = if store.dialect().has_replicas() { REPLICA_POLL } else { REST_MAX };
        let everything = ChangeFilter::everything();
        let mut committed = self.services.writer.rows_changed.clone();
        let mut position = store.head().await?;
        // An empty batch goes out first. A client that finds itself elsewhere then knows to catch up, or to reset.
        self.send(Batch::read(store, position.version, position.clone(), &everything).await?);
        while self.client_count() > 0 {
            committed.mark_unchanged();
            let head = store.head().await?;
            if head.epoch != position.epoch || head.version < position.version {
                break;
            }
            if head.version > position.version {
                let batch = Batch::read(store, position.version, head.clone(), &everything).await?;
                position.version = batch.to;
                self.send(batch);
            }
            self.heartbeat.beat();
            if position == head {
                sleep(PAUSE).await;
                let _ = timeout(rest, committed.changed()).await;
            }
        }
        Ok(())
    }

    fn send(&self, batch: Batch) {
        // It fails only if the last client has just left.
        let _ = self.batches.send(Arc::new(batch));
    }
}
