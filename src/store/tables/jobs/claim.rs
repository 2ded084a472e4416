//! How workers find, take and return jobs. Looking is a read, so an idle service writes nothing.

use super::record::{COLUMNS, JobRecord, lenient};
use crate::base::id::JobId;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::job::{Job, JobKind};
use crate::store::db::{Result, Sql, Store, values};

/// The first half lets the partial index serve. The second leaves alone a status that only a later release knows.
const IS_QUEUED: &str = "status <> 'failed' AND status IN ('pending', 'running')";
const IS_RESUMABLE: &str = "status = 'failed' AND resumes_left > 0";
const IS_FIRST_IN_LANE: &str = "(lane = '' OR NOT EXISTS (SELECT 1 FROM jobs AS earlier \
    WHERE earlier.conversation_id = jobs.conversation_id AND earlier.lane = jobs.lane \
    AND earlier.status IN ('pending', 'running') AND earlier.sequence < jobs.sequence))";

/// A job that a worker holds.
#[derive(Clone, Debug)]
pub struct Claimed {
    /// Its `attempts` count this one, and its `run_at` is when others may take it over.
    pub record: JobRecord,
    pub claim: i64,
}

/// Which end of a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Oldest,
    Newest,
}

#[derive(Debug)]
pub struct Waiting {
    pub id: JobId,
    pub run_at: Instant,
}

/// A failed job that may run again by itself.
#[derive(Debug)]
pub struct Resumable {
    pub id: JobId,
    pub resumes_left: i64,
    pub created_at: Instant,
    pub run_at: Instant,
}

impl Store {
    /// The next jobs at one end of a queue. From the oldest end this includes jobs that are not due yet.
    pub async fn waiting_jobs(
        &self,
        kind: JobKind,
        lane: &str,
        end: End,
        now: Instant,
        limit: usize,
    ) -> Result<Vec<Waiting>> {
        let select = format!(
            "SELECT id, run_at_ms FROM jobs WHERE kind = ? AND lane = ? AND {IS_QUEUED} AND {IS_FIRST_IN_LANE}"
        );
        let mut sql = Sql::new(select, values![kind.0, lane]);
        match end {
            End::Oldest => sql.push(" ORDER BY run_at_ms LIMIT ?", values![limit]),
            End::Newest => sql.push(" AND run_at_ms <= ? ORDER BY run_at_ms DESC LIMIT ?", values![now, limit]),
        };
        let mut reader = self.reader().await?;
        reader.read(sql, |row| Ok(Waiting { id: lenient(row, "id"), run_at: lenient(row, "run_at_ms") })).await
    }

    /// The failed job that is next in line, among those created after `since`. At the newest end that is the newest
    /// of those which have failed least often. At the oldest end it is the one that has rested longest.
    pub async fn resumable_job(
        &self,
        kind: JobKind,
        end: End,
        since: Instant,
        now: Instant,
    ) -> Result<Option<Resumable>> {
        let order = match end {
            End::Newest => "resumes_left DESC, created_ms DESC",
            End::Oldest => "run_at_ms",
        };
        let select = format!(
            "SELECT id, resumes_left, created_ms, run_at_ms FROM jobs \
            WHERE kind = ? AND {IS_RESUMABLE} AND created_ms > ? AND run_at_ms <= ? ORDER BY {order} LIMIT 1"
        );
        let rows = self.reader().await?.fetch(select, values![kind.0, since, now]).await?;
        Ok(rows.first().map(|row| Resumable {
            id: lenient(row, "id"),
            resumes_left: lenient(row, "resumes_left"),
            created_at: lenient(row, "created_ms"),
            run_at: lenient(row, "run_at_ms"),
        }))
    }

    /// Takes those of these jobs that are still due, and counts the attempt. Others may take them over from `until`.
    pub async fn claim_jobs(&self, ids: &[JobId], now: Instant, until: Instant) -> Result<Vec<Claimed>> {
        self.claim(ids, "status = 'running'", IS_QUEUED, now, until).await
    }

    /// Takes a failed job. A probe uses up none of its resumes, since the job is not to blame for an outage.
    pub async fn claim_failed_job(
        &self,
        id: &JobId,
        is_probe: bool,
        now: Instant,
        until: Instant,
    ) -> Result<Option<Claimed>> {
        let change = format!("resumes_left = resumes_left - {}", i64::from(!is_probe));
        Ok(self.claim(std::slice::from_ref(id), &change, IS_RESUMABLE, now, until).await?.pop())
    }

