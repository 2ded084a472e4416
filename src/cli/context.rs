//! `turnline context`, for a person and for Claude Code's start hook.

use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Args;
use serde_json::Value;

use super::client::{self, Service};
use super::terminal;

/// Under the 3 s that the printed settings give the hook.
const HOOK_DEADLINE: Duration = Duration::from_secs(2);

/// Print what a project's latest sessions did, as notes for a new one
#[derive(Args)]
#[command(after_help = "Examples:\n  turnline context\n  turnline context --project shop --limit 2 --max-chars 2000")]
pub struct Context {
    /// The project [default: the one that hooks use here: the token's one project, else this directory]
    #[arg(long, value_name = "ID", value_parser = client::id)]
    project: Option<String>,
    /// How many sessions at most [default: 5]
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<u32>,
    /// The text's greatest length; the oldest sessions go first [default: 6000]
    #[arg(long, value_name = "COUNT")]
    max_chars: Option<u32>,
    /// Print the text and its summaries as JSON
    #[arg(long)]
    json: bool,
    /// Act as a start hook: take the directory from the payload on stdin, give up after 2 s, and always exit 0
    #[arg(long, conflicts_with = "json")]
    start_hook: bool,
    #[command(flatten)]
    service: Service,
}

impl Context {
    pub async fn run(self) -> Result<()> {
        if self.start_hook {
            let fed = tokio::time::timeout(HOOK_DEADLINE, self.feed()).await.context("no answer in time");
            if let Err(error) = fed.flatten() {
                terminal::note(&format!("turnline: no context: {error:#}"));
            }
            return Ok(());
        }
        let context = self.fetch(None).await?;
        if self.json {
            return terminal::print(&terminal::json(&context));
        }
        if context["text"] == "" {
            terminal::note(&format!(
                "No session summaries for project {}.",
                context["project_id"].as_str().unwrap_or_default()
            ));
        }
        print_text(&context)
    }

    async fn feed(&self) -> Result<()> {
        let payload = tokio::task::spawn_blocking(|| serde_json::from_reader::<_, Value>(std::io::stdin().lock()));
        let payload = payload.await?.unwrap_or_default();
        print_text(&self.fetch(payload["cwd"].as_str()).await?)
    }

    async fn fetch(&self, directory: Option<&str>) -> Result<Value> {
        let here = std::env::current_dir().ok().map(|here| here.display().to_string());
        let [limit, chars] = [self.limit, self.max_chars].map(|count| count.map(|count| count.to_string()));
        let query = [
            ("project_id", self.project.as_deref()),
            ("cwd", directory.or(here.as_deref()).filter(|_| self.project.is_none())),
            ("limit", limit.as_deref()),
            ("max_chars", chars.as_deref()),
        ];
        self.service.client()?.get(&["context"], &query).await
    }
}

fn print_text(context: &Value) -> Result<()> {
    let text = terminal::lines(context["text"].as_str().unwrap_or_default().trim_end());
    terminal::print(&if text.is_empty() { text } else { text + "\n" })
}
