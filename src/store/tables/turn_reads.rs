//! Reads turns in two steps: first the turns and the size of what is stored beside them, and then that too.

use std::collections::HashMap;

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use super::tail::StoredTurn;
use crate::base::id::{ConversationId, TurnId};
use crate::base::redacted::Redacted;
use crate::domain::turn::files;
use crate::domain::turn::headline::Headline;
use crate::domain::turn::marks::Mark;
use crate::store::db::{Connection, Result, Row, Sql, Store, values};

/// What a turn takes in a reply besides its texts, and what each of its files usually takes.
const TURN_BYTES: usize = 1024;
const FILE_BYTES: usize = 100;

const SELECT_TURNS: &str = "SELECT turn_id, order_ms, order_receipt, turn_json, tail_json, \
    (SELECT CAST(COALESCE(sum(octet_length(text)), 0) AS BIGINT) FROM turn_texts AS texts \
    WHERE texts.conversation_id = turns.conversation_id AND texts.turn_id = turns.turn_id) AS text_bytes \
    FROM turns WHERE conversation_id = ? AND standing > 0";

#[derive(Clone, Debug, Serialize_tuple, Deserialize_tuple)]
pub struct TurnPosition {
    order_ms: i64,
    order_receipt: i64,
    turn_id: TurnId,
}

pub struct ListedTurn {
    pub stored: StoredTurn,
    /// About how large its [`TurnRecord`] is.
    pub bytes: usize,
}

pub struct ListedTurns {
    /// Damaged ones are left out.
    pub turns: Vec<ListedTurn>,
    pub next: Option<TurnPosition>,
}

pub struct TurnRecord {
    pub stored: StoredTurn,
    pub request: Option<Redacted>,
    pub reply: Option<Redacted>,
    pub output: Option<Redacted>,
    pub files: Vec<String>,
}

fn listed_turn(row: &Row) -> Result<ListedTurn> {
    let stored = StoredTurn::read(row)?;
    let text_bytes = row.get::<i64>("text_bytes")? as usize;
    let bytes = TURN_BYTES + text_bytes + stored.turn.write_count.max(0) as usize * FILE_BYTES;
    Ok(ListedTurn { stored, bytes })
}

fn position(row: &Row) -> Result<TurnPosition> {
    Ok(TurnPosition {
        order_ms: row.get("order_ms")?,
        order_receipt: row.get("order_receipt")?,
        turn_id: row.get("turn_id")?,
    })
}

impl Store {
    /// Newest first. The page ends with the last turn that fits in `bytes_max`, but always has room for its first.
    pub async fn turns(
        &self,
        id: &ConversationId,
        after: Option<&TurnPosition>,
        limit: usize,
        bytes_max: usize,
    ) -> Result<ListedTurns> {
        let mut sql = Sql::new(SELECT_TURNS, values![id]);
        if let Some(after) = after {
            let place = values![after.order_ms, after.order_receipt, &after.turn_id];
            sql.push(" AND (order_ms, order_receipt, turn_id) < (?, ?, ?)", place);
        }
        sql.push(" ORDER BY order_ms DESC, order_receipt DESC, turn_id DESC LIMIT ?", values![limit + 1]);
        let rows = self.reader().await?.fetch(sql.text, sql.values).await?;

        let mut turns = Vec::new();
        let mut bytes = 0;
        let mut passed = 0;
        for row in rows.iter().take(limit) {
            match listed_turn(row) {
                Ok(turn) if !turns.is_empty() && bytes + turn.bytes > bytes_max => break,
                Ok(turn) => {
                    bytes += turn.bytes;
                    turns.push(turn);
                }
                Err(error) => tracing::warn!(conversation_id = id.as_str(), %error, "a damaged turn is left out"),
            }
            passed += 1;
        }
        let next = if passed < rows.len() { Some(position(&rows[passed - 1])?) } else { None };
        Ok(ListedTurns { turns, next })
    }

    /// One turn, if readers can see it.
    pub async fn turn(&self, id: &ConversationId, turn_id: &TurnId) -> Result<Option<ListedTurn>> {
        let sql = Sql::new(format!("{SELECT_TURNS} AND turn_id = ?"), values![id, turn_id]);
        self.reader().await?.read_one(sql, listed_turn).await
    }

    /// Adds their texts and files to these turns.
    pub async fn turn_records(&self, id: &ConversationId, turns: Vec<ListedTurn>) -> Result<Vec<TurnRecord>> {
        self.reader().await?.turn_records(id, turns.into_iter().map(|turn| turn.stored).collect()).await
    }

    /// A turn's `request`, `reply` or `output`.
    pub async fn turn_text(&self, id: &ConversationId, turn_id: &TurnId, kind: &str) -> Result<Option<Redacted>> {
        let select = "SELECT text FROM turn_texts WHERE conversation_id = ? AND turn_id = ? AND kind = ?";
        self.reader().await?.read_one(Sql::new(select, values![id, turn_id, kind]), |row| row.get("text")).await
    }

