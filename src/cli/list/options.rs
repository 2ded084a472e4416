//! The flags of `turnline list`.

use std::num::NonZeroUsize;

use clap::Args;

use crate::base::id::{ProjectId, TaskId, UserId, kind};
use crate::cli::flags::{Service, id, project};
use crate::wire::list::{Archived, ListQuery, Sort};

const EXAMPLES: &str = "\
Examples:
  turnline list --watch --attention
  turnline list --state waiting,failed --project shop
  turnline list --search vat --json | jq -r .id
  turnline list --origin scheduled --check || echo 'A job needs you'";

/// List conversations, newest first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Only this project's; . is the one that hooks use here
    #[arg(long, value_name = "ID", value_parser = project)]
    pub project: Option<ProjectId>,
    /// Only this user's
    #[arg(long, value_name = "ID", value_parser = id::<kind::User>)]
    pub user: Option<UserId>,
    /// Only those with a run of this task
    #[arg(long, value_name = "ID", value_parser = id::<kind::Task>)]
    task: Option<TaskId>,
    /// Only those in these states, such as running,waiting
    #[arg(long, value_name = "STATES")]
    state: Option<Vec<String>>,
    /// Only those of these origins, such as hook,scheduled
    #[arg(long, value_name = "ORIGINS")]
    origin: Option<Vec<String>>,
    /// Only those with this tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Option<Vec<String>>,
    /// Only those with these words in a title, id, request, reply or outcome
    #[arg(long, short = 'q', value_name = "WORDS")]
    search: Option<String>,
    /// Only the pinned ones
    #[arg(long)]
    pinned: bool,
    /// Only those that need a person, archived ones too
    #[arg(long)]
    needs_attention: bool,
    /// List the archived ones instead
    #[arg(long)]
    archived: bool,
    /// Put those that need a person first, the most urgent on top
    #[arg(long)]
    attention: bool,
    /// As --attention, and exit with 1 if any of them needs a person
    #[arg(long, conflicts_with = "watch")]
    pub check: bool,
    /// How many at most
    #[arg(long, short = 'n', value_name = "COUNT", default_value = "50")]
    pub limit: NonZeroUsize,
    /// Keep following changes; in a pipe, print each row that changed
    #[arg(long, short)]
    pub watch: bool,
    /// Print each whole row as a line of JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub service: Service,
}

impl Options {
    pub fn query(&self) -> ListQuery {
        // With this order, no row that would fail a check can lie beyond the limit.
        let is_urgent_first = self.attention || self.needs_attention || self.check;
        ListQuery {
            project_id: self.project.clone(),
            user_id: self.user.clone(),
            task_id: self.task.clone(),
            state: self.state.clone(),
            origin: self.origin.clone(),
            tag: self.tags.clone(),
            q: self.search.clone(),
            pinned: self.pinned.then_some(true),
            attention: self.needs_attention.then_some(true),
            archived: self.archived.then_some(Archived::True),
            sort: is_urgent_first.then_some(Sort::Attention),
            ..ListQuery::default()
        }
    }
}
