//! `turnline context`, for a person and for an agent's start hook.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Args;
use serde::Deserialize;

use super::flags::{self, Service};
use super::terminal;
use crate::base::id::{ConversationId, ProjectId, UserId, kind};
use crate::local::client::Received;
use crate::wire::summary::{self, ContextQuery};

/// Under the 3 s that an agent's settings give the hook.
const HOOK_DEADLINE: Duration = Duration::from_secs(2);

const EXAMPLES: &str = "\
Examples:
  turnline context
  turnline context --project shop --search coupon --max-chars 2000";

/// Print what a project's latest sessions did, as notes for a new one
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Context {
    /// The project [default: the one that hooks use here]
    #[arg(long, value_name = "ID", value_parser = flags::project)]
    project: Option<ProjectId>,
    /// Only this user's sessions
    #[arg(long, value_name = "ID", value_parser = flags::id::<kind::User>)]
    user: Option<UserId>,
    /// Put the sessions with these words first
    #[arg(long, short = 'q', value_name = "WORDS")]
    search: Option<String>,
    /// Leave out this conversation's open session
    #[arg(long, value_name = "ID", value_parser = flags::id::<kind::Conversation>)]
    exclude: Option<ConversationId>,
    /// How many sessions at most [default: 5]
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<u32>,
    /// The text's greatest length; older sessions shrink to a line, and then go [default: 6000]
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

/// What a start hook's payload says of the new session.
#[derive(Default, Deserialize)]
struct Start {
    cwd: Option<PathBuf>,
    session_id: Option<String>,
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
        let Received { value: context, json } = self.fetch(Start::default()).await?;
        if self.json {
            return terminal::print(&terminal::json(&json));
        }
        if context.text.is_empty() {
            terminal::note(&format!("No session summaries for project {}.", context.project_id));
        }
        terminal::print(&terminal::lines(&context.text))
    }

    async fn feed(&self) -> Result<()> {
        let payload = tokio::task::spawn_blocking(|| serde_json::from_reader(std::io::stdin().lock()));
        let context = self.fetch(payload.await?.unwrap_or_default()).await?;
        terminal::print(&terminal::lines(&context.value.text))
    }

    async fn fetch(&self, start: Start) -> Result<Received<summary::Context>> {
        let query = ContextQuery {
            project_id: self.project.clone(),
            cwd: if self.project.is_some() { None } else { Some(flags::project_folder(start.cwd)?) },
            user_id: self.user.clone(),
            exclude: self.exclude.clone().or(start.session_id.and_then(ConversationId::checked)),
            q: self.search.clone(),
            limit: self.limit,
            max_chars: self.max_chars,
            format: None,
        };
        self.service.client()?.get(&["context"], &query).await
    }
}
