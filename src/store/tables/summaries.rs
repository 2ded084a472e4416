//! Session summaries, and the turns they are made from.

use super::list::{matches, visible};
use super::sql::{Connection, Row, Sql, to_json, values};
use super::turns::stored_turn;
use super::{Page, Result, Store};
use crate::domain::conversation::Reach;
use crate::domain::event::Owner;
use crate::domain::files;
use crate::domain::fold::{SummaryChange, Working};
use crate::domain::job::JobResult;
use crate::domain::session::{Material, Notes, Summary, TurnMaterial};
use crate::domain::tail::{StoredTurn, Tail};

/// The latest turns that a summary draws on, besides the first.
const TURNS_MAX: usize = 24;
const TRAIL_LINES_MAX: usize = 8;
const FILES_MAX: usize = 500;

#[derive(Default)]
pub struct SummaryFilter {
    pub id: Option<String>,
    pub conversation_id: Option<String>,
    pub project_id: Option<String>,
    pub terms: Vec<String>,
}

/// A change to a summary, apart from the working copy that asked for it.
pub(super) struct SummaryEdit {
    pub conversation_id: String,
    owner: Owner,
    pub id: String,
    change: SummaryChange,
}

impl SummaryEdit {
    pub fn of(working: &Working) -> impl Iterator<Item = Self> {
        working.changes.summaries.iter().filter_map(|(id, change)| {
            let owner = working.now.as_ref()?.row.owner.clone();
            Some(Self { conversation_id: working.id.clone(), owner, id: id.clone(), change: change.clone() })
        })
    }
}

impl Store {
    /// Newest first. `after` is a summary's time and id.
    pub async fn summaries(
        &self,
        filter: &SummaryFilter,
        reach: &Reach,
        after: Option<&(i64, String)>,
        limit: usize,
    ) -> Result<Page<Summary>> {
        let select = "SELECT id, conversation_id, project_id, status, provenance, error, notes_json, files_json, created_ms \
            FROM summaries WHERE ";
        let mut sql = Sql::new(select, vec![]);
        sql.append(&visible(reach));
        sql.push_some(" AND id = ?", filter.id.as_ref());
        sql.push_some(" AND conversation_id = ?", filter.conversation_id.as_ref());
        sql.push_some(" AND project_id = ?", filter.project_id.as_ref());
        if !filter.terms.is_empty() {
            sql.push(" AND id IN (SELECT summary_id FROM search WHERE ", vec![]);
            sql.append(&matches(&filter.terms, self.is_shared())).push(")", vec![]);
        }
        if let Some((created_ms, id)) = after {
            sql.push(" AND (created_ms, id) < (?, ?)", values![*created_ms, id]);
        }
        sql.push(" ORDER BY created_ms DESC, id DESC LIMIT ?", values![limit + 1]);
        let read = |row: &Row| {
            Ok(Summary {
                id: row.text(0)?.into(),
                conversation_id: row.text(1)?.into(),
                project_id: row.owned(2)?,
                status: row.listed(3)?,
                provenance: row.listed(4)?,
                error: row.owned(5)?,
                notes: row.json(6)?,
                files: row.json(7)?,
                created_ms: row.int(8)?,
            })
        };
        Ok(Page::of(self.reader().await?.read(sql, read).await?, limit))
    }

    pub async fn material(&self, conversation_id: &str, summary_id: &str) -> Result<Material> {
        self.reader().await?.material(conversation_id, summary_id).await
    }
}

