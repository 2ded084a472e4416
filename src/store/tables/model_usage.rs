//! What the service's own model calls cost, by day, role and kind of job.

use serde::{Deserialize, Serialize};

use crate::store::db::{Page, Result, Row, Sql, Store, values};

#[derive(Debug, Default)]
pub struct ModelUsage {
    /// In UTC, as `2026-03-04`.
    pub day: String,
    pub role: String,
    pub kind: String,
    pub calls: i64,
    pub prompt_tokens: i64,
    pub completion_tokens: i64,
}

/// A day, a role and a kind. Cursors hold them as a JSON array.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsagePosition(String, String, String);

impl ModelUsage {
    pub fn position(&self) -> UsagePosition {
        UsagePosition(self.day.clone(), self.role.clone(), self.kind.clone())
    }

    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            day: row.get("day")?,
            role: row.get("role")?,
            kind: row.get("kind")?,
            calls: row.get("calls")?,
            prompt_tokens: row.get("prompt_tokens")?,
            completion_tokens: row.get("completion_tokens")?,
        })
    }
}

impl Store {
    pub async fn add_model_usage(&self, usage: &ModelUsage) -> Result<()> {
        let upsert = "INSERT INTO model_usage AS u (day, role, kind, calls, prompt_tokens, completion_tokens) \
            VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (day, role, kind) DO UPDATE SET calls = u.calls + excluded.calls, \
            prompt_tokens = u.prompt_tokens + excluded.prompt_tokens, \
            completion_tokens = u.completion_tokens + excluded.completion_tokens";
        let ModelUsage { day, role, kind, calls, prompt_tokens, completion_tokens } = usage;
        self.writer().await?.execute(upsert, values![day, role, kind, calls, prompt_tokens, completion_tokens]).await?;
        Ok(())
    }

    pub async fn tokens_used(&self, day: &str, role: &str) -> Result<i64> {
        let select = "SELECT CAST(sum(prompt_tokens + completion_tokens) AS BIGINT) FROM model_usage \
            WHERE day = ? AND role = ?";
        self.reader().await?.int(select, values![day, role]).await
    }

    /// Newest first.
    pub async fn model_usage(&self, after: Option<&UsagePosition>, limit: usize) -> Result<Page<ModelUsage>> {
        let select = "SELECT day, role, kind, calls, prompt_tokens, completion_tokens FROM model_usage";
        let mut sql = Sql::new(select, vec![]);
        if let Some(UsagePosition(day, role, kind)) = after {
            sql.push(" WHERE (day, role, kind) < (?, ?, ?)", values![day, role, kind]);
        }
        sql.push(" ORDER BY day DESC, role DESC, kind DESC LIMIT ?", values![limit + 1]);
        Ok(Page::of(self.reader().await?.read(sql, ModelUsage::read).await?, limit))
    }
}