    /// The marks that the turn had when it was read, whatever has moved since.
    pub async fn marks(&self, id: &ConversationId, stored: &StoredTurn) -> Result<Vec<Mark>> {
        if stored.moved().marks == 0 {
            return Ok(stored.tail.marks.clone());
        }
        let select =
            "SELECT mark_json FROM marks WHERE conversation_id = ? AND turn_id = ? AND number < ? ORDER BY number";
        let sql = Sql::new(select, values![id, &stored.turn.id, stored.moved().marks]);
        let mut marks = self.reader().await?.read(sql, |row| row.json("mark_json")).await?;
        marks.extend_from_slice(&stored.tail.marks);
        Ok(marks)
    }

    /// The last `limit` headlines that the turn had when it was read, oldest first.
    pub async fn trail(&self, id: &ConversationId, stored: &StoredTurn, limit: usize) -> Result<Vec<Headline>> {
        Ok(self.reader().await?.trails(id, std::slice::from_ref(stored), limit).await?.concat())
    }
}

impl Connection {
    /// Adds their texts and files to these turns.
    pub async fn turn_records(&mut self, id: &ConversationId, turns: Vec<StoredTurn>) -> Result<Vec<TurnRecord>> {
        let mut texts = self.texts_by_turn(id, &turns).await?;
        let mut paths = self.moved_paths_by_turn(id, &turns).await?;
        let mut records = Vec::new();
        for stored in turns {
            let mut own_texts = texts.remove(&stored.turn.id).unwrap_or_default();
            let moved_paths = paths.remove(&stored.turn.id).unwrap_or_default();
            let written = moved_paths.iter().map(String::as_str).chain(stored.tail.paths());
            let mut files = Vec::from_iter(files::listed(written, stored.turn.cwd.as_deref()));
            // Writes may have been stored before a late start revealed a quiet origin.
            if stored.turn.is_quiet {
                files.clear();
            }
            records.push(TurnRecord {
                request: own_texts.remove("request"),
                reply: own_texts.remove("reply"),
                output: if stored.turn.has_output { own_texts.remove("output") } else { None },
                files,
                stored,
            });
        }
        Ok(records)
    }

    async fn texts_by_turn(
        &mut self,
        id: &ConversationId,
        turns: &[StoredTurn],
    ) -> Result<HashMap<TurnId, HashMap<String, Redacted>>> {
        let select = "SELECT turn_id, kind, text FROM ({rows}) AS k CROSS JOIN turn_texts \
            WHERE conversation_id = column1 AND turn_id = column2";
        let keys = turns.iter().map(|stored| values![id, &stored.turn.id]).collect();
        let mut texts: HashMap<TurnId, HashMap<String, Redacted>> = HashMap::new();
        for row in self.for_rows(select, keys).await? {
            texts.entry(row.get("turn_id")?).or_default().insert(row.get("kind")?, row.get("text")?);
        }
        Ok(texts)
    }

    async fn moved_paths_by_turn(
        &mut self,
        id: &ConversationId,
        turns: &[StoredTurn],
    ) -> Result<HashMap<TurnId, Vec<String>>> {
        let select = "SELECT turn_id, path FROM ({rows}) AS k CROSS JOIN writes \
            WHERE conversation_id = column1 AND turn_id = column2 AND path IS NOT NULL";
        let writers = turns.iter().filter(|stored| stored.moved().writes > 0);
        let mut paths: HashMap<TurnId, Vec<String>> = HashMap::new();
        for row in self.for_rows(select, writers.map(|stored| values![id, &stored.turn.id]).collect()).await? {
            paths.entry(row.get("turn_id")?).or_default().push(row.get("path")?);
        }
        Ok(paths)
    }

    /// The last `limit` headlines of each of these turns.
    pub async fn trails(
        &mut self,
        id: &ConversationId,
        turns: &[StoredTurn],
        limit: usize,
    ) -> Result<Vec<Vec<Headline>>> {
        let mut ranges = Vec::new();
        for stored in turns {
            let first = (stored.turn.lines.trail_count - limit as i64).max(0);
            if first < stored.moved().trail {
                ranges.push(values![id, &stored.turn.id, first, stored.moved().trail]);
            }
        }
        let select = "SELECT turn_id, headline_json FROM ({rows}) AS k CROSS JOIN trail \
            WHERE conversation_id = column1 AND turn_id = column2 AND number >= column3 AND number < column4 \
            ORDER BY number";
        let mut moved: HashMap<TurnId, Vec<Headline>> = HashMap::new();
        for row in self.for_rows(select, ranges).await? {
            moved.entry(row.get("turn_id")?).or_default().push(row.json("headline_json")?);
        }
        let mut trails = Vec::new();
        for StoredTurn { turn, tail } in turns {
            let mut trail = moved.remove(&turn.id).unwrap_or_default();
            trail.extend_from_slice(&tail.trail[tail.trail.len().saturating_sub(limit)..]);
            trails.push(trail);
        }
        Ok(trails)
    }
}
