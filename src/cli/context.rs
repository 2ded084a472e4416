//! `turnline context`, for a person and for Claude Code's start hook.

use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Args;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::client::{self, Client, Refusal, Service};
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
        let (project, context) = self.fetch(None).await?;
        if self.json {
            return terminal::print(&terminal::json(&context));
        }
        if context["text"] == "" {
            terminal::note(&format!("No session summaries for project {project}."));
        }
        print_text(&context)
    }

    async fn feed(&self) -> Result<()> {
        let payload = tokio::task::spawn_blocking(|| serde_json::from_reader::<_, Value>(std::io::stdin().lock()));
        let payload = payload.await?.unwrap_or_default();
        print_text(&self.fetch(payload["cwd"].as_str()).await?.1)
    }

    /// The project and its context.
    async fn fetch(&self, directory: Option<&str>) -> Result<(String, Value)> {
        let client = self.service.client()?;
        let project = match self.project.as_deref().or(directory) {
            Some(project) => project.into(),
            None => std::env::current_dir().context("no current directory; pass --project")?.display().to_string(),
        };
        let context = self.of(&client, &project).await?;
        if self.project.is_none()
            && self.service.token().is_some()
            && context["text"] == ""
            && let Some(project) = project_of_token(&client, &project).await?
        {
            let context = self.of(&client, &project).await?;
            return Ok((project, context));
        }
        Ok((project, context))
    }

    async fn of(&self, client: &Client, project: &str) -> Result<Value> {
        let [limit, chars] = [self.limit, self.max_chars].map(|count| count.map(|count| count.to_string()));
        let query = [("project_id", Some(project)), ("limit", limit.as_deref()), ("max_chars", chars.as_deref())];
        client.get(&["context"], &query).await
    }
}

fn print_text(context: &Value) -> Result<()> {
    let text = terminal::lines(context["text"].as_str().unwrap_or_default().trim_end());
    terminal::print(&if text.is_empty() { text } else { text + "\n" })
}

/// The project that hooks in `directory` land in, when the token keeps them from using the directory itself.
///
/// No route names a token's projects. But the end of a session that never began stores nothing, and is refused only
/// where the token may not write; and whatever a token of one project reads belongs to that project.
async fn project_of_token(client: &Client, directory: &str) -> Result<Option<String>> {
    let (summaries, _) = client.items(&["summaries"], &[], 1).await?;
    let Some(project) = summaries.first().and_then(|summary| summary["project_id"].as_str()) else { return Ok(None) };
    let end = json!({"hook_event_name": "SessionEnd", "session_id": format!("{:032x}", fastrand::u128(..)), "cwd": directory});
    let is_refused = async |project_id| match client
        .post(&["hooks", "claude-code"], &[("project_id", project_id)], &end)
        .await
    {
        Err(error) if error.downcast_ref::<Refusal>().is_some_and(|it| it.status == StatusCode::FORBIDDEN) => Ok(true),
        sent => sent.map(|_| false),
    };
    Ok((is_refused(Some(directory)).await? && !is_refused(None).await?).then(|| project.into()))
}
