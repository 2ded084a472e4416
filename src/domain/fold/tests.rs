//! A fold test is a list of events and the row they should give. A new conversation lacks nothing, so no store is needed.

mod properties;

use serde_json::{Value, json};

use super::{Context, Working};
use crate::config::{Model, Settings};
use crate::domain::clock::{self, Phase, State};
use crate::domain::conversation::{Line, Row};
use crate::domain::event::{Ignored, Reason};
use crate::domain::input::events::parsed;
use crate::domain::job::{Job, JobKind, JobResult, Report};
use crate::domain::outcome::OutcomeStatus;
use crate::domain::turn::Turn;

const NOW_MS: i64 = 1_000_000;

struct Fold {
    settings: Settings,
    working: Working,
    now_ms: i64,
}

impl Fold {
    fn new() -> Self {
        let mut working = Working::new("c", None);
        working.loaded(super::Need::Deletion);
        Self { settings: Settings::default(), working, now_ms: NOW_MS }
    }

    fn with_model() -> Self {
        let mut fold = Self::new();
        fold.settings.models.insert("default".into(), Model::default());
        fold
    }

    fn run<T>(&mut self, operation: impl FnOnce(&mut Working, Context) -> Result<T, super::Needs>) -> T {
        let context = Context { settings: &self.settings, now_ms: self.now_ms };
        let result = operation(&mut self.working, context).unwrap();
        self.working.reconcile(context).unwrap();
        result
    }

    /// An event of turn `t1` unless the fields name another. `second` may be null.
    fn send(&mut self, kind: &str, second: impl Into<Value>, fields: Value) -> Ignored {
        let event = parsed(json!({"type": kind, "conversation_id": "c", "turn_id": "t1", "at": second.into()}), fields);
        self.run(|working, context| working.apply(&event, context))
    }

    fn play(&mut self, events: &[(&str, i64)]) -> &mut Self {
        events.iter().for_each(|(kind, second)| _ = self.send(kind, *second, json!({})));
        self
    }

    fn sweep(&mut self, discard: bool) -> &mut Self {
        self.run(|working, context| working.sweep(discard, context));
        self
    }

    fn report(&mut self, kind: JobKind, ticket: u64, result: JobResult) -> bool {
        let job = Job { kind, conversation_id: "c".into(), subject: "t1".into() };
        self.run(|working, context| working.report(&Report { job, claim: 1, ticket, result }, context))
    }

    fn turn(&self) -> &Turn {
        &self.working.turns["t1"].turn
    }

    /// State, running seconds, waiting seconds, incomplete.
    fn clock(&self) -> (State, i64, i64, bool) {
        let tally = self.turn().tally();
        (self.turn().state(), tally.running.closed_ms / 1000, tally.waiting.closed_ms / 1000, tally.incomplete > 0)
    }

    fn trail(&self) -> Vec<&str> {
        self.working.turns["t1"].tail.trail.iter().map(|line| line.text.as_str()).collect()
    }

    fn row(mut self) -> Row {
        self.run(Working::finish);
        self.working.now.unwrap().row
    }
}

#[test]
fn late_work_inside_a_lost_interval_revives_from_its_own_time() {
    let mut fold = Fold::new();
    fold.play(&[("lease.started", 0), ("lease.renewed", 4)]).sweep(true);
    fold.play(&[("lease.renewed", 3), ("lease.renewed", 4)]);
    assert_eq!(fold.clock(), (State::Interrupted, 4, 0, true));
    fold.play(&[("lease.ended", 110), ("lease.renewed", 100), ("round", 90)]);
    assert_eq!(fold.clock(), (State::Finished, 24, 0, true));
    let intervals = clock::intervals(&fold.working.turns["t1"].tail.marks);
    let parts: Vec<_> =
        intervals.iter().map(|part| (part.phase, part.from_ms / 1000, part.to_ms.unwrap() / 1000)).collect();
    assert_eq!(parts, [(Phase::Running, 0, 4), (Phase::Lost, 4, 90), (Phase::Running, 90, 110)]);
}

#[test]
fn only_work_dated_after_a_session_end_revives_and_a_repeat_of_it_is_harmless() {
    let mut fold = Fold::new();
    fold.play(&[("lease.started", 0), ("session.ended", 10), ("lease.renewed", 7), ("lease.renewed", 10)]);
    assert_eq!(fold.clock(), (State::Interrupted, 10, 0, true));
    fold.play(&[("lease.renewed", 20), ("session.ended", 10)]);
    assert_eq!(fold.clock(), (State::Running, 10, 0, true));
}

#[test]
fn a_session_end_spares_turns_that_started_after_it() {
    let mut fold = Fold::new();
    fold.play(&[("lease.started", 20)]);
    assert_eq!(fold.send("session.ended", 10, json!({})), Some(Reason::NothingNew));
    assert_eq!(fold.clock().0, State::Running);
}

