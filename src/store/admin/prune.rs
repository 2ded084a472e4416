//! Forgets old departures, and gives a SQLite file's free space back. Each call is one short step.

use crate::base::time::Instant;
use crate::store::db::{Dialect, Result, Store, values};

/// Rows removed or pages freed in one transaction, so that other writes get a turn in between.
const STEP: usize = 500;

impl Store {
    /// Returns whether there may be more.
    pub async fn prune_departures(&self, before: Instant) -> Result<bool> {
        let newest_to_go = "SELECT max(version) FROM \
            (SELECT version, at_ms FROM departures ORDER BY version LIMIT ?) AS oldest WHERE at_ms <= ?";
        let version = self.reader().await?.int(newest_to_go, values![STEP, before]).await?;
        if version == 0 {
            return Ok(false);
        }
        // Cursors are refused first, so none is honoured without its departures. Each statement commits by itself,
        // so the change counter is held across no round trip.
        let mut writer = self.writer().await?;
        writer
            .execute("UPDATE meta SET pruned_version = ? WHERE pruned_version < ?", values![version, version])
            .await?;
        writer.execute("DELETE FROM departures WHERE version <= ?", values![version]).await?;
        Ok(true)
    }

    /// Returns whether there may be more. The last step also scrubs the file. PostgreSQL has its own vacuum.
    pub async fn shrink(&self) -> Result<bool> {
        if self.dialect() == Dialect::Postgres {
            return Ok(false);
        }
        let mut writer = self.writer().await?;
        let free_pages = writer.int("PRAGMA freelist_count", vec![]).await?;
        if free_pages > 0 {
            writer.execute(format!("PRAGMA incremental_vacuum({STEP})"), vec![]).await?;
            let pages_left = writer.int("PRAGMA freelist_count", vec![]).await?;
            if 0 < pages_left && pages_left < free_pages {
                return Ok(true);
            }
        }
        drop(writer);
        self.scrub().await?;
        Ok(false)
    }
}
