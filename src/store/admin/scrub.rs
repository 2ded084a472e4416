//! Removes the traces that deleted conversations leave.
//!
//! SQLite overwrites deleted rows at once. What is left are their words in the search index, the earlier states of
//! pages in the write-ahead log, and their users' names in the reports.

use crate::base::id::UserId;
use crate::domain::owner::Reach;
use crate::store::db::{Dialect, Result, Store, values};

/// Pages of the search index that one transaction rewrites.
const MERGE_STEP_PAGES: i64 = 64;

impl Store {
    /// It works in short transactions, and other writes get their turns in between. PostgreSQL's vacuum does the rest
    /// there.
    pub async fn scrub(&self) -> Result<()> {
        if self.dialect() == Dialect::Sqlite {
            self.purge_deleted_words().await?;
            self.truncate_log().await?;
        }
        Ok(())
    }

    /// Call it once the user's conversations within reach are deleted.
    pub async fn forget_user(&self, user_id: &UserId, reach: &Reach) -> Result<()> {
        while self.settle_reports().await? {}
        while self.disown_reports(user_id, reach).await? {}
        self.scrub().await
    }

    /// Merges the search index into one segment, which leaves out what was deleted.
    async fn purge_deleted_words(&self) -> Result<()> {
        let _only_purge = self.purging.lock().await;
        let removals = self.reader().await?.int("SELECT removals FROM search_upkeep", vec![]).await?;
        if removals == 0 {
            return Ok(());
        }
        // A negative count begins a merge of all segments, and a positive one goes on with it.
        self.merge_search_index(-MERGE_STEP_PAGES).await?;
        while self.merge_search_index(MERGE_STEP_PAGES).await? {}
        self.writer().await?.execute("UPDATE search_upkeep SET removals = removals - ?", values![removals]).await?;
        Ok(())
    }

    /// Returns whether there was anything to merge.
    async fn merge_search_index(&self, pages: i64) -> Result<bool> {
        const COUNT_CHANGES: &str = "SELECT total_changes()";
        let mut writer = self.begin().await?;
        let changes_before = writer.int(COUNT_CHANGES, vec![]).await?;
        writer.execute("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", values![pages]).await?;
        // The command itself counts as one change.
        let has_merged = writer.int(COUNT_CHANGES, vec![]).await? - changes_before > 1;
        self.commit(writer, None).await?;
        Ok(has_merged)
    }
}