#[test]
fn an_expired_wait_keeps_its_waiting_time_and_a_complete_duration() {
    let mut fold = Fold::new();
    fold.settings.timing.waiting_ttl_seconds = 100.0;
    fold.play(&[("lease.started", 990), ("question.asked", 1000)]).sweep(true);
    assert_eq!(fold.clock().0, State::Waiting);
    fold.now_ms += 100_000;
    assert_eq!(fold.sweep(false).clock(), (State::Interrupted, 10, 100, false));
}

#[test]
fn a_vouching_end_heals_every_kind_of_loss_and_still_excludes_waits() {
    let mut fold = Fold::new();
    fold.play(&[("lease.started", 0), ("lease.recovered", 5), ("review.requested", 10), ("review.resolved", 30)])
        .sweep(true);
    fold.send("lease.ended", 50, json!({"started_at": 0}));
    assert_eq!(fold.clock(), (State::Finished, 30, 20, false));
}

#[test]
fn of_two_ends_the_earlier_counts_then_the_later_state() {
    let mut fold = Fold::new();
    for (second, state) in [(9, "interrupted"), (5, "failed"), (5, "cancelled"), (5, "finished")] {
        fold.send("lease.ended", second, json!({"state": state, "started_at": 0}));
    }
    assert_eq!(fold.clock(), (State::Cancelled, 5, 0, false));
}

#[test]
fn a_late_start_hands_the_row_back_and_its_outcome_is_then_asked_for() {
    let mut fold = Fold::with_model();
    fold.send("round", 50, json!({"turn_id": "t0"}));
    fold.send("lease.ended", 20, json!({"started_at": 10, "answer": "It works now."}));
    assert_eq!(fold.turn().outcome.status, Some(OutcomeStatus::Stale));
    fold.send("lease.started", 0, json!({"turn_id": "t0"}));
    let shown = fold.row().turn.unwrap();
    assert_eq!((shown.id.as_str(), shown.outcome_status), ("t1", Some(OutcomeStatus::Pending)));
}

#[test]
fn a_late_maintenance_start_removes_a_turn_that_only_its_work_opened() {
    let mut fold = Fold::new();
    fold.play(&[("lease.started", 0), ("lease.ended", 3)]);
    fold.send("question.asked", 9, json!({"turn_id": "m"}));
    assert_eq!(fold.send("lease.started", 8, json!({"turn_id": "m", "kind": "maintenance"})), None);
    assert_eq!(fold.send("lease.started", 8, json!({"kind": "subagent"})), Some(Reason::NoClock));
    let row = fold.row();
    assert_eq!((row.state(), row.waits.len(), row.tally.turns, row.tally.incomplete), (State::Finished, 0, 1, 0));
}

#[test]
fn a_line_written_for_a_replaced_reply_is_discarded() {
    let mut fold = Fold::with_model();
    let save = |fold: &mut Fold, id: &str, second: i64| {
        fold.send("message.saved", second, json!({"message_id": id, "role": "assistant", "content": id}));
        fold.turn().outcome.reply.as_ref().unwrap().ticket
    };
    let first = save(&mut fold, "Let me look.", 1);
    fold.play(&[("lease.started", 0), ("lease.ended", 2)]);
    let last = save(&mut fold, "It is fixed.", 3);
    assert!(!fold.report(JobKind::Outcome, first, JobResult::Line("Looked".into())));
    assert!(fold.report(JobKind::Outcome, last, JobResult::Line("Fixed it".into())));
    assert_eq!(fold.turn().outcome.line.as_ref().unwrap().text, "Fixed it");
}

#[test]
fn a_value_is_never_overwritten_by_one_dated_earlier() {
    let mut fold = Fold::new();
    for (second, text) in [(9, "Later"), (5, "Earlier")] {
        fold.send(
            "conversation.updated",
            second,
            json!({"title": text, "project_id": if second == 9 { "" } else { "p" }}),
        );
        fold.send("lease.started", 0, json!({"project_id": "claimed"}));
        fold.send("turn.metadata", second, json!({"kind": "activity", "text": text, "pinned": true}));
        fold.send("turn.metadata", second, json!({"kind": "facts", "facts": {"files_changed": second}}));
        fold.send("turn.metadata", second, json!({"kind": "outcome", "text": text}));
    }
    let row = fold.row();
    let shown = row.turn.unwrap();
    assert_eq!((row.title.as_deref(), row.owner.project_id), (Some("Later"), None));
    assert_eq!((shown.facts["files_changed"], shown.outcome.unwrap().text.as_str()), (9, "Later"));
    assert!(matches!(shown.line, Some(Line::Pin(line)) if line.text == "Later"));
}

#[test]
fn a_repeated_round_neither_returns_nor_costs_a_second_rewrite() {
    let mut fold = Fold::with_model();
    let long = json!({"narration": "word ".repeat(30)});
    for text in ["One", "Two", "One"] {
        fold.send("round", 1, json!({"narration": text}));
    }
    fold.send("round", 2, long.clone());
    let ticket = fold.turn().lines.rewrite.as_ref().unwrap().ticket;
    fold.report(JobKind::Headline, ticket, JobResult::Line("Three".into()));
    fold.send("round", 2, long);
    assert_eq!((fold.trail(), &fold.turn().lines.rewrite), (vec!["One", "Two", "Three"], &None));
}
