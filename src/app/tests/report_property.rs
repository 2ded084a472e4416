//! Reports, counts and usage equal a plain count over the turns, under any order of events, moves and deletes.

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::Timestamp;
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::support::{AUTH, START, TestApp, event, merged};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(figures_equal_a_plain_count);

const ROUNDS: u64 = 6;
const CONVERSATIONS: usize = 8;
const HOUR_MS: i64 = 3_600_000;
/// Turns start in the three days from here, during which Budapest changes its clocks.
const FIRST_START_MS: i64 = START.unix_ms() + 23 * 24 * HOUR_MS;
/// Their midnights lie on both sides of UTC's, and as far from it as they can.
const ZONES: [&str; 5] = ["UTC", "Europe/Budapest", "Asia/Kathmandu", "America/St_Johns", "Pacific/Auckland"];
const GROUPS: [&str; 5] = ["day", "project", "user", "task", "origin"];

#[derive(Clone, Debug, Default, PartialEq)]
struct Figures {
    duration_ms: i64,
    waiting_ms: i64,
    turns: i64,
    failed: i64,
    input_tokens: i64,
    cost_cents: i64,
    incomplete: bool,
}

/// A row, and its turns with their timelines.
struct Stored {
    row: Value,
    turns: Vec<Value>,
}

/// Who asks, and for what.
#[derive(Debug)]
struct Question {
    /// The viewer's user and project, if it is not the admin.
    viewer: Option<[String; 2]>,
    /// By the name of the parameter.
    filters: BTreeMap<&'static str, String>,
}

fn name(dice: &mut Rng, prefix: &str) -> String {
    format!("{prefix}{}", dice.u8(..2))
}

fn maybe_name(dice: &mut Rng, prefix: &str) -> Option<String> {
    (dice.u8(..4) > 0).then(|| name(dice, prefix))
}

/// Some of its events are lost, so that it may have no start, or still run or wait.
fn turn_events(dice: &mut Rng, conversation_id: &str, turn_id: &str) -> Vec<Value> {
    let start = json!({
        "project_id": maybe_name(dice, "p"), "user_id": maybe_name(dice, "u"), "task_id": maybe_name(dice, "k"),
        "origin": dice.choice(["web", "scheduled"]),
    });
    let usage =
        json!({"event_id": turn_id, "input_tokens": dice.u32(1..999), "cost_usd": f64::from(dice.u8(..)) / 100.0});
    let steps = [
        ("lease.started", start),
        ("question.asked", json!({})),
        ("question.resolved", json!({})),
        ("usage.recorded", usage),
        ("lease.ended", json!({"state": dice.choice(["finished", "failed"])})),
    ];
    let mut at_ms = FIRST_START_MS + dice.i64(0..72 * HOUR_MS);
    let longest_step_ms = dice.choice([60_000, 20 * HOUR_MS]).unwrap();
    let mut events = Vec::new();
    for (kind, fields) in steps {
        if dice.u8(..7) > 0 {
            let ids = json!({"conversation_id": conversation_id, "turn_id": turn_id, "at": at_ms});
            events.push(event(kind, merged(ids, fields)));
        }
        at_ms += dice.i64(1..longest_step_ms);
    }
    events
}

async fn play_round(app: &TestApp, dice: &mut Rng, round: u64) {
    let any_conversation = |dice: &mut Rng| format!("c{}", dice.usize(..CONVERSATIONS) + round as usize * 2);
    let mut events = Vec::new();
    for number in 0..10 {
        let conversation_id = any_conversation(dice);
        events.extend(turn_events(dice, &conversation_id, &format!("t{round}-{number}")));
    }
    for _ in 0..3 {
        let field = dice.choice(["project_id", "user_id"]).unwrap();
        let to = maybe_name(dice, &field[..1]).unwrap_or_default();
        events.push(json!({"type": "conversation.updated", "conversation_id": any_conversation(dice), field: to}));
    }
    events.extend_from_within(..8);
    dice.shuffle(&mut events);
    for batch in events.chunks(dice.usize(3..20)) {
        app.send(batch.into()).await;
        if dice.bool() {
            app.services().store.settle_reports().await.unwrap();
        }
    }
    let reply = app.request("DELETE", &format!("/v1/conversations/{}", any_conversation(dice))).send().await;
    assert!([204, 404].contains(&reply.status));
}

