//! Reads a report from the books and the journal, as they stand at one moment.

use std::collections::BTreeMap;

use super::amounts::{self, CLOCKS};
use super::book::Book;
use super::piece::{BOUNDARY_NUMBER, Piece, fewest_rows, nearest_midnight, period_number, steps_before};
use crate::base::id::TaskId;
use crate::base::time::Instant;
use crate::domain::owner::{Owner, Reach};
use crate::domain::totals::Totals;
use crate::domain::totals::report::quarter_of;
use crate::store::db::{Connection, Result, Row, Sql, Store, Value};
use crate::store::tables::reach::Shares;

/// What a report has one line for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    Project,
    User,
    Task,
    Origin,
}

/// Which turns a report counts.
pub struct ReportFilter {
    pub owner: Owner,
    pub task_id: Option<TaskId>,
}

/// One book, and what of it counts.
struct Source<'a> {
    book: Book<'a>,
    /// Each condition begins with `AND`. They hold for the journal too.
    conditions: Sql,
}

/// Sums by the text of a column.
type Sums = BTreeMap<String, Totals>;

/// Reads sums from several sources.
struct Reading<'a> {
    connection: Connection,
    sources: Vec<Source<'a>>,
}

impl Store {
    /// The totals between each boundary and the next. Boundaries rise, and each begins a quarter of an hour.
    pub async fn report_by_period(
        &self,
        filter: &ReportFilter,
        reach: &Reach,
        boundaries: &[Instant],
        now: Instant,
    ) -> Result<Vec<Totals>> {
        let quarters: Vec<i64> = boundaries.iter().copied().map(quarter_of).collect();
        let [from, _, ..] = quarters[..] else { return Ok(Vec::new()) };
        let shares = Shares::of(&filter.owner, reach);
        let mut reading = self.begin_reading(sources(&shares, filter, None)).await?;
        let mut before = reading.sums("''", &steps_before(from)).await?.remove("").unwrap_or_default();
        let open = reading.sums("''", &steps_before(i64::MAX)).await?.remove("").unwrap_or_default();
        let periods = reading.between(&quarters).await?;
        reading.connection.rollback().await;

        let mut totals = Vec::new();
        for (within, ends) in periods.iter().zip(boundaries.windows(2)) {
            totals.push(Period { from: ends[0], to: ends[1], now }.totals(&before, within, &open));
            before += within;
        }
        Ok(totals)
    }

    /// The totals of one period for each project, user, task or origin that has any. The empty key stands for none.
    pub async fn report_by_detail(
        &self,
        filter: &ReportFilter,
        reach: &Reach,
        detail: Detail,
        period: Period,
    ) -> Result<BTreeMap<String, Totals>> {
        let (from, to) = (quarter_of(period.from), quarter_of(period.to));
        let column = match detail {
            Detail::Project => "project_id",
            Detail::User => "user_id",
            Detail::Task => "task_id",
            Detail::Origin => "origin",
        };
        let shares = Shares::of(&filter.owner, reach);
        let mut reading = self.begin_reading(sources(&shares, filter, Some(detail))).await?;
        let before = reading.sums(column, &steps_before(from)).await?;
        let open = reading.sums(column, &steps_before(i64::MAX)).await?;
        let mut lines = reading.sums(column, &fewest_rows(from, to)).await?;
        reading.connection.rollback().await;

        // A clock may run through the whole period without starting or stopping in it.
        for key in before.keys() {
            lines.entry(key.clone()).or_default();
        }
        let none = Totals::default();
        for (key, line) in &mut lines {
            *line = period.totals(before.get(key).unwrap_or(&none), line, open.get(key).unwrap_or(&none));
        }
        lines.retain(|_, line| !line.is_empty());
        Ok(lines)
    }

    async fn begin_reading<'a>(&self, sources: Vec<Source<'a>>) -> Result<Reading<'a>> {
        let mut connection = self.slow_reader().await?;
        connection.begin_snapshot().await?;
        Ok(Reading { connection, sources })
    }
}

/// A stretch of time that begins and ends with a quarter of an hour.
#[derive(Clone, Copy)]
pub struct Period {
    pub from: Instant,
    pub to: Instant,
    /// Clocks that are still open count up to this.
    pub now: Instant,
}

impl Period {
    /// Turns stored amounts into time. Of `before` and of `ever`, only the steps are read.
    fn totals(self, before: &Totals, within: &Totals, ever: &Totals) -> Totals {
        let future_ms = self.to.max(self.now).ms_since(self.from.max(self.now));
        let mut totals = within.clone();
        for clock in CLOCKS {
            let time_ms = before.get(clock.step) * self.to.ms_since(self.from)
                + within.get(clock.step) * self.to.unix_ms()
                + within.get(clock.ms)
                - ever.get(clock.step) * future_ms;
            totals.add(clock.step, -within.get(clock.step));
            // A host may start a clock a little ahead of the service's.
            totals.add(clock.ms, time_ms.max(0) - within.get(clock.ms));
        }
        totals
    }
}

