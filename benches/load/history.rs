//! A database of finished conversations, built through the API.
//!
//! Databases of every size cover the same 60 days. Each common value falls on a fixed share of the rows, and each rare
//! one on a fixed number, so that a filter finds a page of the same length in all of them.

use fastrand::Rng;
use reqwest::Method;
use serde_json::json;

use crate::bench::{Bench, Subject};
use crate::conversation::{PROJECTS, id_of};
use crate::support::{BASE_MS, expect};
use crate::text::TEXTS;

const TURNS: usize = 3;
pub const USERS: usize = 200;
pub const DAY_MS: i64 = 86_400_000;
pub const DAYS: i64 = 60;
const TURN_MS: i64 = 5000;
/// Of each rare value.
const RARE_ROWS: usize = 60;
/// Few enough that a request is one commit, which builds the database faster than slices would.
const CONVERSATIONS_PER_REQUEST: usize = 40;

/// What the filters look at.
struct Traits {
    project: String,
    user: String,
    task: String,
    state: &'static str,
    origin: &'static str,
    tag: &'static str,
    title: &'static str,
    is_archived: bool,
    is_pinned: bool,
    has_summary: bool,
}

impl Traits {
    fn of(number: usize, conversations: usize) -> Self {
        let stride = conversations / RARE_ROWS;
        let rank = number / stride;
        let place = number % stride;
        // The first rows of each stride have a rare value, and are alike in databases of every size.
        let seed = if place < 7 { rank * 7 + place } else { conversations + number };
        let mut rng = Rng::with_seed(seed as u64);
        let mut traits = Self {
            project: format!("p{}", rng.usize(..PROJECTS)),
            user: if rng.u8(..10) == 0 { "busy".into() } else { format!("u{}", rng.usize(..USERS)) },
            task: format!("k{}", rng.u8(..7)),
            state: if rng.u8(..7) == 0 { "failed" } else { "finished" },
            origin: if rng.u8(..5) == 0 { "hook" } else { "web" },
            tag: if rng.u8(..10) == 0 { "billing" } else { "other" },
            title: "",
            is_archived: rng.u8(..10) == 0,
            is_pinned: rng.u8(..10) == 0,
            has_summary: rng.u8(..5) == 0,
        };
        match place {
            0 => traits.project = "rare".into(),
            1 => traits.user = "rare".into(),
            2 => traits.task = "rare".into(),
            3 => traits.state = "cancelled",
            4 => traits.origin = "trigger",
            5 => traits.tag = "rare",
            6 => traits.title = "The quokka report",
            _ => {}
        }
        traits
    }
}

pub fn grow(bench: &Bench, conversations: usize) -> Subject {
    assert!(conversations >= 10 * RARE_ROWS, "--conversations must be at least {}", 100 * RARE_ROWS);
    // The watchdog would end every session in the middle of a measurement.
    let subject = Subject::start(&bench.binary, "[session_summary]\nidle_seconds = 0\n");
    let mut rng = Rng::with_seed(1);
    let mut body = String::new();
    let mut first_project_ms = 0;
    for number in 0..conversations {
        let traits = Traits::of(number, conversations);
        if traits.project == "p1" {
            first_project_ms += TURNS as i64 * TURN_MS;
        }
        let began_ms = BASE_MS + DAYS * DAY_MS * number as i64 / conversations as i64;
        body += &events(&id_of(number), &traits, began_ms, &mut rng);
        if (number + 1) % CONVERSATIONS_PER_REQUEST == 0 || number + 1 == conversations {
            subject.server.call(Method::POST, "/v1/events", &body).ok();
            body.clear();
        }
    }
    expect(&subject.server.get("/v1/durations?project_id=p1"), json!({"timing": {"duration_ms": first_project_ms}}));
    subject
}

fn events(id: &str, traits: &Traits, began_ms: i64, rng: &mut Rng) -> String {
    let details = json!({
        "type": "conversation.updated", "conversation_id": id, "at": began_ms,
        "project_id": traits.project, "user_id": traits.user, "title": traits.title, "tags": [traits.tag],
        "archived": traits.is_archived, "pinned": traits.is_pinned,
    });
    let mut events = format!("{details}\n");
    let Traits { task, state, origin, .. } = traits;
    let shared = format!(
        r#""type":"lease.ended","conversation_id":"{id}","task_id":"{task}","state":"{state}","origin":"{origin}""#
    );
    let mut at_ms = began_ms;
    for turn in 0..TURNS {
        let run = format!(r#""turn_id":"t{turn}","started_at":{at_ms},"at":{}"#, at_ms + TURN_MS);
        let texts = format!(r#""request":{},"answer":{}"#, TEXTS.request(rng), TEXTS.answer(rng));
        events += &format!("{{{shared},{run},{texts}}}\n");
        at_ms += 2 * TURN_MS;
    }
    if traits.has_summary {
        events += &format!("{}\n", json!({"type": "session.ended", "conversation_id": id, "at": at_ms}));
    }
    events
}
