//! What changed since a version. A row keeps only its latest version, so catching up and coalescing are one query.

use std::sync::Arc;

use super::reach::visible;
use super::reads::numbered_row;
use crate::base::id::ConversationId;
use crate::domain::conversation::{self, Departure};
use crate::domain::owner::{Owner, Reach};
use crate::store::db::{Connection, Result, Row, Sql, Store, values};

/// A stretch of versions this short is walked in order, whatever the filter.
const SHORT_STRETCH: i64 = 1000;
/// A filter that has fewer rows than this is quicker to read whole than a long stretch is to walk.
const FEW_ROWS: i64 = 2000;
/// Bounds one statement that walks past other owners' changes.
const WALKED_VERSIONS_MAX: i64 = 50_000;

#[derive(Debug)]
pub enum Change {
    Row(Box<conversation::Row>),
    Departure(Departure),
}

pub struct Versioned {
    pub version: i64,
    pub change: Change,
}

pub struct Changes {
    /// In commit order. Damaged ones are left out.
    pub items: Vec<Versioned>,
    /// Every change up to this version has been looked at.
    pub until: i64,
}

/// Which conversations a stream follows.
#[derive(Clone, PartialEq)]
pub struct ChangeFilter {
    pub reach: Arc<Reach>,
    /// A part that is `None` matches any owner.
    pub owner: Owner,
    pub conversation_id: Option<ConversationId>,
}

impl ChangeFilter {
    pub fn everything() -> Self {
        Self { reach: Arc::new(Reach::All), owner: Owner::default(), conversation_id: None }
    }

    /// A departure shows if it takes a row out of the filter.
    pub fn shows(&self, change: &Change) -> bool {
        match change {
            Change::Row(row) => self.covers(&row.id, &row.owner),
            Change::Departure(Departure { id, from, to, .. }) => {
                self.covers(id, from) && !to.as_ref().is_some_and(|to| self.covers(id, to))
            }
        }
    }

    fn covers(&self, id: &ConversationId, owner: &Owner) -> bool {
        self.conversation_id.as_ref().is_none_or(|wanted| wanted == id)
            && (self.owner.project_id.is_none() || self.owner.project_id == owner.project_id)
            && (self.owner.user_id.is_none() || self.owner.user_id == owner.user_id)
            && self.reach.covers(owner)
    }

    fn is_everything(&self) -> bool {
        *self.reach == Reach::All && self.owner == Owner::default() && self.conversation_id.is_none()
    }

    fn condition(&self) -> Sql {
        let mut condition = visible(&self.reach);
        condition.push_some(" AND id = ?", self.conversation_id.as_ref());
        condition.push_some(" AND project_id = ?", self.owner.project_id.as_ref());
        condition.push_some(" AND user_id = ?", self.owner.user_id.as_ref());
        condition
    }
}

impl Store {
    /// The first changes after `after` and up to `until`. Rows outside the filter are not read, but departures are.
    pub async fn changes(&self, after: i64, mut until: i64, filter: &ChangeFilter, limit: usize) -> Result<Changes> {
        if until <= after {
            return Ok(Changes { items: Vec::new(), until: after });
        }
        let mut connection = self.reader().await?;
        let is_long = until - after > SHORT_STRETCH;
        let by_owner = is_long && !filter.is_everything() && has_few_rows(&mut connection, filter).await?;
        if !by_owner && !filter.is_everything() {
            until = until.min(after + WALKED_VERSIONS_MAX);
        }
        // An index cannot serve `+version`, which leaves the planner the owner's.
        let version = if by_owner { "+version" } else { "version" };
        let mut sql = Sql::new(
            format!(
                "SELECT * FROM (SELECT version, row_json, CAST(NULL AS TEXT) AS departure_json FROM conversations \
                WHERE {version} > ? AND {version} <= ? AND "
            ),
            values![after, until],
        );
        sql.append(&filter.condition()).push(
            &format!(
                " ORDER BY {version} LIMIT {limit}) AS changed UNION ALL \
                SELECT * FROM (SELECT version, CAST(NULL AS TEXT), departure_json FROM departures \
                WHERE version > ? AND version <= ? ORDER BY version LIMIT {limit}) AS departed \
                ORDER BY version LIMIT {limit}"
            ),
            values![after, until],
        );
        let rows = connection.fetch(sql.text, sql.values).await?;
        let mut items = Vec::new();
        for row in &rows {
            let version = row.get("version")?;
            if rows.len() == limit {
                until = version;
            }
            match read_change(row) {
                Ok(change) => items.push(Versioned { version, change }),
                Err(error) => tracing::warn!(version, %error, "a damaged change is left out of the stream"),
            }
        }
        Ok(Changes { items, until })
    }
}

async fn has_few_rows(connection: &mut Connection, filter: &ChangeFilter) -> Result<bool> {
    let mut sql = Sql::new("SELECT count(*) FROM (SELECT 1 FROM conversations WHERE ", Vec::new());
    sql.append(&filter.condition()).push(" LIMIT ?) AS owned", values![FEW_ROWS]);
    Ok(connection.int(sql.text, sql.values).await? < FEW_ROWS)
}

fn read_change(row: &Row) -> Result<Change> {
    match row.json("departure_json")? {
        Some(departure) => Ok(Change::Departure(departure)),
        None => Ok(Change::Row(Box::new(numbered_row(row)?))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{Database, plan};

    #[tokio::test]
    async fn a_viewers_rows_are_found_without_reading_the_others() {
        let database = Database::sqlite().await;
        for projects in [vec![], vec!["shop".into()]] {
            let reach = Arc::new(Reach::Only { projects, user_id: Some("u1".into()) });
            let mut sql = Sql::new("SELECT row_json FROM conversations WHERE +version > 7 AND ", Vec::new());
            sql.append(&ChangeFilter { reach, ..ChangeFilter::everything() }.condition());
            let plan = plan(&database.store, sql).await;
            assert!(!plan.contains("SCAN"), "{plan}");
        }
    }
}
