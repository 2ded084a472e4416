//! How far a model has read a long session. It is the job's own state, and no reader sees it.

use crate::base::id::SummaryId;
use crate::domain::session::stretches::Progress;
use crate::store::db::{Result, Sql, Store, to_json, values};

impl Store {
    pub async fn summary_progress(&self, id: &SummaryId) -> Result<Option<Progress>> {
        let select = Sql::new("SELECT progress_json FROM summaries WHERE id = ?", values![id]);
        // A damaged document only means that the session is read again.
        let stored = self.reader().await?.read_one(select, |row| Ok(row.json("progress_json").ok())).await?;
        Ok(stored.flatten())
    }

    pub async fn save_summary_progress(&self, id: &SummaryId, progress: &Progress) -> Result<()> {
        let mut connection = self.begin().await?;
        let update = "UPDATE summaries SET progress_json = ? WHERE id = ? AND provenance = 'excerpt'";
        connection.execute(update, values![to_json(progress), id]).await?;
        self.commit(connection, None).await
    }

    /// Lets a summary into the context whose session's work was only heard of after its end.
    pub async fn note_late_work(&self, id: &SummaryId) -> Result<()> {
        let mut connection = self.begin().await?;
        connection.execute("UPDATE summaries SET is_empty = 0 WHERE id = ?", values![id]).await?;
        self.commit(connection, None).await
    }
}
