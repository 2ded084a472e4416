//! Reads turns, and what is stored beside them.

use std::collections::HashMap;

use super::sql::{Connection, Row, Sql, values};
use super::{Page, Result, Store};
use crate::domain::clock::Mark;
use crate::domain::files;
use crate::domain::headline::Headline;
use crate::domain::tail::StoredTurn;

pub struct TurnRecord {
    pub stored: StoredTurn,
    pub request: Option<String>,
    pub files: Vec<String>,
}

/// Reads `turn_json` and, in the next column, `tail_json`.
pub(super) fn stored_turn(row: &Row, first: usize) -> Result<StoredTurn> {
    Ok(StoredTurn { turn: row.json(first)?, tail: row.json(first + 1)? })
}

impl Store {
    /// Newest first. `after` is a turn's time, receipt and id.
    pub async fn turns(&self, id: &str, after: Option<&(i64, i64, String)>, limit: usize) -> Result<Page<TurnRecord>> {
        let mut filter = Sql::default();
        if let Some((order_ms, receipt, turn_id)) = after {
            filter.push(" AND (order_ms, order_receipt, t.turn_id) < (?, ?, ?)", values![*order_ms, *receipt, turn_id]);
        }
        filter.push(" ORDER BY order_ms DESC, order_receipt DESC, t.turn_id DESC LIMIT ?", values![limit + 1]);
        Ok(Page::of(self.turn_records(id, &filter).await?, limit))
    }

    pub async fn turn_record(&self, id: &str, turn_id: &str) -> Result<Option<TurnRecord>> {
        Ok(self.turn_records(id, &Sql::new(" AND t.turn_id = ?", values![turn_id])).await?.pop())
    }

    async fn turn_records(&self, id: &str, filter: &Sql) -> Result<Vec<TurnRecord>> {
        let mut connection = self.reader().await?;
        let select = "SELECT turn_json, tail_json, text FROM turns AS t LEFT JOIN turn_texts AS x \
            ON x.conversation_id = t.conversation_id AND x.turn_id = t.turn_id AND kind = 'request' \
            WHERE t.conversation_id = ? AND standing > 0";
        let read =
            |row: &Row| Ok(TurnRecord { stored: stored_turn(row, 0)?, request: row.owned(2)?, files: Vec::new() });
        let mut records = connection.read(Sql::new(select, values![id]).append(filter).clone(), read).await?;

        let writers = records.iter().map(|record| &record.stored).filter(|it| it.tail.moved(&it.turn).writes > 0);
        let select = "SELECT turn_id, path FROM ({rows}) AS k CROSS JOIN writes \
            WHERE conversation_id = column1 AND turn_id = column2 AND path IS NOT NULL";
        let rows = connection.for_rows(select, writers.map(|it| values![id, &it.turn.id]).collect()).await?;
        let mut paths: HashMap<&str, Vec<&str>> = HashMap::new();
        for row in &rows {
            paths.entry(row.text(0)?).or_default().push(row.text(1)?);
        }
        for TurnRecord { stored: StoredTurn { turn, tail }, files, .. } in &mut records {
            let paths = paths.remove(turn.id.as_str()).into_iter().flatten().chain(tail.paths());
            files.extend(files::listed(paths, turn.cwd.as_deref()));
        }
        Ok(records)
    }

    /// The turn alone, if readers can see it.
    pub async fn turn(&self, id: &str, turn_id: &str) -> Result<Option<StoredTurn>> {
        let select =
            "SELECT turn_json, tail_json FROM turns WHERE conversation_id = ? AND turn_id = ? AND standing > 0";
        Ok(self.reader().await?.read(Sql::new(select, values![id, turn_id]), |row| stored_turn(row, 0)).await?.pop())
    }

    /// A turn's `request` or `reply`.
    pub async fn turn_text(&self, id: &str, turn_id: &str, kind: &str) -> Result<Option<String>> {
        let select = "SELECT text FROM turn_texts WHERE conversation_id = ? AND turn_id = ? AND kind = ?";
        let mut texts =
            self.reader().await?.read(Sql::new(select, values![id, turn_id, kind]), |row| row.owned(0)).await?;
        Ok(texts.pop().flatten())
    }

    /// The marks that the turn had when it was read, whatever has moved since.
    pub async fn marks(&self, id: &str, StoredTurn { turn, tail }: &StoredTurn) -> Result<Vec<Mark>> {
        let select = "SELECT mark_json FROM marks WHERE conversation_id = ? AND turn_id = ? AND number < ?";
        let sql = Sql::new(select, values![id, &turn.id, tail.moved(turn).marks]);
        let moved = self.reader().await?.read(sql, |row| row.json(0)).await?;
        Ok([moved, tail.marks.clone()].concat())
    }

    /// The last `limit` headlines that the turn had when it was read, oldest first.
    pub async fn trail(&self, id: &str, stored: &StoredTurn, limit: usize) -> Result<Vec<Headline>> {
        Ok(self.reader().await?.trails(id, std::slice::from_ref(stored), limit).await?.concat())
    }
}

impl Connection {
    /// The last `limit` headlines of each of these turns, in one statement.
    pub(super) async fn trails(&mut self, id: &str, turns: &[StoredTurn], limit: usize) -> Result<Vec<Vec<Headline>>> {
        let ranges = turns.iter().filter_map(|StoredTurn { turn, tail }| {
            let (first, moved) = ((turn.lines.trail_count - limit as i64).max(0), tail.moved(turn).trail);
            (first < moved).then(|| values![id, &turn.id, first, moved])
        });
        let select = "SELECT turn_id, headline_json FROM ({rows}) AS k CROSS JOIN trail \
            WHERE conversation_id = column1 AND turn_id = column2 AND number >= column3 AND number < column4 \
            ORDER BY number";
        let mut moved: HashMap<String, Vec<Headline>> = HashMap::new();
        for row in self.for_rows(select, ranges.collect()).await? {
            moved.entry(row.text(0)?.into()).or_default().push(row.json(1)?);
        }
        let trail = |StoredTurn { turn, tail }: &StoredTurn| {
            let mut lines = moved.remove(&turn.id).unwrap_or_default();
            lines.extend_from_slice(&tail.trail[tail.trail.len().saturating_sub(limit)..]);
            lines
        };
        Ok(turns.iter().map(trail).collect())
    }
}
