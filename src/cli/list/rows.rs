//! Rows as the lines of a table.

use std::time::Duration;

use crate::cli::phrases;
use crate::cli::table::{self, Cell, Column};
use crate::cli::terminal::{self, Screen};
use crate::domain::attention::AttentionReason;
use crate::domain::state::State;
use crate::local::client::Received;
use crate::wire::figures::Timing;
use crate::wire::row::Row;

const COLUMNS: [Column; 8] = [
    Column::Id("ID"),
    Column::Status("STATE"),
    Column::Figure("TIME"),
    Column::Detail("UPDATED"),
    Column::Detail("HOST"),
    Column::Name("TITLE"),
    Column::Prose("LINE"),
    Column::Prose("MATCH"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Heading {
    With,
    Without,
}

/// What to print for rows that have just been received.
pub fn text(rows: &[&Received<Row>], is_json: bool, heading: Heading) -> String {
    if is_json || rows.is_empty() {
        return rows.iter().map(|row| terminal::json(&row.json)).collect();
    }
    let mut lines = lines(rows.iter().map(|row| &row.value), Duration::ZERO, Screen::of_stdout());
    if heading == Heading::Without {
        lines.remove(0);
    }
    lines.join("\n") + "\n"
}

/// The table, as it reads `age` after the rows were received.
pub fn lines<'a>(rows: impl Iterator<Item = &'a Row>, age: Duration, screen: Option<Screen>) -> Vec<String> {
    let cells: Vec<_> = rows.map(|row| cells(row, age, screen)).collect();
    table::render(COLUMNS, &cells, screen)
}

fn cells(row: &Row, age: Duration, screen: Option<Screen>) -> [Cell; 8] {
    let found = row.search_match.as_ref().filter(|found| found.turn_id.is_some());
    [
        Cell::plain(row.id.as_str()),
        phrases::state(row.state, row.attention.as_ref()),
        Cell::plain(running_time(&row.timing, age, screen)),
        Cell::plain(terminal::local_time(row.updated_at.0)),
        Cell::plain(phrases::host(row)),
        Cell::plain(phrases::title(row)),
        Cell::plain(phrases::joined([&line(row), row.meta.as_deref().unwrap_or_default()], "  ")),
        Cell::plain(found.map_or("", |found| &found.text)),
    ]
}

/// The subtitle, unless that would hide why the row needs a person, or what was last done.
fn line(row: &Row) -> String {
    if let Some(attention) = &row.attention
        && let Some(text) = &attention.text
        && (attention.reason == AttentionReason::Asked || row.turn_id.as_ref() != Some(&attention.turn_id))
    {
        return text.to_string();
    }
    if let Some(previous) = &row.previous_outcome
        && row.state == State::Finished
        && row.outcome.is_none()
    {
        return format!("Earlier: {}", previous.text);
    }
    row.subtitle.clone().unwrap_or_default()
}

/// A running clock moves on here, so a watcher never has to ask for the time.
fn running_time(timing: &Timing, age: Duration, screen: Option<Screen>) -> String {
    let since_ms = timing.running_count.saturating_mul(age.as_millis() as i64);
    let duration_ms = timing.duration_ms.saturating_add(since_ms);
    // On a screen, one `(incomplete)` would take its width from every row's line.
    if timing.incomplete && screen.is_some() {
        return format!("≥{}", terminal::duration(duration_ms, false));
    }
    terminal::duration(duration_ms, timing.incomplete)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_running_clock_adds_the_time_since_the_reply() {
        let timing = |running_count| Timing { duration_ms: 50_000, running_count, ..Timing::default() };
        let shown = [0, 1, 2].map(|count| running_time(&timing(count), Duration::from_secs(8), None));
        assert_eq!(shown, ["50s", "58s", "1m 06s"]);
    }
}
