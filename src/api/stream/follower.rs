//! One client's way through the changes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast;
use tokio::time::{Instant, timeout_at};

use super::batch::Batch;
use super::cursor::Cursor;
use super::frames;
use super::hub::Hub;
use crate::api::budget::Allowance;
use crate::base::id::UserId;
use crate::domain::totals::Account;
use crate::domain::words::locale::Locale;
use crate::store::{Change, ChangeFilter, Result};
use crate::wire::figures::RenderContext;

const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// Timings are written once, so an older batch would start a client's ticking from too early a figure.
const BATCH_FRESH: Duration = Duration::from_secs(1);

/// What a client wants to see, and how.
pub struct View {
    pub filter: ChangeFilter,
    pub locale: &'static Locale,
    pub reader: Option<UserId>,
}

pub struct Follower {
    hub: Arc<Hub>,
    batches: broadcast::Receiver<Arc<Batch>>,
    view: View,
    /// Every change up to here has been dealt with.
    position: Cursor,
    /// The version at which it was last fully caught up. Parts of a row that changed since then are news to it.
    caught_up: i64,
    /// It has to read the database for itself.
    is_behind: bool,
    keep_alive_at: Instant,
    _place: Allowance,
}

impl Follower {
    pub fn new(hub: &Arc<Hub>, view: View, place: Allowance) -> Self {
        Self {
            hub: hub.clone(),
            batches: hub.subscribe(),
            view,
            position: Cursor::default(),
            caught_up: 0,
            is_behind: true,
            keep_alive_at: Instant::now() + KEEP_ALIVE,
            _place: place,
        }
    }

    /// Finds its place, and gives the stream's first bytes.
    pub async fn begin(&mut self, resume_at: Option<Cursor>, warnings: &[String]) -> Result<Vec<u8>> {
        let history = self.hub.services.store.history().await?;
        let is_reset = resume_at.as_ref().is_some_and(|cursor| !cursor.lies_in(&history));
        match resume_at {
            Some(cursor) if !is_reset => self.start_at(cursor),
            _ => self.start_at(history.head.into()),
        }
        Ok(frames::greeting(&self.position, is_reset, warnings))
    }

    /// Waits until there is something to send.
    pub async fn next(&mut self) -> Result<Vec<u8>> {
        loop {
            let bytes = if self.is_behind { self.catch_up().await? } else { self.listen().await? };
            if !bytes.is_empty() {
                return Ok(bytes);
            }
        }
    }

    fn start_at(&mut self, cursor: Cursor) {
        self.caught_up = cursor.version;
        self.position = cursor;
    }

    async fn catch_up(&mut self) -> Result<Vec<u8>> {
        let Hub { services, backlog, .. } = &*self.hub;
        let history = services.store.history().await?;
        if !self.position.lies_in(&history) {
            self.start_at(history.head.into());
            return Ok(frames::reset(&self.position));
        }
        let batch = backlog.read(&services.store, &self.position, &history.head, &self.view.filter).await?;
        // Another client may have begun that read before the latest commit.
        self.is_behind = batch.to < history.head.version;
        self.write(&batch).await
    }

    async fn listen(&mut self) -> Result<Vec<u8>> {
        if Instant::now() >= self.keep_alive_at {
            self.keep_alive_at = Instant::now() + KEEP_ALIVE;
            return Ok(frames::keep_alive(&self.position));
        }
        match timeout_at(self.keep_alive_at, self.batches.recv()).await {
            Ok(Ok(batch)) if self.can_use(&batch) => return self.write(&batch).await,
            Ok(_) => {
                self.batches = self.batches.resubscribe();
                self.is_behind = true;
            }
            Err(_) => {}
        }
        Ok(Vec::new())
    }

    fn can_use(&self, batch: &Batch) -> bool {
        let leaves_no_gap = batch.epoch == self.position.epoch && batch.from <= self.position.version;
        // The hub sends an empty stretch when it starts afresh, as it does when the history has gone backwards.
        let is_fresh_start = batch.from == batch.to && batch.to != self.position.version;
        leaves_no_gap && !is_fresh_start && batch.read_at.elapsed() < BATCH_FRESH
    }

    async fn write(&mut self, batch: &Batch) -> Result<Vec<u8>> {
        let services = &self.hub.services;
        let View { filter, locale, reader } = &self.view;
        let context = RenderContext { locale, now: services.clock.now(), reader: reader.as_ref() };
        let mut bytes = Vec::new();
        let mut clock_changed = false;
        for entry in &batch.entries {
            if entry.version <= self.position.version || !filter.shows(&entry.change) {
                continue;
            }
            clock_changed |= match &entry.change {
                Change::Row(row) => row.changed.clock > self.caught_up,
                Change::Departure(_) => true,
            };
            for frame in entry.frames(&batch.epoch, context).iter() {
                if frame.version > self.caught_up {
                    bytes.extend_from_slice(&frame.bytes);
                }
            }
        }
        if clock_changed && let Some(account) = totalled_account(filter) {
            bytes.extend(batch.durations_frame(services, account, &filter.reach, locale).await?);
        }
        self.position.version = self.position.version.max(batch.to);
        if batch.is_complete {
            self.caught_up = self.caught_up.max(batch.to);
        }
        Ok(bytes)
    }
}

fn totalled_account(filter: &ChangeFilter) -> Option<Account> {
    match (&filter.conversation_id, &filter.owner.project_id) {
        (Some(conversation_id), _) => Some(Account::Conversation(conversation_id.clone())),
        (None, Some(project_id)) => Some(Account::Project(project_id.clone())),
        (None, None) => None,
    }
}
