//! `turnline show`.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::client::{self, Service};
use super::list::{duration, local_time};
use super::terminal::{self, field};
use crate::api::LIMIT_MAX;

/// Show a conversation: its row, its open waits and its latest turns
#[derive(Args)]
#[command(
    after_help = "Examples:\n  turnline show nightly-export\n  turnline show c1 --turns 1 --json | jq '.turns[0].files'"
)]
pub struct Show {
    /// The conversation, as `turnline list` names it
    #[arg(value_parser = client::id)]
    id: String,
    /// How many turns at most, newest first
    #[arg(long, short = 'n', value_name = "COUNT", default_value = "5")]
    turns: NonZeroUsize,
    /// Print the row and the turns as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    service: Service,
}

impl Show {
    pub async fn run(self) -> Result<()> {
        let client = self.service.client()?;
        let row = client.get(&["conversations", &self.id], &[]).await?;
        let (mut turns, has_more) = client.items(&["conversations", &self.id, "turns"], &[], self.turns.get()).await?;
        for turn in &mut turns {
            let Some(turn_id) = turn["turn_id"].as_str() else { continue };
            let path = ["conversations", &self.id, "turns", turn_id, "headlines"];
            let (headlines, _) = client.items(&path, &[], LIMIT_MAX).await?;
            turn["headlines"] = headlines.into();
        }
        if self.json {
            return terminal::print(&terminal::json(&json!({"conversation": row, "turns": turns})));
        }
        let mut blocks: Vec<_> = std::iter::once(conversation(&row)).chain(turns.iter().map(turn)).collect();
        blocks.extend(has_more.then(|| "There are earlier turns; raise --turns to see them.\n".into()));
        terminal::print(&blocks.join("\n"))
    }
}

fn conversation(row: &Value) -> String {
    let wait = |wait: &Value| {
        joined(
            [format!("{} since {}", field(&wait["kind"]), local_time(&wait["opened_at"])), field(&wait["text"])],
            ": ",
        )
    };
    block(
        &joined([field(&row["id"]), field(&row["title"])], "  "),
        &[
            (
                "State",
                joined([field(&row["state"]), if row["archived"] == true { "archived" } else { "" }.into()], ", "),
            ),
            ("Line", joined([field(&row["subtitle"]), field(&row["meta"])], "  ")),
            ("Waits", each(&row["waits"], wait)),
            ("Time", time(&row["timing"])),
            ("Project", field(&row["project_id"])),
            ("User", field(&row["user_id"])),
            ("Updated", local_time(&row["updated_at"])),
        ],
    )
}

fn turn(turn: &Value) -> String {
    let step = |step: &Value| joined([field(&step["agent"]), field(&step["text"])], ": ");
    let text = |name: &str| terminal::lines(turn[name].as_str().unwrap_or_default().trim());
    let outcome = match &turn["outcome"]["text"] {
        Value::Null => joined([field(&turn["outcome_status"]), field(&turn["outcome_detail"])], ": "),
        line => field(line),
    };
    block(
        &format!("Turn {}", field(&turn["turn_id"])),
        &[
            ("State", field(&turn["state"])),
            ("Started", local_time(&turn["started_at"])),
            ("Time", time(&turn["timing"])),
            ("Origin", field(&turn["origin"])),
            ("Task", field(&turn["task_id"])),
            ("Request", text("request")),
            ("Steps", each(&turn["headlines"], step)),
            ("Files", each(&turn["files"], field)),
            ("Outcome", outcome),
            ("Error", text("error")),
        ],
    )
}

fn time(timing: &Value) -> String {
    let running = duration(timing["duration_ms"].as_i64().unwrap_or(0), timing["incomplete"] == true);
    let waiting = timing["waiting_ms"].as_i64().filter(|ms| *ms > 0);
    running + &waiting.map(|ms| format!(", and {} waiting", duration(ms, false))).unwrap_or_default()
}

/// A heading over labelled values. An empty value takes no line.
fn block(heading: &str, entries: &[(&str, String)]) -> String {
    let lines = entries.iter().flat_map(|(label, value)| {
        let labels = std::iter::once(*label).chain(std::iter::repeat(""));
        labels.zip(value.lines()).map(|(label, line)| format!("  {label:<8} {line}\n"))
    });
    format!("{heading}\n{}", lines.collect::<String>())
}

fn each(list: &Value, line: impl Fn(&Value) -> String) -> String {
    joined(list.as_array().into_iter().flatten().map(line), "\n")
}

fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}
