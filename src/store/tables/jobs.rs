//! The job queue as workers and operators see it, and model usage. Jobs are added and finished with their batch.

use super::sql::{Row, Sql, values};
use super::{Page, Result, Store};
use crate::domain::conversation::Reach;
use crate::domain::job::{Job, JobKind, JobStatus};
use crate::domain::listed::Listed;

pub struct Claimed {
    pub job: Job,
    pub claim: i64,
    /// Counts this one.
    pub attempt: i64,
}

pub struct JobRecord {
    pub job: Job,
    pub status: JobStatus,
    pub attempts: i64,
    pub error: Option<String>,
    pub created_ms: i64,
    pub due_ms: i64,
}

#[derive(Default)]
pub struct JobFilter {
    pub id: Option<String>,
    pub status: Option<JobStatus>,
    pub conversation_id: Option<String>,
}

#[derive(Debug, Default)]
pub struct Usage {
    /// In UTC, as `2026-03-04`.
    pub day: String,
    pub role: String,
    pub kind: String,
    pub calls: i64,
    pub prompt_tokens: i64,
    pub completion_tokens: i64,
}

fn job(row: &Row) -> Result<Job> {
    Ok(Job { kind: row.listed(0)?, conversation_id: row.text(1)?.into(), subject: row.text(2)?.into() })
}

impl Store {
    /// When the next `limit` jobs of a kind may be claimed, earliest first.
    pub async fn jobs_due(&self, kind: JobKind, limit: usize) -> Result<Vec<i64>> {
        let select = "SELECT due_ms FROM jobs WHERE kind = ? AND status <> 'failed' ORDER BY due_ms LIMIT ?";
        self.reader().await?.read(Sql::new(select, values![kind.as_str(), limit]), |row| row.int(0)).await
    }

    /// Takes up to `limit` due jobs, a dead worker's included. Others may take them over from `until_ms`.
    pub async fn claim(&self, kind: JobKind, limit: usize, now_ms: i64, until_ms: i64) -> Result<Vec<Claimed>> {
        let claim = fastrand::i64(1..);
        let skip = if self.is_shared() { "FOR UPDATE SKIP LOCKED" } else { "" };
        let update = format!(
            "WITH due AS MATERIALIZED (SELECT id FROM jobs WHERE kind = ? AND status <> 'failed' AND due_ms <= ? \
            ORDER BY due_ms LIMIT ? {skip}) \
            UPDATE jobs SET status = 'running', attempts = attempts + 1, claim = ?, due_ms = ? \
            WHERE id IN (SELECT id FROM due) RETURNING kind, conversation_id, subject, attempts"
        );
        let sql = Sql::new(update, values![kind.as_str(), now_ms, limit, claim, until_ms]);
        self.writer().await?.read(sql, |row| Ok(Claimed { job: job(row)?, claim, attempt: row.int(3)? })).await
    }

    pub async fn postpone(&self, claimed: &Claimed, error: &str, due_ms: i64) -> Result<()> {
        let update = "UPDATE jobs SET status = 'pending', claim = 0, error = ?, due_ms = ? WHERE id = ? AND claim = ?";
        self.writer().await?.execute(update, values![error, due_ms, claimed.job.id(), claimed.claim]).await.map(drop)
    }

    /// With one server per database, whatever was running at a start was cut off, which is not its fault.
    pub async fn reclaim_jobs(&self, now_ms: i64) -> Result<u64> {
        let update = "UPDATE jobs SET status = 'pending', claim = 0, attempts = attempts - 1, due_ms = ? WHERE status = 'running'";
        self.writer().await?.execute(update, values![now_ms]).await
    }

    /// Newest first. `after` is a job's time and id.
    pub async fn jobs(
        &self,
        filter: &JobFilter,
        reach: &Reach,
        after: Option<&(i64, String)>,
        limit: usize,
    ) -> Result<Page<JobRecord>> {
        let select =
            "SELECT kind, conversation_id, subject, status, attempts, error, created_ms, due_ms FROM jobs WHERE TRUE";
        let mut sql = Sql::new(select, vec![]);
        sql.push_some(" AND id = ?", filter.id.as_ref());
        sql.push_some(" AND status = ?", filter.status.map(Listed::as_str));
        sql.push_some(" AND conversation_id = ?", filter.conversation_id.as_ref());
        if *reach != Reach::All {
            sql.push(" AND EXISTS (SELECT 1 FROM conversations AS c WHERE c.id = conversation_id AND ", vec![]);
            sql.append(&super::list::visible(reach)).push(")", vec![]);
        }
        if let Some((created_ms, id)) = after {
            sql.push(" AND (created_ms, id) < (?, ?)", values![*created_ms, id]);
        }
        sql.push(" ORDER BY created_ms DESC, id DESC LIMIT ?", values![limit + 1]);
        let read = |row: &Row| {
            let (status, attempts, error) = (row.listed(3)?, row.int(4)?, row.owned(5)?);
            Ok(JobRecord { job: job(row)?, status, attempts, error, created_ms: row.int(6)?, due_ms: row.int(7)? })
        };
        Ok(Page::of(self.reader().await?.read(sql, read).await?, limit))
    }

    pub async fn job_counts(&self) -> Result<Vec<(JobKind, JobStatus, i64)>> {
        let sql = Sql::new("SELECT kind, status, count(*) FROM jobs GROUP BY kind, status", vec![]);
        self.reader().await?.read(sql, |row| Ok((row.listed(0)?, row.listed(1)?, row.int(2)?))).await
    }

    pub async fn add_usage(&self, usage: &Usage) -> Result<()> {
        let upsert = "INSERT INTO model_usage AS u (day, role, kind, calls, prompt_tokens, completion_tokens) \
            VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (day, role, kind) DO UPDATE SET calls = u.calls + excluded.calls, \
            prompt_tokens = u.prompt_tokens + excluded.prompt_tokens, \
            completion_tokens = u.completion_tokens + excluded.completion_tokens";
        let row =
            values![&usage.day, &usage.role, &usage.kind, usage.calls, usage.prompt_tokens, usage.completion_tokens];
        self.writer().await?.execute(upsert, row).await.map(drop)
    }

    pub async fn tokens_used(&self, day: &str, role: &str) -> Result<i64> {
        let select = "SELECT CAST(COALESCE(sum(prompt_tokens + completion_tokens), 0) AS BIGINT) FROM model_usage \
            WHERE day = ? AND role = ?";
        self.reader().await?.int(select, values![day, role]).await
    }

    /// Newest first. `after` is a day, a role and a kind.
    pub async fn usage(&self, after: Option<&(String, String, String)>, limit: usize) -> Result<Page<Usage>> {
        let mut sql =
            Sql::new("SELECT day, role, kind, calls, prompt_tokens, completion_tokens FROM model_usage", vec![]);
        if let Some((day, role, kind)) = after {
            sql.push(" WHERE (day, role, kind) < (?, ?, ?)", values![day, role, kind]);
        }
        sql.push(" ORDER BY day DESC, role DESC, kind DESC LIMIT ?", values![limit + 1]);
        let read = |row: &Row| {
            let (day, role, kind) = (row.text(0)?.into(), row.text(1)?.into(), row.text(2)?.into());
            Ok(Usage {
                day,
                role,
                kind,
                calls: row.int(3)?,
                prompt_tokens: row.int(4)?,
                completion_tokens: row.int(5)?,
            })
        };
        Ok(Page::of(self.reader().await?.read(sql, read).await?, limit))
    }
}
