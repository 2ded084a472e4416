//! What reads cost as the data grows, in time and in bytes.

use serde_json::json;

use crate::http::{Connection, share};
use crate::mix::{Conversation, Mix, PROJECTS};
use crate::support::{Server, event, expect};
use crate::{Subject, median, micros, report, run};

const TURNS: usize = 10;

pub fn lists() {
    let Subject { server, postgres: _kept } = Subject::start();
    Mix::start(&server, false);
    let (_, result) = share(&server, 16, |_| ("/v1/conversations", String::new()));
    report("a 50-row list, as a share of `/healthz`", result, "5%", "25%");
}

/// Finished conversations of ten turns. One in seven ends in a failure, and one in five has a summary.
fn grow(conversations: usize) -> Subject {
    let subject = Subject::start();
    for first in (0..conversations).step_by(200) {
        let events = (first..first + 200).flat_map(|number| {
            let (id, second) = (Conversation::new(number, false).id().to_owned(), (number * 100) as i64);
            let mut events: Vec<_> = (0..TURNS as i64).map(|turn| {
                let mut ended = event("lease.ended", &id, second + turn * 10 + 5, json!({
                    "turn_id": turn, "project_id": format!("p{}", number % PROJECTS), "task_id": format!("k{}", number % 7),
                    "state": if number % 7 == 0 { "failed" } else { "finished" },
                    "request": format!("Fix export {number}"), "answer": "The export keeps zero-rated items now.",
                }));
                ended["started_at"] = (ended["at"].as_i64().unwrap() - 5000).into();
                ended
            }).collect();
            events.extend((number / PROJECTS).is_multiple_of(5).then(|| event("session.ended", &id, second + 99, json!({}))));
            events
        });
        subject.server.send(events.collect());
    }
    let duration_ms = conversations / PROJECTS * TURNS * 5000;
    expect(&subject.server.get("/v1/durations?project_id=p1"), json!({"timing": {"duration_ms": duration_ms}}));
    subject
}

pub fn growth() {
    let subjects = [grow(100_000), grow(10_000)];
    let row = format!("/v1/conversations/{}", Conversation::new(5000, false).id());
    for (name, path) in [
        ("list", "/v1/conversations"),
        ("filtered list", "/v1/conversations?project_id=p1&state=failed"),
        ("row", &row),
        ("project total", "/v1/durations?project_id=p1"),
        ("context", "/v1/context?project_id=p1"),
    ] {
        let [large, small] = run(async {
            let mut sides = [
                (Connection::open(&subjects[0].server).await, Vec::new()),
                (Connection::open(&subjects[1].server).await, Vec::new()),
            ];
            for _ in 0..1000 {
                for (connection, samples) in &mut sides {
                    samples.push(micros(connection.call(path, "").await));
                }
            }
            sides.map(|(_, samples)| median(samples))
        });
        let result = format!("{:.2}× ({large:.0} µs to {small:.0} µs)", large / small);
        report(&format!("{name} at 100,000 conversations, against 10,000"), result, "1.3×", "1.1×");
    }
}

/// The bytes that the process read and wrote meanwhile. Sockets count in neither; the page cache counts as a read.
fn traffic(server: &Server, work: impl FnOnce()) -> [u64; 2] {
    let counters = || {
        let text = std::fs::read_to_string(format!("/proc/{}/io", server.pid().as_raw_nonzero())).unwrap();
        ["rchar: ", "write_bytes: "]
            .map(|name| text.lines().find_map(|line| line.strip_prefix(name)?.parse::<u64>().ok()).unwrap())
    };
    let before = counters();
    work();
    let after = counters();
    [after[0] - before[0], after[1] - before[1]]
}

pub fn bytes() {
    let Subject { server, postgres: None } = Subject::start() else { return };
    Mix::start(&server, false);
    let totals = || (0..PROJECTS).for_each(|project| drop(server.get(&format!("/v1/durations?project_id=p{project}"))));
    (0..5).for_each(|_| totals());
    let [read, written] = traffic(&server, totals);
    report("twenty project totals, warm: bytes read and written", format!("{read}, {written}"), "8 KiB, 0", "0, 0");

    for number in (0..2000).step_by(40) {
        let message = json!({"at": null, "message_id": "large", "role": "tool", "content": "x".repeat(4_300_000)});
        server.send(event("message.saved", Conversation::new(number, false).id(), 0, message));
    }
    server.kill();
    server.launch();
    // A start also runs retention once, which is not the list's reading.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let [read, _] = traffic(&server, || drop(server.get("/v1/conversations")));
    report(
        "one list, cold, with 4.3 MB messages: bytes read",
        format!("{:.2} MiB", read as f64 / 1_048_576.0),
        "0.5 MiB",
        "0.2 MiB",
    );
}