impl Connection {
    /// Returns the summary's text, if that changed.
    pub(super) async fn change_summary(
        &mut self,
        SummaryEdit { conversation_id, owner, id, change }: &SummaryEdit,
    ) -> Result<Option<String>> {
        let text = |notes: &Notes| notes.values().join("\n");
        let (status, error) = match change {
            SummaryChange::Open { at_ms, pending } => {
                let material = self.material(conversation_id, id).await?;
                let notes = Notes::excerpt(&material);
                let insert = "INSERT INTO summaries (id, conversation_id, project_id, user_id, created_ms, status, \
                    provenance, notes_json, files_json) VALUES (?, ?, ?, ?, ?, ?, 'excerpt', ?, ?)";
                let mut row = values![id, conversation_id, &owner.project_id, &owner.user_id, *at_ms];
                row.extend(values![
                    if *pending { "pending" } else { "ready" },
                    to_json(&notes),
                    to_json(&material.files)
                ]);
                self.execute(insert, row).await?;
                return Ok(Some(text(&notes)));
            }
            SummaryChange::Close(JobResult::Notes(notes)) => {
                let update = "UPDATE summaries SET status = 'ready', provenance = 'model', error = NULL, notes_json = ? WHERE id = ?";
                return Ok((self.execute(update, values![to_json(notes), id]).await? > 0).then(|| text(notes)));
            }
            SummaryChange::Close(JobResult::Failed(failure)) => ("failed", Some(failure.detail.as_str())),
            SummaryChange::Close(_) => ("ready", None),
            SummaryChange::Reopen => ("pending", None),
        };
        let update = "UPDATE summaries SET status = ?, error = ? WHERE id = ? AND provenance = 'excerpt'";
        self.execute(update, values![status, error, id]).await?;
        Ok(None)
    }

    async fn material(&mut self, id: &str, summary_id: &str) -> Result<Material> {
        let session = "FROM turns WHERE conversation_id = ? AND summary_id = ?";
        let turn_count = self.int(format!("SELECT count(*) {session}"), values![id, summary_id]).await?;
        let mut turns: Vec<StoredTurn> = Vec::new();
        for (order, limit) in [("DESC", TURNS_MAX), ("ASC", 1)] {
            if (turns.len() as i64) < turn_count {
                let order = format!("ORDER BY order_ms {order}, order_receipt {order}, turn_id {order}");
                let select = format!("SELECT turn_json, tail_json {session} {order} LIMIT {limit}");
                turns.extend(self.read(Sql::new(select, values![id, summary_id]), |row| stored_turn(row, 0)).await?);
            }
        }
        turns.reverse();

        let select = "SELECT turn_id, kind, text FROM ({rows}) AS k CROSS JOIN turn_texts \
            WHERE conversation_id = column1 AND turn_id = column2";
        let texts = self.for_rows(select, turns.iter().map(|stored| values![id, &stored.turn.id]).collect()).await?;
        let mut material = Material { turn_count, files: self.session_files(id, summary_id).await?, turns: Vec::new() };
        let trails = self.trails(id, &turns, TRAIL_LINES_MAX).await?;
        for (StoredTurn { turn, .. }, trail) in turns.into_iter().zip(trails) {
            let own = |row: &&Row| row.text(0).is_ok_and(|turn_id| turn_id == turn.id);
            let text = |kind| {
                let row = texts.iter().filter(own).find(|row| row.text(1).is_ok_and(|found| found == kind));
                row.map_or(Ok(None), |row| row.owned(2))
            };
            material.turns.push(TurnMaterial {
                state: turn.state(),
                request: text("request")?,
                reply: text("reply")?,
                trail: trail.into_iter().map(|line| line.text).collect(),
                outcome: turn.outcome.line.map(|line| line.text),
                error: turn.error,
            });
        }
        Ok(material)
    }

    async fn session_files(&mut self, id: &str, summary_id: &str) -> Result<Vec<String>> {
        let json = if self.is_postgres() { "::json" } else { "" };
        let cwd = format!("turn_json{json} ->> 'cwd'");
        let select = format!(
            "SELECT DISTINCT path, {cwd} FROM turns AS t CROSS JOIN writes AS w WHERE t.conversation_id = ? \
            AND summary_id = ? AND w.conversation_id = t.conversation_id AND w.turn_id = t.turn_id \
            AND path IS NOT NULL LIMIT {FILES_MAX}"
        );
        let resolve = |row: &Row| Ok(files::resolve(row.text(0)?, row.maybe_text(1)?));
        let mut paths = self.read(Sql::new(select, values![id, summary_id]), resolve).await?;
        let select = format!(
            "SELECT DISTINCT COALESCE(tail_json{json} ->> 'writes', '[]'), {cwd} FROM turns \
            WHERE conversation_id = ? AND summary_id = ?"
        );
        for row in self.fetch(select, values![id, summary_id]).await? {
            let tail = Tail { writes: row.json(0)?, ..Tail::default() };
            paths.extend(files::listed(tail.paths(), row.maybe_text(1)?));
        }
        paths.sort();
        paths.dedup();
        paths.truncate(FILES_MAX);
        Ok(paths)
    }
}
