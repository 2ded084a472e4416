//! A stretch of changes. Each is read once, and written once for all the clients that would get the same bytes.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::time::Instant;

use super::cursor::Cursor;
use super::frames::{self, Frame};
use crate::domain::owner::Reach;
use crate::domain::totals::Account;
use crate::domain::words::locale::Locale;
use crate::service::Services;
use crate::store::{AccountTotals, Change, ChangeFilter, Head, Result, Store, Versioned};
use crate::wire::figures::{Durations, RenderContext, TaskDuration, Timing, Usage};
use crate::wire::page::{self, LIMIT_DEFAULT};
use crate::wire::stream::DURATIONS_EVENT;

/// With the number of batches that the hub keeps, this bounds what slow clients can hold.
const CHANGES_MAX: usize = 128;

pub struct Batch {
    pub epoch: String,
    /// It holds the changes after this version, up to `to`.
    pub from: i64,
    pub to: i64,
    /// Nothing more had been committed when it was read.
    pub is_complete: bool,
    pub entries: Vec<Entry>,
    pub read_at: Instant,
    durations: tokio::sync::Mutex<Vec<WrittenDurations>>,
}

struct WrittenDurations {
    account: Account,
    reach: Reach,
    language: &'static str,
    bytes: Vec<u8>,
}

pub struct Entry {
    pub version: i64,
    pub change: Change,
    written: Mutex<Vec<WrittenChange>>,
}

struct WrittenChange {
    language: &'static str,
    unread: Option<bool>,
    frames: Arc<[Frame]>,
}

impl Batch {
    /// The next changes after `from`, no further than `head`.
    pub async fn read(store: &Store, from: i64, head: Head, filter: &ChangeFilter) -> Result<Self> {
        let changes = store.changes(from, head.version, filter, CHANGES_MAX).await?;
        let entry = |Versioned { version, change }| Entry { version, change, written: Mutex::default() };
        Ok(Self {
            epoch: head.epoch,
            from,
            to: changes.until,
            is_complete: changes.until >= head.version,
            entries: changes.items.into_iter().map(entry).collect(),
            read_at: Instant::now(),
            durations: Default::default(),
        })
    }

    pub async fn durations_frame(
        &self,
        services: &Services,
        account: Account,
        reach: &Reach,
        locale: &'static Locale,
    ) -> Result<Vec<u8>> {
        let language = locale.code();
        let mut written = self.durations.lock().await;
        for known in written.iter() {
            if known.account == account && known.reach == *reach && known.language == language {
                return Ok(known.bytes.clone());
            }
        }
        let totals = services.store.durations(&account, reach, None, LIMIT_DEFAULT).await?;
        let context = RenderContext { locale, now: services.clock.now(), reader: None };
        let bytes = frames::event(DURATIONS_EVENT, None, &durations_reply(totals, context));
        written.push(WrittenDurations { account, reach: reach.clone(), language, bytes: bytes.clone() });
        Ok(bytes)
    }
}

impl Entry {
    pub fn frames(&self, epoch: &str, context: RenderContext) -> Arc<[Frame]> {
        let language = context.locale.code();
        let unread = match (&self.change, context.reader) {
            (Change::Row(row), Some(reader)) => Some(row.is_unread_for(reader)),
            _ => None,
        };
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(same) = written.iter().find(|known| known.language == language && known.unread == unread) {
            return same.frames.clone();
        }
        let id = Cursor { epoch: epoch.to_owned(), version: self.version };
        let frames: Arc<[Frame]> = frames::of_change(&self.change, &id, context).into();
        written.push(WrittenChange { language, unread, frames: frames.clone() });
        frames
    }
}

/// The reply of `/v1/durations`, which is also the data of the event `durations`.
pub fn durations_reply(totals: AccountTotals, context: RenderContext) -> Durations {
    let last_task = if totals.tasks.more { totals.tasks.items.last() } else { None };
    let next_cursor = last_task.map(|task| page::cursor(&[&task.task_id]));
    let mut tasks = Vec::new();
    for task in totals.tasks.items {
        let timing = Timing::of(&task.totals, context);
        tasks.push(TaskDuration { task_id: task.task_id, timing, usage: Usage::of(&task.totals) });
    }
    let timing = Timing::of(&totals.whole, context);
    Durations { timing, usage: Usage::of(&totals.whole), tasks, next_cursor, warnings: Vec::new() }
}
