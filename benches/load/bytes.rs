//! What a turn takes on disk, and what a read takes from it.

use reqwest::Method;
use rustix::process::{Signal, kill_process};
use serde_json::json;
use sqlx::{Connection, PgConnection};

use crate::bench::{Bench, Subject};
use crate::conversation::{Conversation, PROJECTS, Source, TURN_STEPS, id_of};
use crate::figures::{report, side_by_side};
use crate::http::run;
use crate::mix::{LIVE, Mix};
use crate::support::{Server, event};

const CONVERSATIONS: usize = 400;
const TURNS_EACH: usize = 5;

pub fn stored(bench: &Bench) {
    let mut figures = Vec::new();
    for subject in bench.rivals() {
        let empty_bytes = database_bytes(&subject);
        let mut conversations: Vec<_> = (0..CONVERSATIONS).map(Conversation::new).collect();
        let mut sent_bytes = 0;
        // Each request takes every conversation one step on, so that rows grow in place as live ones do.
        for _ in 0..TURNS_EACH * TURN_STEPS {
            let body: String = conversations.iter_mut().map(Conversation::event).collect();
            subject.server.call(Method::POST, "/v1/events", &body).ok();
            sent_bytes += body.len() as u64;
        }
        let turns = (CONVERSATIONS * TURNS_EACH) as u64;
        figures.push(format!("{} for {} sent", (database_bytes(&subject) - empty_bytes) / turns, sent_bytes / turns));
    }
    report("bytes on disk for a usual turn", &side_by_side(&figures));
}

fn database_bytes(subject: &Subject) -> u64 {
    if let Some(database) = &subject.postgres {
        return run(async {
            let mut connection = PgConnection::connect(&database.url).await.unwrap();
            let size = sqlx::query_scalar::<_, i64>("SELECT pg_database_size(current_database())");
            size.fetch_one(&mut connection).await.unwrap() as u64
        });
    }
    // A clean stop moves SQLite's log into the file.
    kill_process(subject.server.pid(), Signal::TERM).unwrap();
    subject.server.wait();
    let bytes = subject.server.path("turnline.db").metadata().unwrap().len();
    subject.server.launch();
    bytes
}

pub fn read(bench: &Bench) {
    let subject = bench.subject();
    if subject.postgres.is_some() {
        return;
    }
    let server = &subject.server;
    Mix::start(server, Source::Events);
    let read_totals = || {
        for project in 0..PROJECTS {
            server.get(&format!("/v1/durations?project_id=p{project}"));
        }
    };
    for _ in 0..5 {
        read_totals();
    }
    let Traffic { read_bytes, written_bytes } = Traffic::during(server, read_totals);
    report("twenty project totals, warm: bytes read and written", &format!("{read_bytes}, {written_bytes}"));

    for number in (0..LIVE).step_by(40) {
        let message = json!({"at": null, "message_id": "large", "role": "tool", "content": "x".repeat(4_300_000)});
        server.send(event("message.saved", &id_of(number), 0, message));
    }
    server.kill();
    server.launch();
    // A start also runs retention once, which is not the list's reading.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let cold = Traffic::during(server, || {
        server.get("/v1/conversations");
    });
    let result = format!("{:.2} MiB", cold.read_bytes as f64 / f64::from(1 << 20));
    report("one list, cold, with 4.3 MB messages: bytes read", &result);
}

/// Of the server's process. Sockets count in neither figure, and the page cache counts as a read.
struct Traffic {
    read_bytes: u64,
    written_bytes: u64,
}

impl Traffic {
    fn during(server: &Server, work: impl FnOnce()) -> Self {
        let before = Self::so_far(server);
        work();
        let after = Self::so_far(server);
        Self {
            read_bytes: after.read_bytes - before.read_bytes,
            written_bytes: after.written_bytes - before.written_bytes,
        }
    }

    fn so_far(server: &Server) -> Self {
        let text = std::fs::read_to_string(format!("/proc/{}/io", server.pid().as_raw_nonzero())).unwrap();
        let counter = |name| text.lines().find_map(|line| line.strip_prefix(name)?.parse().ok()).unwrap();
        Self { read_bytes: counter("rchar: "), written_bytes: counter("write_bytes: ") }
    }
}
