//! Loads the turns of one session with their texts, headlines and files.

use std::collections::HashMap;

use crate::base::id::{ConversationId, ProjectId, TurnId};
use crate::base::secrets::Secrets;
use crate::domain::session::excerpt;
use crate::domain::session::files::ChangedFiles;
use crate::domain::session::material::{Material, TurnMaterial, counts_while_open, spread};
use crate::domain::session::summary::Summary;
use crate::store::db::{Connection, Result, Sql, Store, Value, values};
use crate::store::tables::tail::StoredTurn;

/// Of a longer session, this many turns are loaded, spread evenly over it.
const TURNS_MAX: usize = 5000;
/// The turns whose texts an excerpt reads. The writer waits for it.
const EXCERPT_TURNS_MAX: usize = 300;
/// The turns whose texts are read for a model. It is several times what its prompts can hold.
const MODEL_TURNS_MAX: usize = 2000;
/// The latest turns that stand for a session that has not ended. They are read for every context.
const OPEN_TURNS_MAX: usize = 100;
/// Where the texts of those turns are longer than this on average, fewer turns are read.
const TURN_BYTES: usize = 16 << 10;
/// This many are read however long their texts are.
const SHORT_SESSION_TURNS: usize = 12;
/// Of one turn: its first headlines, which say what it set out to do, and as many of its last.
const TRAIL_END_LINES: i64 = 4;

impl Store {
    /// What a model is given of a summary's session, as it stands now.
    pub async fn material(&self, summary: &Summary) -> Result<Material> {
        self.slow_reader().await?.covered_material(summary, MODEL_TURNS_MAX).await
    }

    /// The finished turns of a conversation that no summary covers yet.
    pub async fn open_material(&self, id: &ConversationId, project_id: Option<&ProjectId>) -> Result<Material> {
        let mut connection = self.reader().await?;
        let select = "SELECT turn_json, tail_json FROM turns WHERE conversation_id = ? AND summary_id IS NULL \
            AND standing > 0 ORDER BY order_ms DESC, order_receipt DESC, turn_id DESC LIMIT ?";
        let rows = connection.fetch(select, values![id, OPEN_TURNS_MAX]).await?;
        let mut turns: Vec<StoredTurn> = rows.iter().rev().filter_map(|row| StoredTurn::read(row).ok()).collect();
        turns.retain(|stored| counts_while_open(&stored.turn));
        connection.material_of(id, project_id, turns, OPEN_TURNS_MAX).await
    }
}

impl Connection {
    /// Fills in a summary's notes and files from the turns that carry its id, which must have been written.
    pub async fn excerpt(&mut self, summary: &mut Summary, secrets: &Secrets) -> Result<()> {
        let material = self.covered_material(summary, EXCERPT_TURNS_MAX).await?;
        summary.notes = excerpt::notes(&material, secrets);
        summary.files = material.files;
        Ok(())
    }

    /// A damaged turn is left out.
    async fn covered_material(&mut self, summary: &Summary, texts_max: usize) -> Result<Material> {
        let id = &summary.conversation_id;
        let select = "SELECT turn_id FROM turns WHERE conversation_id = ? AND summary_id = ? \
            ORDER BY order_ms, order_receipt, turn_id";
        let select = Sql::new(select, values![id, &summary.id]);
        let turn_ids: Vec<TurnId> = self.read(select, |row| row.get("turn_id")).await?;
        let turn_count = turn_ids.len();

        let select = "SELECT turn_json, tail_json FROM ({rows}) AS k CROSS JOIN turns \
            WHERE conversation_id = column1 AND turn_id = column2";
        let keys = spread(turn_ids, TURNS_MAX).into_iter().map(|turn_id| values![id, turn_id]).collect();
        let rows = self.for_rows(select, keys).await?;
        let mut turns: Vec<StoredTurn> = rows.iter().filter_map(|row| StoredTurn::read(row).ok()).collect();
        turns.sort_by_cached_key(|stored| stored.turn.place().map(|place| (place.moment, place.turn_id)));
        let material = self.material_of(id, summary.owner.project_id.as_ref(), turns, texts_max).await?;
        Ok(Material { turn_count, ..material })
    }

