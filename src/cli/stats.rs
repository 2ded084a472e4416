//! `turnline stats`.

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::flags::{Service, id, project};
use super::table::{self, Cell, Column};
use super::terminal::{self, Screen};
use crate::base::id::{ProjectId, TaskId, UserId, kind};
use crate::base::named::Named;
use crate::local::client::Received;
use crate::wire::figures::{Money, Usage};
use crate::wire::reports::{self, GroupBy, StatsItem, StatsQuery};

const EXAMPLES: &str = "\
Examples:
  turnline stats                                      The last 30 days
  turnline stats --group-by user --project shop       Who used a project
  turnline stats --from 2026-03-01 --to 2026-03-31 --csv > march.csv";

/// Report time, turns and cost by day, project, user, task or origin
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Stats {
    /// The first day, such as 2026-03-01 [default: 29 days before the last]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// The last day, which is included [default: today]
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// The time zone whose midnights divide the days [default: this computer's]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Option<String>,
    /// What each line stands for: day, project, user, task or origin
    #[arg(long, visible_alias = "by", value_name = "WHAT", default_value = "day", value_parser = group_by)]
    group_by: GroupBy,
    /// Only this project's turns
    #[arg(long, value_name = "ID", value_parser = project)]
    project: Option<ProjectId>,
    /// Only this user's turns
    #[arg(long, value_name = "ID", value_parser = id::<kind::User>)]
    user: Option<UserId>,
    /// Only this task's turns
    #[arg(long, value_name = "ID", value_parser = id::<kind::Task>)]
    task: Option<TaskId>,
    /// Print the service's reply as JSON
    #[arg(long)]
    json: bool,
    /// Print CSV for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    service: Service,
}

impl Stats {
    pub async fn run(self) -> Result<()> {
        let zone = self.tz.unwrap_or_else(local_zone);
        let query = StatsQuery {
            from: self.from,
            to: self.to,
            tz: Some(zone.clone()),
            group_by: Some(self.group_by),
            project_id: self.project,
            user_id: self.user,
            task_id: self.task,
            format: None,
        };
        let reply: Received<reports::Stats> = self.service.client()?.get(&["stats"], &query).await?;
        let stats = reply.value;
        if self.json {
            return terminal::print(&terminal::json(&reply.json));
        }
        if self.csv {
            return terminal::print(&String::from_utf8(stats.to_csv()?)?);
        }
        let days = format!("from {} to {} ({zone})", stats.from, stats.to);
        if stats.items.is_empty() {
            terminal::note(&format!("No turns {days}."));
            return Ok(());
        }
        terminal::print(&(render(self.group_by, &stats.items).join("\n") + "\n"))?;
        terminal::note(&format!("Counted {days}."));
        Ok(())
    }
}

fn group_by(word: &str) -> Result<GroupBy, String> {
    GroupBy::parse(word).ok_or_else(|| format!("expected one of {}", GroupBy::list()))
}

/// A zone that has no name, such as one from a copied `/etc/localtime`, is known only by its present offset.
fn local_zone() -> String {
    let zone = TimeZone::system();
    match zone.iana_name() {
        Some(name) => name.to_owned(),
        None => Timestamp::now().to_zoned_datetime(zone).strftime("%:z").to_string(),
    }
}

fn render(group_by: GroupBy, items: &[StatsItem]) -> Vec<String> {
    let heading = match group_by {
        GroupBy::Day => "DAY",
        GroupBy::Project => "PROJECT",
        GroupBy::User => "USER",
        GroupBy::Task => "TASK",
        GroupBy::Origin => "ORIGIN",
    };
    let columns = [
        Column::Name(heading),
        Column::Figure("TURNS"),
        Column::Figure("FAILED"),
        Column::Figure("RUNNING"),
        Column::Figure("WAITING"),
        Column::Figure("TOKENS IN"),
        Column::Figure("TOKENS OUT"),
        Column::Figure("COST"),
    ];
    let mut rows: Vec<_> = items.iter().map(cells).collect();
    if items.len() > 1 {
        rows.push(cells(&total(items)));
    }
    table::render(columns, &rows, Screen::of_stdout())
}

fn cells(item: &StatsItem) -> [Cell; 8] {
    let unless_zero = |count: i64| if count == 0 { String::new() } else { count.to_string() };
    let texts = [
        item.key.clone().unwrap_or_else(|| "(none)".into()),
        item.turns.to_string(),
        item.failed.to_string(),
        terminal::duration(item.duration_ms, item.incomplete),
        terminal::duration(item.waiting_ms, false),
        unless_zero(item.usage.input_tokens),
        unless_zero(item.usage.output_tokens),
        item.usage.cost_usd.map(dollars).unwrap_or_default(),
    ];
    texts.map(Cell::plain)
}

/// Rounded to cents, so that the column lines up. JSON and CSV have every digit.
fn dollars(cost: Money) -> String {
    const NANO_USD_PER_CENT: i64 = 10_000_000;
    let cents = cost.nano_usd.saturating_add(NANO_USD_PER_CENT / 2) / NANO_USD_PER_CENT;
    if cents == 0 && cost.nano_usd > 0 { "<$0.01".into() } else { format!("${}.{:02}", cents / 100, cents % 100) }
}

fn total(items: &[StatsItem]) -> StatsItem {
    let sum = |figure: fn(&StatsItem) -> i64| items.iter().map(figure).fold(0, i64::saturating_add);
    StatsItem {
        key: Some("Total".into()),
        duration_ms: sum(|item| item.duration_ms),
        waiting_ms: sum(|item| item.waiting_ms),
        turns: sum(|item| item.turns),
        failed: sum(|item| item.failed),
        usage: Usage::sum(items.iter().map(|item| &item.usage)),
        incomplete: items.iter().any(|item| item.incomplete),
    }
}