async fn everything(app: &TestApp) -> Vec<Stored> {
    let mut stored = Vec::new();
    for id in app.ids("limit=500").await {
        let base = format!("/v1/conversations/{id}/turns");
        let mut turns = Vec::new();
        for listed in app.get(&base).await["items"].as_array().unwrap() {
            turns.push(app.get(&format!("{base}/{}", listed["turn_id"].as_str().unwrap())).await);
        }
        stored.push(Stored { row: app.row(&id).await, turns });
    }
    stored
}

impl Question {
    fn random(dice: &mut Rng, parameters: &[(&'static str, &str)]) -> Self {
        let viewer = dice.bool().then(|| [name(dice, "u"), name(dice, "p")]);
        let mut filters = BTreeMap::new();
        for (parameter, prefix) in parameters {
            if dice.u8(..3) == 0 {
                filters.insert(*parameter, name(dice, prefix));
            }
        }
        Self { viewer, filters }
    }

    fn allows(&self, object: &Value, field: &str) -> bool {
        self.filters.get(field).is_none_or(|wanted| object[field] == *wanted)
    }

    fn covers(&self, row: &Value) -> bool {
        let is_in_reach = match &self.viewer {
            Some([user_id, project_id]) => row["user_id"] == *user_id || row["project_id"] == *project_id,
            None => true,
        };
        is_in_reach && self.allows(row, "project_id") && self.allows(row, "user_id")
    }

    async fn ask(&self, app: &TestApp, path: &str) -> Value {
        let filters: Vec<_> = self.filters.iter().map(|(parameter, value)| format!("&{parameter}={value}")).collect();
        let mut request = app.request("GET", &format!("{path}{}", filters.concat()));
        if let Some([user_id, project_id]) = &self.viewer {
            request = request.token(&app.viewer(json!({"sub": user_id, "projects": [project_id]})));
        }
        request.send().await.ok()
    }
}

fn unix_ms(time: &Value) -> Option<i64> {
    Some(time.as_str()?.parse::<Timestamp>().unwrap().as_millisecond())
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

impl Figures {
    fn add_usage(&mut self, usage: &Value) {
        self.input_tokens += number(&usage["input_tokens"]);
        self.cost_cents += (usage["cost_usd"].as_f64().unwrap_or(0.0) * 100.0).round() as i64;
    }

    /// Adds what of a turn lies between two instants.
    fn add_turn(&mut self, turn: &Value, from_ms: i64, to_ms: i64, now_ms: i64) {
        for interval in turn["intervals"].as_array().unwrap() {
            let end_ms = unix_ms(&interval["to"]).unwrap_or(now_ms).min(to_ms);
            let length_ms = (end_ms - unix_ms(&interval["from"]).unwrap().max(from_ms)).max(0);
            match interval["state"].as_str().unwrap() {
                "running" => self.duration_ms += length_ms,
                "waiting" => self.waiting_ms += length_ms,
                _ => {}
            }
        }
        if unix_ms(&turn["started_at"]).is_some_and(|start_ms| (from_ms..to_ms).contains(&start_ms)) {
            self.turns += 1;
            self.failed += i64::from(turn["state"] == "failed");
            self.incomplete |= turn["timing"]["incomplete"] == true;
            self.add_usage(&turn["usage"]);
        }
    }

    fn reported(item: &Value) -> Self {
        let mut figures = Self {
            duration_ms: number(&item["duration_ms"]),
            waiting_ms: number(&item["waiting_ms"]),
            turns: number(&item["turns"]),
            failed: number(&item["failed"]),
            incomplete: item["incomplete"] == true,
            ..Self::default()
        };
        figures.add_usage(&item["usage"]);
        figures
    }
}

async fn check_report(app: &TestApp, dice: &mut Rng, stored: &[Stored]) -> usize {
    let question = Question::random(dice, &[("project_id", "p"), ("user_id", "u"), ("task_id", "k")]);
    let (zone, group) = (dice.choice(ZONES).unwrap(), dice.choice(GROUPS).unwrap());
    let first_day = date(2026, 3, dice.i8(26..=31));
    let days: Vec<Date> = first_day.series(jiff::Span::new().days(1)).take(dice.usize(1..12)).collect();
    let midnight_ms =
        |day: Date| day.to_zoned_datetime(TimeZone::get(zone).unwrap()).unwrap().timestamp().as_millisecond();

    let mut counted: BTreeMap<String, Figures> = BTreeMap::new();
    for Stored { row, turns } in stored.iter().filter(|stored| question.covers(&stored.row)) {
        for turn in turns.iter().filter(|turn| question.allows(turn, "task_id")) {
            for day in &days {
                let key = match group {
                    "day" => json!(day),
                    "project" => row["project_id"].clone(),
                    "user" => row["user_id"].clone(),
                    "task" => turn["task_id"].clone(),
                    _ => turn["origin"].clone(),
                };
                let (from_ms, to_ms) = (midnight_ms(*day), midnight_ms(day.tomorrow().unwrap()));
                counted.entry(key.to_string()).or_default().add_turn(turn, from_ms, to_ms, app.now().unix_ms());
            }
        }
    }
    counted.retain(|_, figures| *figures != Figures::default());

    let path = format!("/v1/stats?from={first_day}&to={}&tz={zone}&group_by={group}", days[days.len() - 1]);
    let reply = question.ask(app, &path).await;
    let items = reply["items"].as_array().unwrap().iter();
    let reported: BTreeMap<_, _> = items.map(|item| (item["key"].to_string(), Figures::reported(item))).collect();
    assert_eq!(reported, counted, "{path} for {question:?}");
    counted.len()
}

async fn check_counts(app: &TestApp, dice: &mut Rng, stored: &[Stored]) {
    let question = Question::random(dice, &[("project_id", "p"), ("user_id", "u")]);
    let rows: Vec<&Value> = stored.iter().map(|stored| &stored.row).filter(|row| question.covers(row)).collect();
    let mut states: BTreeMap<&str, usize> = BTreeMap::new();
    for row in &rows {
        *states.entry(row["state"].as_str().unwrap()).or_default() += 1;
    }
    let attention = rows.iter().filter(|row| !row["attention"].is_null()).count();
    let counted = json!({"conversations": rows.len(), "attention": attention, "states": states});
    assert_eq!(question.ask(app, "/v1/counts?").await, counted, "{question:?}");
}

async fn check_projects(app: &TestApp, dice: &mut Rng, stored: &[Stored]) {
    let question = Question::random(dice, &[]);
    let mut projects: BTreeMap<&str, Vec<&Stored>> = BTreeMap::new();
    for stored in stored.iter().filter(|stored| question.covers(&stored.row)) {
        if let Some(project_id) = stored.row["project_id"].as_str() {
            projects.entry(project_id).or_default().push(stored);
        }
    }
    let reply = question.ask(app, "/v1/projects?").await;
    let items = reply["items"].as_array().unwrap();
    assert_eq!(items.len(), projects.len(), "{question:?}");
    for (item, (project_id, members)) in items.iter().zip(projects) {
        let mut counted = Figures::default();
        for turn in members.iter().flat_map(|member| &member.turns) {
            counted.add_turn(turn, 0, i64::MAX, app.now().unix_ms());
        }
        let turn_counts = json!({"turns": counted.turns, "failed": counted.failed, "usage": item["usage"]});
        assert_eq!(Figures::reported(&merged(item["timing"].clone(), turn_counts)), counted, "{question:?}");
        assert_eq!(item["project_id"], project_id);
        assert_eq!(item["conversations"], members.len());
        let latest_update = members.iter().map(|member| member.row["updated_at"].as_str()).max().flatten();
        assert_eq!(item["updated_at"].as_str(), latest_update);
    }
}

async fn figures_equal_a_plain_count(database: Database) {
    let app = TestApp::on(database, AUTH).await;
    app.move_clock(30.3 * 86_400.0);
    let mut lines_compared = 0;
    for round in 0..ROUNDS {
        let dice = &mut Rng::with_seed(7411 + round);
        play_round(&app, dice, round).await;
        let stored = everything(&app).await;
        for _ in 0..25 {
            lines_compared += check_report(&app, dice, &stored).await;
            check_counts(&app, dice, &stored).await;
            check_projects(&app, dice, &stored).await;
        }
    }
    assert!(lines_compared > 200, "only {lines_compared} lines were compared");
}
