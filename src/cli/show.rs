//! `turnline show`.

use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use clap::Args;
use reqwest::StatusCode;
use serde_json::json;

use super::flags::{Service, id};
use super::phrases::{self, joined};
use super::terminal::{self, local_time};
use crate::base::id::{ConversationId, kind};
use crate::base::named::Named;
use crate::base::redacted::Redacted;
use crate::local::client::{self, Client, Listing, Received};
use crate::wire::figures::{Timing, Usage};
use crate::wire::list::{Archived, ListQuery};
use crate::wire::page::LIMIT_MAX;
use crate::wire::row::Row;
use crate::wire::turn::{Headline, Turn};

const EXAMPLES: &str = "\
Examples:
  turnline show nightly-export
  turnline show c1 --turns 1 --json | jq '.turns[0].files'";

/// Show a conversation: its row, its open waits and its latest turns
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Show {
    /// The conversation, as `turnline list` names it, or enough of its start
    #[arg(value_parser = id::<kind::Conversation>)]
    id: ConversationId,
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
        let row = find(&client, &self.id).await?;
        let id = &row.value.id;
        let turns: Listing<Received<Turn>> =
            client.items(&["conversations", id, "turns"], &(), self.turns.get()).await?;
        let mut blocks = vec![conversation_block(&row.value)];
        let mut turns_json = Vec::new();
        for Received { value: turn, mut json } in turns.items {
            let path = ["conversations", id, "turns", &turn.turn_id, "headlines"];
            let trail: Vec<Received<Headline>> = client.items(&path, &(), LIMIT_MAX).await?.items;
            blocks.push(turn_block(&turn, &trail));
            json["headlines"] = trail.into_iter().map(|headline| headline.json).collect();
            turns_json.push(json);
        }
        if self.json {
            return terminal::print(&terminal::json(&json!({"conversation": row.json, "turns": turns_json})));
        }
        if turns.has_more {
            blocks.push("There are earlier turns; raise --turns to see them.\n".into());
        }
        terminal::print(&blocks.join("\n"))
    }
}

/// The row with this id, or else the only one whose id starts so, since a narrow table cuts ids short.
async fn find(client: &Client, id: &str) -> Result<Received<Row>> {
    let missing = match client.get(&["conversations", id], &()).await {
        Err(error) if client::status(&error) == Some(StatusCode::NOT_FOUND) => error,
        result => return result,
    };
    let start = id.trim_end_matches('…');
    let query = ListQuery { q: Some(start.into()), archived: Some(Archived::Any), ..ListQuery::default() };
    let mut found = match client.items::<Received<Row>>(&["conversations"], &query, LIMIT_MAX).await {
        // An id can have more words than a search takes.
        Err(error) if client::status(&error) == Some(StatusCode::BAD_REQUEST) => return Err(missing),
        result => result?,
    };
    found.items.retain(|row| row.value.id.starts_with(start));
    if found.items.len() > 1 || found.has_more {
        bail!("several conversations may have an id that starts with {start:?}; give more of it");
    }
    found.items.pop().ok_or(missing)
}

fn conversation_block(row: &Row) -> String {
    let mut block = Block::new(&joined([row.id.as_str(), phrases::title(row)], "  "));
    let pinned = if row.pinned { "pinned" } else { "" };
    let archived = if row.archived { "archived" } else { "" };
    block.add("State", &joined([row.state.as_str(), pinned, archived], ", "));
    block.add("Line", &joined([&row.subtitle, &row.meta].map(|part| part.as_deref().unwrap_or_default()), "  "));
    if let Some(attention) = &row.attention {
        let since = format!("{} since {}", attention.reason.as_str(), local_time(attention.since.0));
        block.add("Attention", &joined([&since, text(&attention.text)], ": "));
    }
    for wait in &row.waits {
        let since = format!("{} since {}", wait.kind.as_str(), local_time(wait.opened_at.0));
        block.add("Waits", &joined([&since, text(&wait.text)], ": "));
    }
    block.add("Time", &time(&row.timing));
    block.add("Usage", &usage(&row.usage));
    block.add("Project", row.project_id.as_deref().unwrap_or_default());
    block.add("User", row.user_id.as_deref().unwrap_or_default());
    block.add("Tags", &joined(row.tags.iter().map(Redacted::as_str), ", "));
    block.add("Host", &phrases::host(row));
    block.add("Folder", phrases::metadata(row, "cwd"));
    block.add("Resume", phrases::metadata(row, "resume"));
    block.add("Link", text(&row.url));
    block.add("Updated", &local_time(row.updated_at.0));
    block.text
}

fn turn_block(turn: &Turn, trail: &[Received<Headline>]) -> String {
    let mut block = Block::new(&format!("Turn {}", turn.turn_id));
    block.add("State", turn.state.as_str());
    if turn.attempt > 1 {
        block.add("Attempt", &turn.attempt.to_string());
    }
    if let Some(started_at) = turn.started_at {
        block.add("Started", &local_time(started_at.0));
    }
    block.add("Time", &time(&turn.timing));
    block.add("Usage", &usage(&turn.usage));
    block.add("Origin", &turn.origin);
    block.add("Task", turn.task_id.as_deref().unwrap_or_default());
    if turn.request.as_deref() != turn.task_id.as_deref() {
        block.add("Request", text(&turn.request).trim());
    }
    for Received { value: step, .. } in trail {
        block.add("Steps", &joined([text(&step.agent), &step.text], ": "));
    }
    for file in &turn.files {
        block.add("Files", file);
    }
    match &turn.outcome {
        Some(outcome) => block.add("Outcome", &outcome.text),
        None => {
            let status = turn.outcome_status.map_or("", Named::as_str);
            block.add("Outcome", &joined([status, turn.outcome_detail.as_deref().unwrap_or_default()], ": "));
        }
    }
    block.add("Error", text(&turn.error).trim());
    if let Some(exit_code) = turn.exit_code {
        block.add("Exit code", &exit_code.to_string());
    }
    block.add("Output", text(&turn.output_tail));
    block.text
}

fn text(field: &Option<Redacted>) -> &str {
    field.as_deref().unwrap_or_default()
}

fn time(timing: &Timing) -> String {
    let running = terminal::duration(timing.duration_ms, timing.incomplete);
    match timing.waiting_ms {
        0 => running,
        waiting_ms => format!("{running}, and {} waiting", terminal::duration(waiting_ms, false)),
    }
}

fn usage(usage: &Usage) -> String {
    let mut parts = Vec::new();
    if usage.input_tokens > 0 || usage.output_tokens > 0 {
        parts.push(format!("{} tokens in, {} out", usage.input_tokens, usage.output_tokens));
    }
    if usage.cached_tokens > 0 {
        parts.push(format!("{} cached", usage.cached_tokens));
    }
    if let Some(cost) = usage.cost_usd {
        parts.push(format!("${cost}"));
    }
    parts.join(", ")
}

/// A heading over labelled values.
struct Block {
    text: String,
    last_label: &'static str,
}

impl Block {
    fn new(heading: &str) -> Self {
        Self { text: terminal::line(heading) + "\n", last_label: "" }
    }

    /// An empty value takes no line, and a label is not repeated on the lines that follow it.
    fn add(&mut self, label: &'static str, value: &str) {
        for line in terminal::lines(value).lines() {
            let shown_label = if label == self.last_label { "" } else { label };
            self.text += format!("  {shown_label:<10} {line}").trim_end();
            self.text.push('\n');
            self.last_label = label;
        }
    }
}
