//! Figures over many conversations: projects, counts and reports.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::{EnumIter, IntoStaticStr};
use utoipa::{IntoParams, ToSchema};

use super::figures::{Timing, Usage};
use super::time::Time;
use crate::base::id::{ProjectId, TaskId, UserId};
use crate::base::named::Named;
use crate::domain::state::State;
use crate::domain::totals::{Part, Totals};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProjectsQuery {
    /// Part of the id. The letters A to Z match in either case.
    pub q: Option<String>,
}

/// A project, or the part of it that the token can read.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Project {
    pub project_id: ProjectId,
    /// How many it has, archived ones included.
    pub conversations: i64,
    /// How many of them need a person.
    pub attention: i64,
    pub timing: Timing,
    pub usage: Usage,
    /// The latest `updated_at` of its conversations.
    #[schema(required)]
    pub updated_at: Option<Time>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CountsQuery {
    /// Only this project's conversations.
    pub project_id: Option<ProjectId>,
    /// Only this user's conversations.
    pub user_id: Option<UserId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    /// How many there are, archived ones included.
    pub conversations: i64,
    /// How many of them need a person.
    pub attention: i64,
    /// How many are in each state. A state that none is in is left out.
    pub states: BTreeMap<String, i64>,
    /// Names the parameters that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Counts {
    pub fn of(totals: &Totals, warnings: Vec<String>) -> Self {
        let mut states = BTreeMap::new();
        for state in State::known() {
            let count = totals.get(Part::of_state(state));
            if count > 0 {
                states.insert(state.as_str().to_owned(), count);
            }
        }
        Self {
            conversations: totals.get(Part::Conversations),
            attention: totals.get(Part::Attention),
            states,
            warnings,
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StatsQuery {
    /// The first day. The default is 29 days before `to`.
    #[param(format = Date, example = "2026-03-01")]
    pub from: Option<String>,
    /// The last day, which is included. The default is today.
    #[param(format = Date, example = "2026-03-31")]
    pub to: Option<String>,
    /// The time zone whose midnights divide the days: a name or an offset such as `+05:30`. The default is UTC.
    #[param(example = "Europe/Budapest")]
    pub tz: Option<String>,
    /// What each item stands for. The default is day.
    #[param(inline)]
    pub group_by: Option<GroupBy>,
    /// Only this project's turns.
    pub project_id: Option<ProjectId>,
    /// Only this user's turns.
    pub user_id: Option<UserId>,
    /// Only this task's turns.
    pub task_id: Option<TaskId>,
    /// `csv` gives a file for a spreadsheet.
    #[param(inline)]
    pub format: Option<StatsFormat>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GroupBy {
    #[default]
    Day,
    Project,
    User,
    Task,
    Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StatsFormat {
    Json,
    Csv,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Stats {
    /// In the order of their keys. A key with no time and no turn is left out.
    pub items: Vec<StatsItem>,
    #[schema(format = Date)]
    pub from: String,
    #[schema(format = Date)]
    pub to: String,
    /// Names the parameters that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StatsItem {
    /// A day, an id or an origin. It is null for the turns that have no project, user or task.
    #[schema(required, example = "2026-03-04")]
    pub key: Option<String>,
    /// Running time within the days asked for, without waits.
    pub duration_ms: i64,
    /// Time with at least one wait open.
    pub waiting_ms: i64,
    /// The turns that started within the days asked for. The fields below are about these turns.
    pub turns: i64,
    pub failed: i64,
    pub usage: Usage,
    /// Some of their running time is unknown, so `duration_ms` is a lower bound.
    pub incomplete: bool,
}

impl StatsItem {
    pub fn of(key: Option<String>, totals: &Totals) -> Self {
        Self {
            key,
            duration_ms: totals.get(Part::RunningMs),
            waiting_ms: totals.get(Part::WaitingMs),
            turns: totals.get(Part::Turns),
            failed: totals.get(Part::FailedTurns),
            usage: Usage::of(totals),
            incomplete: totals.is_incomplete(),
        }
    }
}

impl Stats {
    pub fn to_csv(&self) -> csv::Result<Vec<u8>> {
        // Without the byte-order mark, Excel reads the file in a local code page.
        let mut sheet = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::from("\u{feff}"));
        sheet.write_record([
            "key",
            "duration_ms",
            "waiting_ms",
            "turns",
            "failed",
            "input_tokens",
            "output_tokens",
            "cached_tokens",
            "cost_usd",
            "incomplete",
        ])?;
        for item in &self.items {
            sheet.write_record([
                as_text_cell(item.key.as_deref().unwrap_or_default()),
                item.duration_ms.to_string(),
                item.waiting_ms.to_string(),
                item.turns.to_string(),
                item.failed.to_string(),
                item.usage.input_tokens.to_string(),
                item.usage.output_tokens.to_string(),
                item.usage.cached_tokens.to_string(),
                item.usage.cost_usd.map(|cost| cost.to_string()).unwrap_or_default(),
                item.incomplete.to_string(),
            ])?;
        }
        sheet.into_inner().map_err(|failure| failure.into_error().into())
    }
}

/// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
///
/// In many languages it divides lines at semicolons, whatever quotes there are, so one of those begins a cell too.
fn as_text_cell(text: &str) -> String {
    const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let guarded = |cell: &str| {
        let start = cell.trim_start_matches(|character: char| character.is_whitespace() || character == '"');
        if start.starts_with(FORMULA_STARTS) { format!("'{cell}") } else { cell.to_owned() }
    };
    text.split(';').map(guarded).collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_begins_like_a_formula() {
        let cells = ["=1+1", " @SUM(A1)", "a;-2", "2026-03-04", "a=b"].map(as_text_cell);
        assert_eq!(cells, ["'=1+1", "' @SUM(A1)", "a;'-2", "2026-03-04", "a=b"]);
    }
}
