//! Keeps the table bounded. Each function does one short step, and returns how many jobs that changed.

use crate::base::time::Instant;
use crate::store::db::{Result, Sql, Store, values};

/// Jobs changed in one transaction, so that other writes get a turn in between.
const STEP: usize = 500;

impl Store {
    /// Removes jobs that last failed before this time.
    pub async fn prune_failed_jobs(&self, before: Instant) -> Result<u64> {
        let select = "SELECT id FROM jobs WHERE status = 'failed' AND created_ms <= ? AND run_at_ms <= ? LIMIT ?";
        let delete = Sql::new("DELETE FROM jobs WHERE status = 'failed'", vec![]);
        self.change_found(Sql::new(select, values![before, before, STEP]), delete).await
    }

    /// Fails the pending jobs of a lane, all but the newest `kept`.
    pub async fn fail_lane_overflow(&self, lane: &str, kept: usize, error: &str, now: Instant) -> Result<u64> {
        self.change_found(overflow(lane, "pending", kept), fail_pending(error, now)).await
    }

    /// Removes the failed jobs of a lane, all but the newest `kept`.
    pub async fn prune_lane_failures(&self, lane: &str, kept: usize) -> Result<u64> {
        let delete = Sql::new("DELETE FROM jobs WHERE status = 'failed'", vec![]);
        self.change_found(overflow(lane, "failed", kept), delete).await
    }

    /// Fails the jobs from before this time whose lane is none of these, since no worker will ever take them.
    pub async fn fail_jobs_of_other_lanes(
        &self,
        lanes: &[&str],
        before: Instant,
        error: &str,
        now: Instant,
    ) -> Result<u64> {
        let select = "SELECT id FROM jobs WHERE lane <> '' AND status <> 'failed' AND created_ms <= ?";
        let mut select = Sql::new(select, values![before]);
        for lane in lanes {
            select.push(" AND lane <> ?", values![lane]);
        }
        select.push(" LIMIT ?", values![STEP]);
        let update = "UPDATE jobs SET status = 'failed', claim = 0, error = ?, run_at_ms = ? WHERE status <> 'failed'";
        self.change_found(select, Sql::new(update, values![error, now])).await
    }

    /// Looks with a reader first, so that finding nothing costs the writer nothing.
    async fn change_found(&self, select: Sql, mut change: Sql) -> Result<u64> {
        if self.reader().await?.fetch(select.text.clone(), select.values.clone()).await?.is_empty() {
            return Ok(0);
        }
        change.push(" AND id IN (", vec![]).append(&select).push(")", vec![]);
        self.writer().await?.run(change).await
    }
}

fn overflow(lane: &str, status: &str, kept: usize) -> Sql {
    let select = "SELECT id FROM jobs WHERE lane <> '' AND lane = ? AND status = ? \
        ORDER BY created_ms DESC LIMIT ? OFFSET ?";
    Sql::new(select, values![lane, status, STEP, kept])
}

fn fail_pending(error: &str, now: Instant) -> Sql {
    Sql::new(
        "UPDATE jobs SET status = 'failed', error = ?, run_at_ms = ? WHERE status = 'pending'",
        values![error, now],
    )
}
