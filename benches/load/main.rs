//! `cargo bench` drives a release build over loopback and prints the table of `docs/performance.md`.
//!
//! Arguments choose among the parts that `main` names. With `TEST_POSTGRES_URL` set, it measures on that server instead
//! of SQLite. Linux only, since it reads `/proc`.

mod http;
mod mix;
mod reads;
mod stream;
#[path = "../../tests/service/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;
mod writes;

use std::time::Duration;

use support::{Database, Server};

/// A server on a database of its own, with default settings.
pub struct Subject {
    server: Server,
    postgres: Option<Database>,
}

impl Subject {
    fn start() -> Self {
        let postgres = Database::postgres();
        Self { server: Server::start(&postgres.as_ref().map(Database::setting).unwrap_or_default()), postgres }
    }
}

fn report(measure: &str, result: String, bar: &str, goal: &str) {
    println!("| {measure} | {result} | {bar} | {goal} |");
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn micros(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e6
}

/// The load comes from one thread, which leaves the rest of the machine to the server.
fn run<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let parts: [(&str, fn()); 9] = [
        ("posts", writes::posts),
        ("hooks", writes::hooks),
        ("lists", reads::lists),
        ("latency", writes::latency),
        ("growth", reads::growth),
        ("bytes", reads::bytes),
        ("long", writes::long_turn),
        ("stream", stream::delivery),
        ("replicas", writes::replicas),
    ];
    println!("| measure | result | bar | goal |\n| --- | --- | --- | --- |");
    parts
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|wanted| wanted == name))
        .for_each(|(_, part)| part());
}
