//! `turnline tasks`.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use jiff::SignedDuration;

use super::flags::{Service, project};
use super::phrases;
use super::table::{self, Cell, Column};
use super::terminal::{self, Screen, local_time};
use crate::base::id::ProjectId;
use crate::domain::state::State;
use crate::local::client::Received;
use crate::wire::tasks::{Task, TaskSchedule, TasksQuery};

const HELP: &str = "\
RUNS shows the last ten, oldest first: ✓ finished, ✗ failed, ? missed, ! interrupted, - cancelled, > running.

Examples:
  turnline tasks --project shop
  turnline tasks --json | jq -r 'select(.schedule == null) | .task_id'";

const COLUMNS: [Column; 8] = [
    Column::Id("TASK"),
    Column::Status("STATE"),
    Column::Status("RUNS"),
    Column::Detail("LAST SUCCESS"),
    Column::Detail("NEXT DUE"),
    Column::Detail("SCHEDULE"),
    Column::Detail("TOOK"),
    Column::Prose("LINE"),
];

/// Print the board of scheduled tasks, with those that need a person first
#[derive(Args)]
#[command(after_help = HELP)]
pub struct Tasks {
    /// Only this project's
    #[arg(long, value_name = "ID", value_parser = project)]
    project: Option<ProjectId>,
    /// Print each task as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    service: Service,
}

impl Tasks {
    pub async fn run(self) -> Result<()> {
        let query = TasksQuery { project_id: self.project };
        let mut tasks: Vec<Received<Task>> = self.service.client()?.items(&["tasks"], &query, usize::MAX).await?.items;
        tasks.sort_by_key(|task| task.value.attention.is_none());
        if self.json {
            return terminal::print(&tasks.iter().map(|task| terminal::json(&task.json)).collect::<String>());
        }
        if tasks.is_empty() {
            terminal::note("No tasks. `turnline run --task NAME -- COMMAND` adds one.");
            return Ok(());
        }
        let rows: Vec<_> = tasks.iter().map(|task| cells(&task.value)).collect();
        terminal::print(&(table::render(COLUMNS, &rows, Screen::of_stdout()).join("\n") + "\n"))
    }
}

fn cells(task: &Task) -> [Cell; 8] {
    let is_paused = task.schedule.as_ref().is_some_and(|schedule| schedule.paused == Some(true));
    let next_due = match task.next_due_at {
        Some(due_at) => local_time(due_at.0),
        None if is_paused => "paused".into(),
        None => String::new(),
    };
    let last_run = task.runs.iter().find(|run| run.state.has_ended());
    [
        Cell::plain(task.conversation_id.as_str()),
        phrases::state(task.state, task.attention.as_ref()),
        Cell::plain(task.runs.iter().rev().map(|run| mark(run.state)).collect::<String>()),
        Cell::plain(task.last_success_at.map_or("never".into(), |at| local_time(at.0))),
        Cell::plain(next_due),
        Cell::plain(task.schedule.as_ref().map(times).unwrap_or_default()),
        Cell::plain(last_run.map(|run| terminal::duration(run.duration_ms, run.incomplete)).unwrap_or_default()),
        Cell::plain(task.subtitle.as_deref().unwrap_or_default()),
    ]
}

fn mark(state: State) -> char {
    match state {
        State::Finished => '✓',
        State::Failed => '✗',
        State::Missed => '?',
        State::Interrupted => '!',
        state if state.is_live() => '>',
        _ => '-',
    }
}

fn times(schedule: &TaskSchedule) -> String {
    if let Some(seconds) = schedule.every_seconds {
        let period = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        return format!("every {:#}", SignedDuration::try_from(period).unwrap_or_default());
    }
    [&schedule.schedule, &schedule.tz].map(|part| part.as_deref().unwrap_or_default()).join(" ")
}
