//! `turnline list`.

mod table;
mod watch;

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::client::{self, Client, Service};
use super::terminal::{self, Screen, field};
use crate::domain::locale::Locale;

const EXAMPLES: &str = "\
Examples:
  turnline list --watch
  turnline list --state waiting,failed --project shop
  turnline list --search vat --json | jq -r .id";

/// List conversations, newest first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct List {
    /// Only this project's
    #[arg(long, value_name = "ID", value_parser = client::id)]
    project: Option<String>,
    /// Only this user's
    #[arg(long, value_name = "ID", value_parser = client::id)]
    user: Option<String>,
    /// Only those with a run of this task
    #[arg(long, value_name = "ID", value_parser = client::id)]
    task: Option<String>,
    /// Only those in these states, such as running,waiting
    #[arg(long, value_name = "STATES")]
    state: Option<String>,
    /// Only those of these origins, such as hook,scheduled
    #[arg(long, value_name = "ORIGINS")]
    origin: Option<String>,
    /// Only those with these words in a title, request or outcome
    #[arg(long, short = 'q', value_name = "WORDS")]
    search: Option<String>,
    /// List the archived ones instead
    #[arg(long)]
    archived: bool,
    /// Put waiting ones first, then failed and interrupted ones
    #[arg(long)]
    attention: bool,
    /// How many at most
    #[arg(long, short = 'n', value_name = "COUNT", default_value = "50")]
    limit: NonZeroUsize,
    /// Keep following changes; in a pipe, print each row that changed
    #[arg(long, short)]
    watch: bool,
    /// Print each whole row as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    service: Service,
}

struct Listing {
    rows: Vec<Value>,
    has_more: bool,
    received: Instant,
}

impl List {
    pub async fn run(self) -> Result<()> {
        let client = self.service.client()?;
        if self.watch {
            return watch::follow(&self, &client).await;
        }
        let listing = self.fetch(&client).await?;
        self.print(&listing.rows, true)?;
        listing.remark().filter(|_| !self.json).inspect(|remark| terminal::note(remark));
        Ok(())
    }

    async fn fetch(&self, client: &Client) -> Result<Listing> {
        let query = [
            ("project_id", self.project.as_deref()),
            ("user_id", self.user.as_deref()),
            ("task_id", self.task.as_deref()),
            ("state", self.state.as_deref()),
            ("origin", self.origin.as_deref()),
            ("q", self.search.as_deref()),
            ("archived", self.archived.then_some("true")),
            ("sort", self.attention.then_some("attention")),
        ];
        let (rows, has_more) = client.items(&["conversations"], &query, self.limit.get()).await?;
        Ok(Listing { rows, has_more, received: Instant::now() })
    }

    fn print(&self, rows: &[Value], with_heading: bool) -> Result<()> {
        if self.json || rows.is_empty() {
            return terminal::print(&rows.iter().map(terminal::json).collect::<String>());
        }
        let lines = lines(rows, Duration::ZERO, Screen::of_stdout());
        terminal::print(&(lines[usize::from(!with_heading)..].join("\n") + "\n"))
    }
}

impl Listing {
    fn remark(&self) -> Option<&'static str> {
        let none = self.rows.is_empty().then_some("No conversations.");
        none.or(self.has_more.then_some("There are more; raise --limit to see them."))
    }
}

/// The table, as it reads `age` after the rows were received.
fn lines(rows: &[Value], age: Duration, screen: Option<Screen>) -> Vec<String> {
    let cells = |row: &Value| {
        let line = [field(&row["subtitle"]), field(&row["meta"])].join("  ").trim().to_owned();
        let (time, updated) = (running_time(&row["timing"], age), local_time(&row["updated_at"]));
        [field(&row["id"]), field(&row["state"]), time, updated, field(&row["title"]), line]
    };
    let cells: Vec<_> = rows.iter().map(cells).collect();
    table::render(["ID", "STATE", "TIME", "UPDATED", "TITLE", "LINE"], &cells, screen)
}

/// A running clock moves on here, so a watcher never has to ask for the time.
fn running_time(timing: &Value, age: Duration) -> String {
    let figure = |name: &str| timing[name].as_i64().unwrap_or(0);
    let since_ms = figure("running_count").saturating_mul(age.as_millis() as i64);
    duration(figure("duration_ms").saturating_add(since_ms), timing["incomplete"] == true)
}

/// In English, like the headings around it, whatever the service's language.
pub fn duration(duration_ms: i64, incomplete: bool) -> String {
    Locale::named("en").expect("English is built in").duration(duration_ms, incomplete)
}

/// The time of day for today, the day as well for this year, and otherwise the date.
pub fn local_time(time: &Value) -> String {
    let Some(time) = time.as_str().and_then(|time| time.parse::<Timestamp>().ok()) else { return String::new() };
    let [time, now] = [time, Timestamp::now()].map(|time| ZonedDateTime::new(time, TimeZone::system()));
    let format = match time.date() {
        date if date == now.date() => "%H:%M:%S",
        date if date.year() == now.year() => "%b %d %H:%M",
        _ => "%Y-%m-%d",
    };
    time.strftime(format).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_running_clock_adds_the_time_since_the_reply() {
        let timing = |count| serde_json::json!({"duration_ms": 50_000, "running_count": count});
        let shown = [0, 1, 2].map(|count| running_time(&timing(count), Duration::from_secs(8)));
        assert_eq!(shown, ["50s", "58s", "1m 06s"]);
    }
}
