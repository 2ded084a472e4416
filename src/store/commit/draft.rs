//! A batch on its way into the database: loaded and planned as a [`Draft`], then written and committed.
//!
//! A draft can be made while the batch before it commits. On PostgreSQL it is a transaction from the start, and its
//! locks keep it behind any other that has its conversations. On SQLite it reads what has been committed, through a
//! connection of its own, and writes nothing; the caller must not load what an unfinished commit changes.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::plan::{Plan, version_count};
use super::sql::{Connection, Handle, Sql, values};
use super::summaries::SummaryEdit;
use super::{Backend, Result, Store};
use crate::domain::conversation::Conversation;
use crate::domain::fold::{Need, Part, Subject, Working};

/// SQLite passes over its whole page cache in most commits, so a small batch does best with one that just holds a few
/// thousand live conversations. A large batch needs room for all the pages that it changes.
const CACHE_KIB: u32 = 8192;
const LARGE_CACHE_KIB: u32 = 24_576;
/// About 400 events.
const LARGE_BATCH_VALUES: usize = 8000;

pub struct Draft {
    store: Arc<Store>,
    now_ms: i64,
    /// PostgreSQL's transaction, or SQLite's connection for loading.
    connection: Connection,
    /// On PostgreSQL, until they can be given versions.
    unnumbered: Vec<Working>,
    plan: Plan,
    statements: Vec<Sql>,
    summaries: Vec<SummaryEdit>,
    /// The highest version given out, if any row changed.
    version: Option<i64>,
}

/// A draft whose writing has begun. Dropping it rolls back.
pub struct Transaction {
    store: Arc<Store>,
    connection: Connection,
    /// Those still to run.
    statements: Vec<Sql>,
    summaries: Vec<SummaryEdit>,
    version: Option<i64>,
}

impl Draft {
    pub async fn begin(store: Arc<Store>, now_ms: i64) -> Result<Self> {
        let connection = match &store.backend {
            Backend::Sqlite { loader, .. } => Connection::new(Handle::Sqlite(loader.acquire().await?)),
            Backend::Postgres { .. } => store.begin().await?,
        };
        Ok(Self {
            connection,
            unnumbered: Vec::new(),
            plan: Plan::new(store.is_shared()),
            statements: Vec::new(),
            summaries: Vec::new(),
            version: None,
            store,
            now_ms,
        })
    }

    /// Those that exist. Other replicas cannot change any of them until the commit.
    pub async fn conversations(&mut self, ids: &[&str]) -> Result<Vec<Conversation>> {
        self.connection.conversations(ids).await
    }

    /// Whatever is stored for these needs, each part with its conversation's id.
    pub async fn parts(&mut self, needs: &[(&str, &Need)]) -> Result<Vec<(String, Part)>> {
        self.connection.parts(needs).await
    }

    /// Takes a finished working copy. On SQLite, where nobody else can change it, it comes back as it will be stored.
    pub fn add(&mut self, mut working: Working) -> Option<Working> {
        self.plan.parts(&mut working, self.now_ms);
        self.summaries.extend(SummaryEdit::of(&working));
        if self.store.is_shared() {
            self.unnumbered.push(working);
            return None;
        }
        let count = version_count(&working);
        let mut version = self.store.issued.fetch_add(count, Ordering::Relaxed);
        self.plan.conversation(&mut working, &mut version, self.now_ms);
        self.version = self.version.max((count > 0).then_some(version));
        Some(working)
    }

    /// Does all that can be done before the batch ahead has committed. Returns whether any row changed.
    pub async fn seal(&mut self) -> Result<bool> {
        if self.store.is_shared() {
            write(&mut self.connection, self.plan.take(), std::mem::take(&mut self.summaries)).await?;
            // Taking numbers locks the counter until the commit, which is what makes them commit in order. It comes as
            // late as it can, and before the totals, so that replicas never wait for each other's totals in a circle.
            let count: i64 = self.unnumbered.iter().map(version_count).sum();
            if count > 0 {
                let take = "UPDATE meta SET version = version + ? RETURNING version";
                self.version = Some(self.connection.int(take, values![count]).await?);
            }
            let mut version = self.version.unwrap_or(0) - count;
            self.unnumbered.iter_mut().for_each(|working| self.plan.conversation(working, &mut version, self.now_ms));
        }
        self.statements = self.plan.take();
        Ok(self.version.is_some())
    }

    /// Call once the batch ahead has committed. Returns when the next batch should be folded: a small batch leaves only
    /// its commit, and a large one half of its statements too, since the next is likely to take as long as both.
    pub async fn write(self) -> Result<Transaction> {
        let Self { store, mut connection, statements: mut first, summaries, version, .. } = self;
        let is_large = first.iter().map(|sql| sql.values.len()).sum::<usize>() > LARGE_BATCH_VALUES;
        let statements = first.split_off(if is_large { first.len() / 2 } else { first.len() });
        if !store.is_shared() {
            let cache_kib = if is_large { LARGE_CACHE_KIB } else { CACHE_KIB };
            let mut opening = Sql::new(format!("PRAGMA cache_size = -{cache_kib};"), vec![]);
            opening.push_some("UPDATE meta SET version = ?", version);
            connection = store.writer().await?;
            connection.begin_with(opening).await?;
        }
        run(&mut connection, first).await?;
        Ok(Transaction { store, connection, statements, summaries, version })
    }
}

async fn write(connection: &mut Connection, statements: Vec<Sql>, summaries: Vec<SummaryEdit>) -> Result<()> {
    run(connection, statements).await?;
    // An excerpt is read back from the turns, which the statements above have just stored.
    for edit in summaries {
        let (text, mut plan) = (connection.change_summary(&edit).await?, Plan::new(connection.is_postgres()));
        text.iter().for_each(|text| plan.index(&edit.conversation_id, &Subject::Summary(edit.id.clone()), text));
        run(connection, plan.take()).await?;
    }
    Ok(())
}

async fn run(connection: &mut Connection, statements: Vec<Sql>) -> Result<()> {
    for sql in statements {
        connection.execute(sql.text, sql.values).await?;
    }
    Ok(())
}

impl Transaction {
    pub async fn commit(mut self) -> Result<()> {
        write(&mut self.connection, self.statements, self.summaries).await?;
        self.store.commit(self.connection, self.version).await
    }
}
