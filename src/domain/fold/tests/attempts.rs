use super::events::*;
use super::world::World;
use crate::domain::fold::{Input, TextKind};
use crate::domain::state::State;
use crate::domain::verdict::{Reason, Verdict, Warning};

#[test]
fn the_time_between_a_dead_worker_and_its_retry_is_nobodys() {
    let world = World::after([start(0), renew(5), start(1200).of_attempt(2), end(1210).of_attempt(2)]);
    assert_eq!(world.seconds(), [15.0, 0.0]);
    assert!(world.row().totals.is_incomplete());
}

#[test]
fn a_retry_replaces_a_failure_with_its_error_and_its_reply() {
    let mut world = World::after([start(0), answer(1, "I could not reach the bank."), start(60).of_attempt(2)]);
    assert_eq!(world.row().state(), State::Running);
    assert!(!world.turns["t1"].texts.contains_key(&TextKind::Reply));
    world.send([fail(62, "model 500").of_attempt(2), answer(80, "I refunded the order in full.").of_attempt(3)]);
    assert_eq!(world.subtitle(), "I refunded the order in full.");
    assert_eq!(world.turn("t1").error, None);
    assert_eq!(world.row().attention, None);
}

#[test]
fn a_takeover_closes_the_earlier_waits_and_ignores_what_that_worker_says_later() {
    let mut world = World::after([start(0), ask_approval(3, "a"), renew(60).of_attempt(2)]);
    assert!(world.row().waits.is_empty());
    assert_eq!(world.send([fail(61, "late").of_attempt(1)]), Verdict::Ignored(Reason::Superseded));
    assert_eq!(world.send([spend(62, 7).of_attempt(1)]), Verdict::Applied);
    assert_eq!(world.row().totals.cost_nano_usd(), Some(21));
}

#[test]
fn only_an_event_that_names_its_attempt_within_the_ttl_heals_a_restart() {
    for (names_attempt, silent_seconds, is_healed) in [(true, 5, true), (false, 5, false), (true, 1801, false)] {
        let mut world = World::after([start(0), renew(1)]);
        world.input(Input::Restart);
        world.wait_seconds(silent_seconds);
        world.send([if names_attempt { end(7).of_attempt(1) } else { end(7) }]);
        assert_eq!(world.seconds()[0], if is_healed { 7.0 } else { 1.0 });
        assert_eq!(world.row().totals.is_incomplete(), !is_healed);
    }
}

#[test]
fn a_start_that_looks_like_a_retry_gets_a_warning() {
    let mut world = World::after([start(0)]);
    assert_eq!(world.send([start(1)]), Verdict::Applied);
    assert_eq!(world.send([start(600)]), Verdict::AppliedWith(Warning::LateSecondStart));
    assert_eq!(world.send([end(601), start(602)]), Verdict::AppliedWith(Warning::StartAfterEnd));
}