    async fn material_of(
        &mut self,
        id: &ConversationId,
        project_id: Option<&ProjectId>,
        turns: Vec<StoredTurn>,
        texts_max: usize,
    ) -> Result<Material> {
        let turn_count = turns.len();
        let files = self.changed_files(id, project_id, &turns).await?;
        let turns = self.within_bytes(id, spread(turns, texts_max), texts_max * TURN_BYTES).await?;
        let mut by_id: HashMap<&str, TurnMaterial> =
            turns.iter().map(|stored| (stored.turn.id.as_str(), TurnMaterial::of(&stored.turn))).collect();

        let select = "SELECT turn_id, kind, text FROM ({rows}) AS k CROSS JOIN turn_texts \
            WHERE conversation_id = column1 AND turn_id = column2";
        for row in self.for_rows(select, keys(id, &turns, |_| true)).await? {
            let Some(turn) = by_id.get_mut(row.text("turn_id")?) else { continue };
            match row.text("kind")? {
                "request" => turn.set_request(row.text("text")?),
                "reply" => turn.set_reply(row.text("text")?),
                _ => {}
            }
        }

        let mut ranges = Vec::new();
        for stored in turns.iter().filter(|stored| stored.moved().trail > 0) {
            let last_lines_start = stored.turn.lines.trail_count - TRAIL_END_LINES;
            ranges.push(values![id, &stored.turn.id, stored.moved().trail, last_lines_start]);
        }
        let select = format!(
            "SELECT turn_id, headline_json FROM ({{rows}}) AS k CROSS JOIN trail WHERE conversation_id = column1 \
            AND turn_id = column2 AND number < column3 AND (number < {TRAIL_END_LINES} OR number >= column4) \
            ORDER BY number"
        );
        for row in self.for_rows(&select, ranges).await? {
            if let Some(turn) = by_id.get_mut(row.text("turn_id")?) {
                turn.trail.extend(row.json("headline_json").ok());
            }
        }

        let mut material = Material { turn_count, turns: Vec::new(), files };
        for stored in &turns {
            if let Some(mut turn) = by_id.remove(stored.turn.id.as_str()) {
                turn.trail.extend_from_slice(&stored.tail.trail);
                material.turns.push(turn);
            }
        }
        Ok(material)
    }

    /// Thins the turns out evenly, until their texts take about `bytes_max`.
    async fn within_bytes(
        &mut self,
        id: &ConversationId,
        turns: Vec<StoredTurn>,
        bytes_max: usize,
    ) -> Result<Vec<StoredTurn>> {
        if turns.len() <= SHORT_SESSION_TURNS {
            return Ok(turns);
        }
        let select = "SELECT CAST(COALESCE(sum(octet_length(text)), 0) AS BIGINT) AS bytes \
            FROM ({rows}) AS k CROSS JOIN turn_texts WHERE conversation_id = column1 AND turn_id = column2";
        let mut bytes = 0;
        for row in self.for_rows(select, keys(id, &turns, |_| true)).await? {
            bytes += row.get::<i64>("bytes")? as usize;
        }
        let count = turns.len() * bytes_max / bytes.max(bytes_max);
        Ok(spread(turns, count.max(SHORT_SESSION_TURNS)))
    }

    async fn changed_files(
        &mut self,
        id: &ConversationId,
        project_id: Option<&ProjectId>,
        turns: &[StoredTurn],
    ) -> Result<Vec<String>> {
        let select = "SELECT turn_id, path FROM ({rows}) AS k CROSS JOIN writes \
            WHERE conversation_id = column1 AND turn_id = column2 AND path IS NOT NULL";
        let rows = self.for_rows(select, keys(id, turns, |stored| stored.moved().writes > 0)).await?;
        let mut moved: HashMap<&str, Vec<&str>> = HashMap::new();
        for row in &rows {
            moved.entry(row.text("turn_id")?).or_default().push(row.text("path")?);
        }
        let first_cwd = turns.iter().find_map(|stored| stored.turn.cwd.as_deref());
        let mut files = ChangedFiles::new(project_id, first_cwd);
        for StoredTurn { turn, tail } in turns {
            let mut paths = moved.remove(turn.id.as_str()).unwrap_or_default();
            paths.extend(tail.paths());
            files.add_turn(&paths, turn.cwd.as_deref());
        }
        Ok(files.most_changed_first())
    }
}

fn keys(id: &ConversationId, turns: &[StoredTurn], is_wanted: fn(&StoredTurn) -> bool) -> Vec<Vec<Value>> {
    turns.iter().filter(|stored| is_wanted(stored)).map(|stored| values![id, &stored.turn.id]).collect()
}
