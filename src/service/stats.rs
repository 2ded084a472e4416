//! Makes a report: finds where the days that were asked for begin, and reads the figures between those instants.

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

use crate::base::time::Instant;
use crate::domain::owner::{Owner, Reach};
use crate::domain::totals::report::QUARTER_MS;
use crate::store::{self, Detail, Period, ReportFilter, Store};
use crate::wire::problem::Problem;
use crate::wire::reports::{GroupBy, Stats, StatsItem, StatsQuery};

const DAYS_DEFAULT: i32 = 30;
/// Ten years. Far from UTC, a report by day reads up to 48 quarters of an hour for each day.
const DAYS_MAX: usize = 3660;

/// A query whose days are known to be good.
pub struct Report {
    filter: ReportFilter,
    group_by: GroupBy,
    from: Date,
    to: Date,
    /// When each day begins if the report is by day, and otherwise the first. Then comes the end of the last day.
    boundaries: Vec<Instant>,
    now: Instant,
}

impl Report {
    pub fn new(query: StatsQuery, now: Instant) -> Result<Self, Problem> {
        let zone = query.tz.as_deref().map_or(Ok(TimeZone::UTC), time_zone)?;
        let to = match &query.to {
            Some(text) => date("to", text)?,
            None => zone.to_datetime(now.timestamp()).date(),
        };
        let from = match &query.from {
            Some(text) => date("from", text)?,
            None => to.saturating_sub((DAYS_DEFAULT - 1).days()),
        };
        if from > to {
            return Err(Problem::bad_parameter("from", format!("must not be after to, which is {to}")));
        }
        let group_by = query.group_by.unwrap_or_default();
        let mut days = vec![from];
        if group_by == GroupBy::Day {
            days = from.series(1.day()).take_while(|day| *day <= to).take(DAYS_MAX + 1).collect();
        }
        if days.len() > DAYS_MAX {
            let rule = format!("must be less than {DAYS_MAX} days before to, in a report by day");
            return Err(Problem::bad_parameter("from", rule));
        }
        days.push(to.saturating_add(1.day()));
        let boundaries = days.into_iter().map(|day| midnight(day, &zone)).collect::<Result<_, _>>()?;
        let owner = Owner { project_id: query.project_id, user_id: query.user_id };
        Ok(Self { filter: ReportFilter { owner, task_id: query.task_id }, group_by, from, to, boundaries, now })
    }

    pub async fn read(&self, store: &Store, reach: &Reach) -> store::Result<Stats> {
        let items = match self.group_by {
            GroupBy::Day => self.by_day(store, reach).await?,
            GroupBy::Project => self.by_detail(store, reach, Detail::Project).await?,
            GroupBy::User => self.by_detail(store, reach, Detail::User).await?,
            GroupBy::Task => self.by_detail(store, reach, Detail::Task).await?,
            GroupBy::Origin => self.by_detail(store, reach, Detail::Origin).await?,
        };
        Ok(Stats { items, from: self.from.to_string(), to: self.to.to_string(), warnings: Vec::new() })
    }

    async fn by_day(&self, store: &Store, reach: &Reach) -> store::Result<Vec<StatsItem>> {
        let days = store.report_by_period(&self.filter, reach, &self.boundaries, self.now).await?;
        let mut items = Vec::new();
        for (day, totals) in self.from.series(1.day()).zip(days) {
            if !totals.is_empty() {
                items.push(StatsItem::of(Some(day.to_string()), &totals));
            }
        }
        Ok(items)
    }

    async fn by_detail(&self, store: &Store, reach: &Reach, detail: Detail) -> store::Result<Vec<StatsItem>> {
        let period = Period { from: self.boundaries[0], to: self.boundaries[1], now: self.now };
        let mut items = Vec::new();
        for (key, totals) in store.report_by_detail(&self.filter, reach, detail, period).await? {
            items.push(StatsItem::of(if key.is_empty() { None } else { Some(key) }, &totals));
        }
        Ok(items)
    }
}

fn time_zone(text: &str) -> Result<TimeZone, Problem> {
    // A plus that is typed into an address arrives as a space.
    DateTimeParser::new().parse_time_zone(text.replace(' ', "+")).map_err(|_| {
        Problem::bad_parameter("tz", "must be a time zone such as Europe/Budapest, or an offset such as +05:30")
    })
}

fn date(parameter: &str, text: &str) -> Result<Date, Problem> {
    match Date::strptime("%Y-%m-%d", text.trim()) {
        Ok(date) if (1970..9999).contains(&date.year()) => Ok(date),
        _ => Err(Problem::bad_parameter(parameter, "must be a date such as 2026-03-31, from 1970 to 9998")),
    }
}

/// The day's first instant, which is not at 00:00 where a clock change skips that hour.
fn midnight(day: Date, zone: &TimeZone) -> Result<Instant, Problem> {
    let start = day.to_zoned_datetime(zone.clone()).map(|start| Instant::from(start.timestamp()));
    match start {
        Ok(start) if start.unix_ms() % QUARTER_MS == 0 => Ok(start),
        _ => Err(Problem::bad_parameter("tz", format!("must differ from UTC by whole quarters of an hour on {day}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hours_of(day: &str, tz: &str) -> f64 {
        let day = Some(day.to_owned());
        let query = StatsQuery { from: day.clone(), to: day, tz: Some(tz.into()), ..StatsQuery::default() };
        let boundaries = Report::new(query, Instant::default()).unwrap().boundaries;
        boundaries[1].ms_since(boundaries[0]) as f64 / 3_600_000.0
    }

    #[test]
    fn a_day_is_as_long_as_its_zone_makes_it() {
        assert_eq!(hours_of("2026-03-29", "Europe/Budapest"), 23.0);
        assert_eq!(hours_of("2026-10-25", "europe/budapest"), 25.0);
        assert_eq!(hours_of("2026-10-04", "Australia/Lord_Howe"), 23.5);
        assert_eq!(hours_of("2026-09-06", "America/Santiago"), 23.0);
        assert_eq!(hours_of("2011-12-30", "Pacific/Apia"), 0.0);
        assert_eq!(hours_of("2026-03-29", " 05:45"), 24.0);
    }
}
