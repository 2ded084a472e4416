use super::events::*;
use super::world::World;
use crate::domain::attention::AttentionReason::{self, Asked, Failed, Interrupted, Waiting};
use crate::domain::event::{Action, Update, Wait};
use crate::domain::fold::Input;
use crate::domain::state::State;

fn reason(world: &World) -> Option<AttentionReason> {
    world.row().attention.as_ref().map(|attention| attention.reason)
}

fn acknowledge(at: i32) -> crate::domain::event::Event {
    update(at, Update { acknowledge: true, ..Update::default() })
}

#[test]
fn an_older_turns_wait_stands_out_until_it_is_settled_and_cannot_be_acknowledged() {
    let mut world = World::after([start(0), ask_approval(1, "it"), start(2).of_turn("t2"), end(3).of_turn("t2")]);
    world.send([acknowledge(4)]);
    let attention = world.row().attention.clone().unwrap();
    assert_eq!(world.row().state(), State::Finished);
    assert_eq!((attention.reason, attention.since), (Waiting, second(1)));
    assert_eq!(attention.text.as_deref(), Some("May I do it?"));
    world.send([approve(5, "it")]);
    assert_eq!(reason(&world), None);
}

#[test]
fn a_failure_stands_until_a_turn_starts_after_it() {
    let mut world = World::after([start(0), start(60).of_turn("t2"), end(61).of_turn("t2"), fail(90, "No lock\nat x")]);
    assert_eq!(world.row().attention.as_ref().unwrap().text.as_deref(), Some("No lock"));
    world.send([end(95).of_turn("t3")]);
    assert_eq!(reason(&world), None);
    world.send([start(70).of_turn("t3")]);
    assert_eq!(reason(&world), Some(Failed));
}

#[test]
fn an_acknowledged_failure_does_not_come_back_with_a_late_event() {
    let mut world = World::after([start(0), fail(5, "No lock"), acknowledge(0).undated()]);
    world.send([write_file(2, "a.py"), fail(5, "No lock")]);
    assert_eq!(reason(&world), None);
}

#[test]
fn a_dated_acknowledgement_covers_only_what_came_before_it() {
    assert_eq!(reason(&World::after([acknowledge(6), start(0), fail(5, "No lock")])), None);
    assert_eq!(reason(&World::after([start(0), fail(5, "No lock"), acknowledge(4)])), Some(Failed));
}

#[test]
fn a_lost_lease_stands_out_until_it_revives() {
    let mut world = World::after([start(0), start(1).of_turn("t2"), end(2).of_turn("t2")]);
    world.wait_seconds(1800);
    assert_eq!(reason(&world), Some(Interrupted));
    world.send([renew(0).undated()]);
    assert_eq!(reason(&world), None);
}

#[test]
fn a_question_left_open_at_the_end_stands_out_while_its_turn_is_the_newest() {
    let question = Action::Open(Wait { text: Some("Which region?".into()), ..Wait::default() });
    let mut world = World::after([start(0), act(1, question), end(2)]);
    assert_eq!(reason(&world), Some(Asked));
    world.send([start(3).of_turn("t2")]);
    assert_eq!(reason(&world), None);
}

#[test]
fn imported_history_is_no_news_and_asks_no_model() {
    let mut world = World::new();
    world.policy.lines.has_model = true;
    world.policy.sessions.has_model = true;
    let history = [start(0), answer(4, "I fixed the VAT rounding."), fail(9, "No lock").of_turn("t2"), end_session(20)];
    world.send(history.map(|event| event.imported()));
    assert_eq!((reason(&world), world.row().attention_at), (None, None));
    assert!(world.jobs.is_empty());
    assert_eq!(world.row().previous_outcome.as_ref().unwrap().line.text.as_str(), "I fixed the VAT rounding.");
    assert_eq!(world.row().summary.as_ref().unwrap().created_at, second(20));
}

#[test]
fn a_row_turns_unread_with_news_from_a_slow_clock_and_not_with_a_repeat() {
    let reader = "u1".into();
    let mut world = World::after([start(0), start(1).of_turn("t2"), end(50).of_turn("t2")]);
    world.input(Input::MarkRead("u1".into()));
    world.send([end(50).of_turn("t2")]);
    assert!(!world.row().is_unread_for(&reader));
    assert!(world.row().is_unread_for(&"u2".into()));
    world.send([end(10)]);
    assert!(world.row().is_unread_for(&reader));
}
