//! Whether a read costs what it returns: the same reads of a large database and of one a tenth its size.

use jiff::Timestamp;

use crate::bench::{Bench, Subject};
use crate::conversation::id_of;
use crate::figures::{median, micros, report};
use crate::history::{self, DAY_MS, DAYS};
use crate::http::{Connection, Request, run};
use crate::support::BASE_MS;

const SAMPLES: u32 = 40;
/// There are over a hundred pairs of filters, so each gets a short look, and the steepest a longer one.
const SAMPLES_AT_FIRST_LOOK: u32 = 9;
const PAIRS_LOOKED_AT_AGAIN: usize = 8;
/// A month that the history covers whole.
pub const MONTH: &str = "from=2025-07-01&to=2025-07-31";

struct Sides {
    large: Connection,
    small: Connection,
}

/// Of one read, at the median.
struct Cost {
    path: String,
    large_us: f64,
    small_us: f64,
}

impl Cost {
    fn ratio(&self) -> f64 {
        self.large_us / self.small_us
    }

    fn result(&self) -> String {
        format!("{:.2}× ({:.0} µs to {:.0} µs)", self.ratio(), self.large_us, self.small_us)
    }
}

impl Sides {
    async fn cost(&mut self, path: &str, samples: u32) -> Cost {
        let request = Request::get(path);
        let mut large_us = Vec::new();
        let mut small_us = Vec::new();
        // A list that is asked for again with no commit in between would not reach the database.
        let commit = Request::events(r#"{"type":"lease.renewed","conversation_id":"c","turn_id":"t"}"#.into());
        for _ in 0..samples {
            self.large.call(&commit).await;
            self.small.call(&commit).await;
            large_us.push(micros(self.large.call(&request).await));
            small_us.push(micros(self.small.call(&request).await));
        }
        Cost { path: path.to_owned(), large_us: median(large_us), small_us: median(small_us) }
    }
}

pub fn reads(bench: &Bench, large: &Subject) {
    let small = history::grow(bench, bench.conversations / 10);
    let sizes = format!("{} conversations against {}", bench.conversations, bench.conversations / 10);
    let samples = SAMPLES * bench.rounds;
    let row = format!("/v1/conversations/{}", id_of(bench.conversations / 20));
    let month = format!("/v1/stats?{MONTH}&tz=Europe/Budapest&group_by=day&project_id=p1");
    run(async {
        let mut sides =
            Sides { large: Connection::open(&large.server).await, small: Connection::open(&small.server).await };
        for (name, path) in [
            ("a list", "/v1/conversations"),
            ("a filtered list", "/v1/conversations?project_id=p1&state=failed"),
            ("a row", &row),
            ("a project's total", "/v1/durations?project_id=p1"),
            ("a project's context", "/v1/context?project_id=p1"),
            ("a search for a common word", "/v1/conversations?q=the"),
            ("the attention list", "/v1/conversations?attention=true&sort=attention"),
            ("projects", "/v1/projects"),
            ("counts", "/v1/counts"),
            ("a month's report", &month),
        ] {
            report(&format!("{name}, {sizes}"), &sides.cost(path, samples).await.result());
        }

        let mut costs = Vec::new();
        for path in filter_pairs() {
            costs.push(sides.cost(&path, SAMPLES_AT_FIRST_LOOK).await);
        }
        report(
            &format!("{} pairs of filters, the median", costs.len()),
            &format!("{:.2}×", median(costs.iter().map(Cost::ratio))),
        );
        costs.sort_by(|one, other| other.ratio().total_cmp(&one.ratio()));
        costs.truncate(PAIRS_LOOKED_AT_AGAIN);
        for cost in &mut costs {
            *cost = sides.cost(&cost.path, SAMPLES).await;
        }
        costs.sort_by(|one, other| other.ratio().total_cmp(&one.ratio()));
        for cost in &costs[..3] {
            report(&format!("among the steepest pairs: `{}`", cost.path), &cost.result());
        }
    });
}

/// Every two filters, each with a common value and, where it can have one, a rare value.
fn filter_pairs() -> Vec<String> {
    let day = |number| Timestamp::from_millisecond(BASE_MS + number * DAY_MS).unwrap();
    let since = format!("since={}", day(DAYS * 2 / 3));
    let until = format!("until={}", day(DAYS * 3 / 4));
    let filters: [&[&str]; 13] = [
        &["project_id=p1", "project_id=rare"],
        &["user_id=busy", "user_id=rare"],
        &["task_id=k1", "task_id=rare"],
        &["state=failed", "state=cancelled"],
        &["origin=hook", "origin=trigger"],
        &["tag=billing", "tag=rare"],
        &["q=the", "q=quokka"],
        &["archived=true"],
        &["pinned=true"],
        &["attention=true"],
        &["unread=true&reader=busy"],
        &[&since],
        &[&until],
    ];
    let mut paths = Vec::new();
    for (index, first_values) in filters.iter().enumerate() {
        for first in *first_values {
            for second in filters[index + 1..].concat() {
                paths.push(format!("/v1/conversations?limit=20&{first}&{second}"));
            }
        }
    }
    paths
}
