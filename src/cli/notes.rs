//! `turnline notes`: lists, shows and removes session summaries.

use anyhow::Result;
use clap::{Args, Subcommand};
use reqwest::Method;

use super::flags::{self, Service};
use super::table::{self, Cell, Column};
use super::terminal::{self, Screen};
use crate::base::id::{ConversationId, ProjectId, SummaryId, UserId, kind};
use crate::base::named::Named;
use crate::domain::session::notes::{self, Field};
use crate::local::client::{Listing, Received};
use crate::wire::summary::{Summary, SummaryQuery};

const EXAMPLES: &str = "\
Examples:
  turnline notes --project shop
  turnline notes --search coupon
  turnline notes show 4f1c2a9e0b7d3356000000
  turnline notes remove 4f1c2a9e0b7d3356000000";

/// List, show or remove the notes that ended sessions left
#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Notes {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    list: List,
}

#[derive(Subcommand)]
enum Action {
    /// List notes, newest first (the default)
    List(List),
    /// Print one session's notes in full
    Show(Show),
    /// Remove one session's notes, and keep its conversation
    #[command(visible_alias = "rm", alias = "delete")]
    Remove(Remove),
}

#[derive(Args)]
struct List {
    /// Only this project's
    #[arg(long, value_name = "ID", value_parser = flags::project)]
    project: Option<ProjectId>,
    /// Only this user's
    #[arg(long, value_name = "ID", value_parser = flags::id::<kind::User>)]
    user: Option<UserId>,
    /// Only this conversation's
    #[arg(long, value_name = "ID", value_parser = flags::id::<kind::Conversation>)]
    conversation: Option<ConversationId>,
    /// Only notes with these words
    #[arg(long, short = 'q', value_name = "WORDS")]
    search: Option<String>,
    /// How many at most
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Print one line of JSON for each
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    service: Service,
}

#[derive(Args)]
struct Show {
    /// The id that `turnline notes` lists
    #[arg(value_parser = flags::id::<kind::Summary>)]
    id: SummaryId,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    service: Service,
}

#[derive(Args)]
struct Remove {
    /// The id that `turnline notes` lists
    #[arg(value_parser = flags::id::<kind::Summary>)]
    id: SummaryId,
    #[command(flatten)]
    service: Service,
}

impl Notes {
    pub async fn run(self) -> Result<()> {
        match self.action.unwrap_or(Action::List(self.list)) {
            Action::List(list) => list.run().await,
            Action::Show(show) => show.run().await,
            Action::Remove(remove) => remove.run().await,
        }
    }
}

impl List {
    async fn run(self) -> Result<()> {
        let query = SummaryQuery {
            conversation_id: self.conversation,
            project_id: self.project,
            user_id: self.user,
            q: self.search,
        };
        let client = self.service.client()?;
        let listing: Listing<Received<Summary>> = client.items(&["summaries"], &query, self.limit as usize).await?;
        if self.json {
            return terminal::print(&listing.items.iter().map(|item| terminal::json(&item.json)).collect::<String>());
        }
        if listing.items.is_empty() {
            terminal::note(
                "No notes found. A session leaves them when it ends, and hooks name a project by its full path.",
            );
            return Ok(());
        }
        let columns = [
            Column::Id("ID"),
            Column::Status("ENDED"),
            Column::Detail("PROJECT"),
            Column::Detail("SOURCE"),
            Column::Prose(if query.q.is_some() { "MATCH" } else { "ABOUT" }),
        ];
        let rows: Vec<_> = listing.items.iter().map(|item| cells(&item.value)).collect();
        terminal::print(&(table::render(columns, &rows, Screen::of_stdout()).join("\n") + "\n"))?;
        if listing.has_more {
            terminal::note("There are more; raise --limit to see them.");
        }
        Ok(())
    }
}

fn cells(summary: &Summary) -> [Cell; 5] {
    let about = match &summary.search_match {
        Some(found) => Some(found.text.as_str()),
        None => summary.notes.request.lines().chain(summary.notes.completed.lines()).next(),
    };
    [
        Cell::plain(summary.id.as_str()),
        Cell::plain(terminal::local_time(summary.created_at.0)),
        Cell::plain(summary.project_id.as_deref().unwrap_or_default()),
        Cell::plain(summary.provenance.as_str()),
        Cell::plain(about.unwrap_or_default()),
    ]
}

impl Show {
    async fn run(self) -> Result<()> {
        let client = self.service.client()?;
        let summary: Received<Summary> = client.call(client.request(Method::GET, &["summaries", &self.id])).await?;
        terminal::print(&if self.json { terminal::json(&summary.json) } else { in_full(summary.value) })
    }
}

fn in_full(summary: Summary) -> String {
    let notes = notes::Notes::from(summary.notes);
    let mut text = labelled("Conversation", &summary.conversation_id);
    text += &labelled("Project", summary.project_id.as_deref().unwrap_or_default());
    text += &labelled("Ended", &terminal::local_time(summary.created_at.0));
    text += &labelled("Source", &format!("{} ({})", summary.provenance.as_str(), summary.status.as_str()));
    text += &labelled("Error", summary.error.as_deref().unwrap_or_default());
    text += "\n";
    for field in Field::ALL {
        text += &labelled(field.label(), notes.get(*field));
    }
    text + &labelled("Files", &summary.files.join("\n"))
}

/// The value's lines in a column beside its label. An empty value gives nothing.
fn labelled(label: &str, value: &str) -> String {
    let mut text = String::new();
    for (index, line) in value.lines().enumerate() {
        text += &format!("{:<14}{}\n", if index == 0 { label } else { "" }, terminal::line(line));
    }
    text
}

impl Remove {
    async fn run(self) -> Result<()> {
        let client = self.service.client()?;
        client.send(client.request(Method::DELETE, &["summaries", &self.id])).await?;
        terminal::print(&format!("Removed the notes {}. Their conversation stays.\n", terminal::line(&self.id)))
    }
}
