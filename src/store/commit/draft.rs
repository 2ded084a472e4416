//! A batch on its way into the database: loaded and planned as a [`Draft`], then written and committed.
//!
//! A draft can be made while the batch before it commits. On PostgreSQL it is a transaction from the start, and its
//! locks keep it behind any other that has its conversations. On SQLite it reads what has been committed, through a
//! connection of its own, and writes nothing; the caller must not load what an unfinished commit changes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::cache::Cache;
use super::load::{Lacking, load};
use super::open::{ClosedConversation, OpenConversation};
use super::save::{Save, version_count};
use crate::base::id::ConversationId;
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::domain::session::summary::Summary;
use crate::store::db::{Connection, Plan, Result, Sql, Stage, Store, Value, values};
use crate::store::tables::slices::SliceKey;
use crate::store::tables::summaries;

/// About 400 events.
const LARGE_BATCH_VALUES: usize = 8000;

pub struct Draft {
    store: Arc<Store>,
    /// PostgreSQL's transaction, or SQLite's connection for loading.
    connection: Connection,
    takes_locks: bool,
}

/// A batch that is ready to be written. Dropping it rolls back.
pub struct Transaction {
    store: Arc<Store>,
    connection: Connection,
    secrets: Arc<Secrets>,
    /// Those still to run before the numbered ones.
    statements: Vec<Sql>,
    new_summaries: Vec<Summary>,
    /// On PostgreSQL, the first of these takes the change counter.
    numbered: Vec<Sql>,
    /// The highest version that it gives out, once that is known.
    head: Option<i64>,
    changes_rows: bool,
}

impl Draft {
    pub async fn begin(store: Arc<Store>) -> Result<Self> {
        let takes_locks = store.dialect().has_replicas();
        let connection = if takes_locks { store.begin().await? } else { store.loader().await? };
        Ok(Self { store, connection, takes_locks })
    }

    /// A draft that will be abandoned. It reads one moment of the database, and locks nothing.
    pub async fn for_rehearsal(store: Arc<Store>) -> Result<Self> {
        let mut connection = store.reader().await?;
        connection.begin_snapshot().await?;
        Ok(Self { store, connection, takes_locks: false })
    }

    /// One for each of these sorted ids, whether it exists or not. No other replica can change them until the commit.
    pub async fn open(&mut self, ids: &[&ConversationId]) -> Result<Vec<OpenConversation>> {
        if self.takes_locks {
            self.connection.lock_conversations(ids).await?;
        }
        let mut stored = self.connection.conversations(ids).await?;
        stored.sort_by(|one, other| one.conversation.row.id.cmp(&other.conversation.row.id));
        let mut stored = stored.into_iter().peekable();
        let mut opened = Vec::new();
        for id in ids {
            opened.push(match stored.next_if(|loaded| loaded.conversation.row.id == **id) {
                Some(loaded) => OpenConversation::new(id, Some(Box::new(loaded.conversation)), loaded.damage),
                None => OpenConversation::new(id, None, None),
            });
        }
        Ok(opened)
    }

    pub async fn load(&mut self, batch: Vec<Lacking<'_>>) -> Result<()> {
        load(&mut self.connection, batch).await
    }

    pub async fn abandon(self) {
        self.connection.rollback().await;
    }

    /// Plans the writes. On SQLite, where nobody else can change them, the conversations go into the cache.
    pub fn seal(
        self,
        conversations: Vec<ClosedConversation>,
        cache: &mut Cache,
        secrets: Arc<Secrets>,
        now: Instant,
    ) -> Transaction {
        let Self { store, connection, .. } = self;
        let dialect = store.dialect();
        let count: i64 = conversations.iter().map(|closed| version_count(&closed.effects)).sum();
        // PostgreSQL's versions are known only once the counter is taken, so they are counted back from it.
        let head = (!dialect.has_replicas()).then(|| store.issued.fetch_add(count, Ordering::Relaxed) + count);
        let mut remaining = count;
        let mut next_version = || {
            remaining -= 1;
            head.map_or(Value::BeforeHead(remaining), |head| Value::from(head - remaining))
        };
        let mut save = Save::new(now);
        for closed in conversations {
            if let Some(saved) = save.add(closed, &mut next_version)
                && !dialect.has_replicas()
            {
                cache.keep(saved.conversation, saved.newest_turn);
            }
        }
        save.add_sums();

        let mut statements = save.extra;
        statements.extend(save.plan.take_through(Stage::Write));
        let mut numbered = save.plan.take_through(Stage::Numbered);
        if dialect.has_replicas() && !numbered.is_empty() {
            numbered.insert(0, Sql::new("UPDATE meta SET version = version + ? RETURNING version", values![count]));
        }
        let new_summaries = save.new_summaries;
        let head = if count > 0 { head } else { None };
        Transaction { store, connection, secrets, statements, new_summaries, numbered, head, changes_rows: count > 0 }
    }
}

impl Transaction {
    pub fn changes_rows(&self) -> bool {
        self.changes_rows
    }

    /// Call it once the batch ahead has committed. It returns when the next batch should be folded: for a small batch
    /// that is when only its commit is left, and for a large one at once, since the next is likely to be large too.
    ///
    /// `slices` are those of large requests that the batch applies.
    pub async fn write(&mut self, slices: &[SliceKey]) -> Result<()> {
        if !self.store.dialect().has_replicas() {
            let mut opening = Sql::default();
            opening.push_some("UPDATE meta SET version = ?", self.head);
            self.connection = self.store.writer().await?;
            self.connection.begin_with(opening).await?;
            // SQLite's one writer holds the counter anyway.
            self.statements.append(&mut self.numbered);
        }
        for key in slices {
            self.connection.remove_slice(key).await?;
        }
        let value_count: usize = self.statements.iter().map(|sql| sql.values.len()).sum();
        if value_count <= LARGE_BATCH_VALUES {
            self.run_statements().await?;
        }
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        self.run_statements().await?;
        self.write_new_summaries().await?;
        // PostgreSQL gets these with the commit in one message, so the counter is held across no round trip.
        let rows = self.connection.commit_with(self.numbered).await?;
        if let Some(row) = rows.first() {
            self.head = Some(row.get("version")?);
        }
        self.store.commit(self.connection, self.head).await
    }

    async fn run_statements(&mut self) -> Result<()> {
        for sql in std::mem::take(&mut self.statements) {
            self.connection.run(sql).await?;
        }
        Ok(())
    }

    async fn write_new_summaries(&mut self) -> Result<()> {
        let mut plan = Plan::default();
        for mut summary in std::mem::take(&mut self.new_summaries) {
            self.connection.excerpt(&mut summary, &self.secrets).await?;
            summaries::plan_save(&mut plan, &summary);
        }
        self.statements = plan.take_through(Stage::Write);
        self.run_statements().await
    }
}
