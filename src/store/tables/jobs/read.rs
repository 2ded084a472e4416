//! The queue as an operator sees it.

use serde::{Deserialize, Serialize};

use super::record::{COLUMNS, JobRecord, lenient, status};
use crate::base::id::{ConversationId, JobId};
use crate::base::named::Named;
use crate::base::time::Instant;
use crate::domain::job::{JobKind, JobStatus};
use crate::domain::owner::Reach;
use crate::store::db::{Page, Result, Sql, Store, values};
use crate::store::tables::reach::visible;

#[derive(Clone, Default)]
pub struct JobFilter {
    pub id: Option<JobId>,
    pub kind: Option<JobKind>,
    pub status: Option<JobStatus>,
    pub conversation_id: Option<ConversationId>,
}

/// A job's place in the list. Cursors hold it as a JSON array.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobPosition(Instant, JobId);

impl JobRecord {
    pub fn position(&self) -> JobPosition {
        JobPosition(self.created_at, self.id.clone())
    }
}

pub struct JobCount {
    pub kind: JobKind,
    pub status: JobStatus,
    pub count: i64,
}

impl Store {
    /// Newest first, and without payloads.
    pub async fn jobs(
        &self,
        filter: &JobFilter,
        reach: &Reach,
        after: Option<&JobPosition>,
        limit: usize,
    ) -> Result<Page<JobRecord>> {
        let mut sql = Sql::new(format!("SELECT {COLUMNS} FROM jobs WHERE TRUE"), vec![]);
        sql.push_some(" AND id = ?", filter.id.as_ref());
        sql.push_some(" AND kind = ?", filter.kind.map(JobKind::as_str));
        sql.push_some(" AND status = ?", filter.status.map(Named::as_str));
        sql.push_some(" AND conversation_id = ?", filter.conversation_id.as_ref());
        if *reach != Reach::All {
            sql.push(" AND EXISTS (SELECT 1 FROM conversations AS c WHERE c.id = conversation_id AND ", vec![]);
            sql.append(&visible(reach)).push(")", vec![]);
        }
        if let Some(JobPosition(created_at, id)) = after {
            sql.push(" AND (created_ms, id) < (?, ?)", values![created_at, id]);
        }
        sql.push(" ORDER BY created_ms DESC, id DESC LIMIT ?", values![limit + 1]);
        let records = self.reader().await?.read(sql, |row| Ok(JobRecord::read(row))).await?;
        Ok(Page::of(records, limit))
    }

    pub async fn job_counts(&self) -> Result<Vec<JobCount>> {
        let select = "SELECT kind, status, count(*) AS jobs FROM jobs GROUP BY kind, status";
        let rows = self.reader().await?.fetch(select, vec![]).await?;
        let counts = rows.iter().map(|row| JobCount {
            kind: JobKind(lenient(row, "kind")),
            status: status(lenient(row, "status")),
            count: lenient(row, "jobs"),
        });
        Ok(counts.collect())
    }
}