impl Reading<'_> {
    /// The amounts between each quarter and the next. Each period is read as the UTC days between the midnights that
    /// are nearest to its ends, and is then corrected by the quarters between each end and its midnight.
    async fn between(&mut self, boundaries: &[i64]) -> Result<Vec<Totals>> {
        let read = |row: &Row| Ok((row.get::<i64>("grouped")? as usize, amounts::read(row)?));
        let last = boundaries.len() - 1;
        let mut periods = vec![Totals::default(); last];

        let journal = Piece::Journal { from: boundaries[0], to: boundaries[last] };
        let mut parts = self.rows(&period_number(boundaries), &[journal], read).await?;
        let midnights: Vec<i64> = boundaries.iter().copied().map(nearest_midnight).collect();
        let days = Piece::Days { from: midnights[0], to: midnights[last] };
        parts.extend(self.rows(&period_number(&midnights), &[days], read).await?);
        for (number, amounts) in parts {
            periods[number] += &amounts;
        }

        for (number, margin) in self.rows(BOUNDARY_NUMBER, &[Piece::Margins { boundaries }], read).await? {
            // The days put the margin on the wrong side of its boundary. `moved` goes to the earlier side.
            let mut moved = Totals::default();
            if boundaries[number] > midnights[number] {
                moved += &margin;
            } else {
                moved -= &margin;
            }
            if number > 0 {
                periods[number - 1] += &moved;
            }
            if number < last {
                periods[number] -= &moved;
            }
        }
        Ok(periods)
    }

    async fn sums(&mut self, column: &str, pieces: &[Piece<'_>]) -> Result<Sums> {
        let read = |row: &Row| Ok((row.get::<String>("grouped")?, amounts::read(row)?));
        let mut sums = Sums::new();
        for (key, amounts) in self.rows(column, pieces, read).await? {
            *sums.entry(key).or_default() += &amounts;
        }
        Ok(sums)
    }

    /// Each source gives one row for each value of the column or expression, which it calls `grouped`.
    async fn rows<T>(
        &mut self,
        column: &str,
        pieces: &[Piece<'_>],
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let sums = amounts::each_column(|name| format!("CAST(sum({name}) AS BIGINT) AS {name}"));
        let select = format!("SELECT {column} AS grouped, {} FROM ", amounts::column_list());
        let dialect = self.connection.dialect();
        let mut rows = Vec::new();
        for source in &self.sources {
            let mut sql = Sql::new(format!("SELECT grouped, {sums} FROM ("), vec![]);
            for (index, piece) in pieces.iter().enumerate() {
                sql.push(if index == 0 { "" } else { " UNION ALL " }, vec![]).push(&select, vec![]);
                sql.append(&piece.rows_of(source.book, dialect)).append(&source.conditions);
            }
            sql.push(") AS pieces GROUP BY grouped", vec![]);
            rows.extend(self.connection.read(sql, &read).await?);
        }
        Ok(rows)
    }
}

fn sources<'a>(shares: &'a Shares, filter: &'a ReportFilter, detail: Option<Detail>) -> Vec<Source<'a>> {
    let source = |owner: &'a Owner| {
        let mut conditions = Sql::default();
        conditions.push_some(" AND project_id = ?", owner.project_id.as_ref());
        conditions.push_some(" AND user_id = ?", owner.user_id.as_ref());
        conditions.push_some(" AND task_id = ?", filter.task_id.as_ref());
        Source { book: smallest_book(owner, filter.task_id.as_ref(), detail), conditions }
    };
    let mut sources: Vec<Source> = shares.wide.iter().map(source).collect();
    if let Some(own) = &shares.own {
        let mut own = source(own);
        if !shares.wide.is_empty() {
            let counted = shares.wide.iter().map(|owner| Value::from(&owner.project_id));
            own.conditions.push(" AND project_id NOT IN ", vec![]).push_list(counted.collect());
        }
        sources.push(own);
    }
    sources
}

fn smallest_book<'a>(owner: &'a Owner, task_id: Option<&'a TaskId>, detail: Option<Detail>) -> Book<'a> {
    if let Some(user_id) = &owner.user_id {
        return Book::User(user_id);
    }
    if let Some(task_id) = task_id {
        return Book::Task(task_id);
    }
    match (&owner.project_id, detail) {
        (Some(project_id), Some(Detail::User | Detail::Task)) => Book::Project(project_id),
        (Some(project_id), _) => Book::ProjectOrigins(project_id),
        (None, Some(Detail::User | Detail::Task)) => Book::Everything,
        (None, Some(Detail::Project)) => Book::Projects,
        (None, Some(Detail::Origin) | None) => Book::Origins,
    }
}
