//! `cargo bench` drives a release build over loopback and prints the table of `docs/performance.md`.
//!
//! Rates differ from one minute to the next, so each figure is a ratio of two things that were measured in turns.
//! With `TEST_POSTGRES_URL` set, it measures on that server instead of SQLite. Linux only, since it reads `/proc`.

mod bench;
mod bytes;
mod conversation;
mod figures;
mod growth;
mod history;
mod hook;
mod http;
mod lists;
mod mix;
mod stalls;
mod stream;
#[path = "../../tests/process/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;
mod text;
mod writes;

use std::cell::LazyCell;

use clap::{Parser, ValueEnum};

use bench::Bench;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    bench: Bench,
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// Cargo passes this
    #[arg(long = "bench", hide = true)]
    _is_from_cargo: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Single posts, and the memory that they take
    Posts,
    /// Requests of 100 events
    Batches,
    /// Claude Code's hook posts
    Hooks,
    /// A list that events keep changing, and an idle one
    Lists,
    /// One event against a bare commit
    Latency,
    /// Reads of a large database against one a tenth its size
    Growth,
    /// How long a post waits behind slow requests
    Stalls,
    /// How long a post waits behind one large request
    Large,
    /// `turnline hook` with the service hung
    Hook,
    /// Bytes stored for a turn, and bytes read for a list
    Bytes,
    /// Events in a very long turn
    Long,
    /// Delivery to many stream clients
    Stream,
    /// Two replicas against one, on PostgreSQL
    Replicas,
}

fn main() {
    let Arguments { bench, parts, .. } = Arguments::parse();
    let large = LazyCell::new(|| history::grow(&bench, bench.conversations));
    println!("| measure | result |\n| --- | --- |");
    // This order holds whatever was asked for, since the stalls delete from the database that growth reads.
    for part in Part::value_variants().iter().filter(|part| parts.is_empty() || parts.contains(part)) {
        match part {
            Part::Posts => writes::posts(&bench),
            Part::Batches => writes::batches(&bench),
            Part::Hooks => writes::hooks(&bench),
            Part::Lists => lists::busy_and_idle(&bench),
            Part::Latency => writes::latency(&bench),
            Part::Growth => growth::reads(&bench, &large),
            Part::Stalls => stalls::longest_wait(&bench, &large),
            Part::Large => stalls::behind_a_large_request(&bench),
            Part::Hook => hook::with_service_hung(&bench),
            Part::Bytes => {
                bytes::stored(&bench);
                bytes::read(&bench);
            }
            Part::Long => writes::long_turn(&bench),
            Part::Stream => stream::delivery(&bench),
            Part::Replicas => writes::replicas(&bench),
        }
    }
}
