//! Which conversations are the rows of tasks. The task itself is part of its row; this table only finds it.

use crate::base::id::{ConversationId, ProjectId};
use crate::domain::conversation::Row;
use crate::domain::owner::{Owner, Reach};
use crate::domain::turn::Turn;
use crate::store::db::{self, Connection, Page, Plan, Result, Sql, Stage, Statement, Store, Value, values};

/// How many runs the board shows of each task.
const RUNS_SHOWN: usize = 10;

const SAVE: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO tasks (conversation_id, project_id, user_id, is_scheduled) {rows} ON CONFLICT (conversation_id) \
    DO UPDATE SET project_id = excluded.project_id, user_id = excluded.user_id, is_scheduled = excluded.is_scheduled",
);
const REMOVE: Statement =
    Statement::new(Stage::Remove, "DELETE FROM tasks WHERE conversation_id IN (SELECT * FROM ({rows}) AS k)");

/// What the table repeats of a task's row.
#[derive(PartialEq)]
struct Entry<'a> {
    owner: &'a Owner,
    is_scheduled: bool,
}

impl<'a> Entry<'a> {
    fn of(row: &'a Row) -> Option<Self> {
        Some(Self { owner: &row.owner, is_scheduled: row.task.as_ref()?.schedule.is_some() })
    }
}

/// Takes a conversation's row as it is stored and as it will be. `None` stands for no row.
pub fn plan_change(plan: &mut Plan, id: &ConversationId, before: Option<&Row>, after: Option<&Row>) {
    let entry = after.and_then(Entry::of);
    if entry == before.and_then(Entry::of) {
        return;
    }
    match entry {
        Some(Entry { owner, is_scheduled }) => {
            plan.add(SAVE, values![id, &owner.project_id, &owner.user_id, is_scheduled]);
        }
        None => plan.add(REMOVE, values![id]),
    }
}

#[derive(Clone, Copy)]
pub struct TaskFilter<'a> {
    pub reach: &'a Reach,
    pub project_id: Option<&'a ProjectId>,
}

pub struct TaskRecord {
    pub id: ConversationId,
    /// `None` if it is damaged.
    pub row: Option<Row>,
    /// Newest first.
    pub runs: Vec<Turn>,
}

impl Store {
    /// In the order of their rows' ids.
    pub async fn tasks(
        &self,
        filter: TaskFilter<'_>,
        after: Option<&ConversationId>,
        limit: usize,
    ) -> Result<Page<TaskRecord>> {
        let mut sql = select(filter);
        sql.push_some(" AND conversation_id > ?", after);
        sql.push(" ORDER BY conversation_id LIMIT ?", values![limit + 1]);
        let mut connection = self.reader().await?;
        connection.begin_snapshot().await?;
        let mut page = Page::of(connection.read(sql, read_record).await?, limit);
        for record in &mut page.items {
            record.runs = connection.latest_runs(&record.id).await?;
        }
        connection.rollback().await;
        Ok(page)
    }

    /// The rows of the tasks that have a schedule, without their runs.
    pub async fn scheduled_tasks(&self, reach: &Reach, limit: usize) -> Result<Page<TaskRecord>> {
        let mut sql = select(TaskFilter { reach, project_id: None });
        sql.push(" AND is_scheduled = 1 ORDER BY conversation_id LIMIT ?", values![limit + 1]);
        Ok(Page::of(self.slow_reader().await?.read(sql, read_record).await?, limit))
    }
}

impl Connection {
    /// A damaged turn is left out.
    async fn latest_runs(&mut self, id: &ConversationId) -> Result<Vec<Turn>> {
        let select = "SELECT turn_json FROM turns WHERE conversation_id = ? AND standing > 0 \
            ORDER BY order_ms DESC, order_receipt DESC, turn_id DESC LIMIT ?";
        let rows = self.fetch(select, values![id, RUNS_SHOWN]).await?;
        Ok(rows.iter().filter_map(|row| row.json("turn_json").ok()).collect())
    }
}

fn select(filter: TaskFilter) -> Sql {
    let select = "SELECT id, version, row_json FROM tasks AS t CROSS JOIN conversations WHERE id = conversation_id";
    let mut sql = Sql::new(select, values![]);
    sql.push_some(" AND t.project_id = ?", filter.project_id);
    if let Reach::Only { projects, user_id } = filter.reach {
        sql.push(" AND (1 = 0", values![]);
        sql.push_some(" OR t.user_id = ?", user_id.as_ref());
        if !projects.is_empty() {
            sql.push(" OR t.project_id IN ", values![]).push_list(projects.iter().map(Value::from).collect());
        }
        sql.push(")", values![]);
    }
    sql
}

fn read_record(found: &db::Row) -> Result<TaskRecord> {
    let mut row: Option<Row> = found.json("row_json").ok();
    if let Some(row) = &mut row {
        row.number(found.get("version")?);
    }
    Ok(TaskRecord { id: found.get("id")?, row, runs: Vec::new() })
}