    async fn claim(
        &self,
        ids: &[JobId],
        change: &str,
        condition: &str,
        now: Instant,
        until: Instant,
    ) -> Result<Vec<Claimed>> {
        let claim = fastrand::i64(1..);
        let mut sql = Sql::new("WITH due AS MATERIALIZED (SELECT id FROM jobs WHERE id IN ", vec![]);
        sql.push_list(ids.iter().map(Into::into).collect());
        sql.push(&format!(" AND {condition} AND run_at_ms <= ?{})", self.dialect().lock_free_rows()), values![now]);
        let update = format!(
            " UPDATE jobs SET {change}, attempts = attempts + 1, claim = ?, run_at_ms = ? \
            WHERE id IN (SELECT id FROM due) RETURNING {COLUMNS}, payload"
        );
        sql.push(&update, values![claim, until]);
        self.writer().await?.read(sql, |row| Ok(Claimed { record: JobRecord::read(row), claim })).await
    }

    /// Puts a job back after a failed attempt.
    pub async fn postpone_job(&self, claimed: &Claimed, error: &Redacted, run_at: Instant) -> Result<()> {
        let update =
            "UPDATE jobs SET status = 'pending', claim = 0, error = ?, run_at_ms = ? WHERE id = ? AND claim = ?";
        self.writer().await?.execute(update, values![error, run_at, &claimed.record.id, claimed.claim]).await?;
        Ok(())
    }

    /// Keeps what a job has done so far, and puts it back at its first place in the queue with a full set of attempts.
    pub async fn save_job_progress(&self, claimed: &Claimed, payload: &str) -> Result<()> {
        let update = "UPDATE jobs SET status = 'pending', claim = 0, attempts = 0, error = NULL, payload = ?, \
            run_at_ms = created_ms WHERE id = ? AND claim = ?";
        self.writer().await?.execute(update, values![payload, &claimed.record.id, claimed.claim]).await?;
        Ok(())
    }

    /// Removes a job whose result changes no conversation.
    pub async fn finish_job(&self, claimed: &Claimed) -> Result<()> {
        let delete = "DELETE FROM jobs WHERE id = ? AND claim = ?";
        self.writer().await?.execute(delete, values![&claimed.record.id, claimed.claim]).await?;
        Ok(())
    }

    /// Fails a job for good, without a word to its conversation.
    pub async fn fail_job(&self, claimed: &Claimed, error: &Redacted, now: Instant) -> Result<()> {
        let update = "UPDATE jobs SET status = 'failed', claim = 0, resumes_left = 0, error = ?, run_at_ms = ? \
            WHERE id = ? AND claim = ?";
        self.writer().await?.execute(update, values![error, now, &claimed.record.id, claimed.claim]).await?;
        Ok(())
    }

    /// Queues again failed jobs that no conversation has a say in.
    pub async fn requeue_jobs(&self, ids: &[JobId], now: Instant) -> Result<()> {
        let update = "UPDATE jobs SET status = 'pending', claim = 0, attempts = 0, run_at_ms = column2 \
            FROM ({rows}) AS k WHERE id = column1 AND status = 'failed'";
        self.writer().await?.for_rows(update, ids.iter().map(|id| values![id, now]).collect()).await?;
        Ok(())
    }

    /// With one server for each database, whatever is claimed at a start was cut off, which is not the job's fault.
    pub async fn free_claims(&self, now: Instant) -> Result<u64> {
        let update = "UPDATE jobs SET status = CASE WHEN status = 'running' THEN 'pending' ELSE status END, \
            claim = 0, attempts = attempts - 1, run_at_ms = ? WHERE claim <> 0";
        self.writer().await?.execute(update, values![now]).await
    }

    /// The payloads of the latest failed jobs that came before this one in its lane and conversation.
    pub async fn failed_payloads_before(&self, job: &Job, limit: usize) -> Result<Vec<String>> {
        let select = "SELECT payload FROM jobs WHERE conversation_id = ? AND lane = ? AND sequence < ? \
            AND status = 'failed' ORDER BY sequence DESC LIMIT ?";
        let sql = Sql::new(select, values![&job.conversation_id, &job.lane, job.sequence, limit]);
        self.reader().await?.read(sql, |row| Ok(lenient(row, "payload"))).await
    }
}
