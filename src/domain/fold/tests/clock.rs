use super::events::*;
use super::world::World;
use crate::domain::event::{About, Action, End, Ending, LeaseKind, Wait};
use crate::domain::fold::Input;
use crate::domain::state::State;
use crate::domain::verdict::{Reason, Refusal, Verdict};

#[test]
fn overlapping_waits_pause_the_clock_once() {
    let waits = [ask_approval(10, "a"), ask_approval(30, "b"), approve(40, "a"), approve(60, "b")];
    let world = World::after([start(0)].into_iter().chain(waits).chain([end(100)]));
    assert_eq!(world.seconds(), [50.0, 50.0]);
}

#[test]
fn a_resolve_dated_just_before_its_wait_closes_it_and_an_earlier_one_does_not() {
    let world = World::after([start(0), ask_approval(5, "a"), approve(4.9, "a"), end(300)]);
    assert_eq!(world.seconds(), [300.0, 0.0]);
    let world = World::after([start(0), ask_approval(5, "a"), approve(3.9, "a"), end(300)]);
    assert_eq!(world.seconds(), [5.0, 295.0]);
}

#[test]
fn silence_past_the_ttl_is_lost_whether_the_sweep_or_an_event_notices() {
    for sweeps in [true, false] {
        let mut world = World::after([start(0).undated()]);
        world.wait_seconds(5);
        world.send([renew(0).undated()]);
        world.now = world.now.plus_ms(8 * 3_600_000);
        if sweeps {
            world.wait_seconds(0);
            assert_eq!(world.row().state(), State::Interrupted);
        }
        world.send([end(0).undated()]);
        assert_eq!(world.seconds(), [5.0, 0.0]);
        assert!(world.row().totals.is_incomplete());
    }
}

#[test]
fn a_turn_after_the_clock_stepped_back_is_still_the_newest() {
    let mut world = World::after([start(0).undated(), end(0).undated()]);
    world.wait_seconds(-60);
    world.send([start(0).undated().of_turn("t2")]);
    assert_eq!(world.row().turn.as_ref().unwrap().id.as_str(), "t2");
    assert_eq!(world.send([narrate(0, "Reading the log").undated().of_turn("t2")]), Verdict::Applied);
}

#[test]
fn a_start_in_the_future_takes_no_time_from_the_others_and_counts_once_it_has_come() {
    let mut world = World::after([start(9940), start(10_120).of_turn("t2")]);
    assert_eq!(world.seconds(), [60.0, 0.0]);
    world.wait_seconds(130);
    assert_eq!(world.seconds(), [200.0, 0.0]);
}

#[test]
fn late_work_inside_a_lost_interval_revives_from_its_own_time() {
    let mut world = World::after([start(0), renew(4)]);
    world.wait_seconds(1800);
    world.send([end(100), renew(90)]);
    assert_eq!(world.seconds(), [14.0, 0.0]);
}

#[test]
fn an_expired_wait_keeps_its_waiting_time_and_a_complete_duration() {
    let mut world = World::after([start(9990), ask_approval(10_000, "a")]);
    world.wait_seconds(604_800);
    world.wait_seconds(50);
    assert_eq!(world.row().state(), State::Interrupted);
    assert_eq!(world.seconds(), [10.0, 604_800.0]);
    assert!(!world.row().totals.is_incomplete());
}

#[test]
fn a_wait_ends_when_it_expires_and_the_last_one_takes_the_lease_with_it() {
    let wait = Wait { id: Some("a".into()), expires_at: Some(second(10_030)), ..Wait::default() };
    let mut world = World::after([start(9990), act(10_000, Action::Open(wait.clone()))]);
    world.wait_seconds(35);
    assert_eq!(world.row().state(), State::Interrupted);
    assert_eq!(world.seconds(), [10.0, 30.0]);

    let mut world = World::after([start(9990), ask_approval(9995, "b"), act(10_000, Action::Open(wait))]);
    world.wait_seconds(35);
    assert_eq!(world.row().waits.len(), 1);
    assert_eq!(world.seconds(), [5.0, 40.0]);
}

#[test]
fn a_vouching_end_heals_a_loss_and_still_excludes_waits() {
    let mut world = World::after([start(0), ask_approval(10, "a"), approve(20, "a")]);
    world.input(Input::Restart);
    world.send([end_with(100, End { started_at: Some(second(0)), ..End::default() })]);
    assert_eq!(world.seconds(), [90.0, 10.0]);
    assert!(!world.row().totals.is_incomplete());
}

#[test]
fn of_two_ends_the_earlier_counts_and_at_one_moment_the_worse() {
    let cancel = |at| end_with(at, End { state: Ending::Cancelled, ..End::default() });
    assert_eq!(World::after([start(0), cancel(9), end(5)]).row().state(), State::Finished);
    assert_eq!(World::after([start(0), end(5), cancel(5)]).row().state(), State::Cancelled);
}

#[test]
fn only_work_dated_after_a_session_end_revives_and_a_repeat_of_that_end_is_harmless() {
    let mut world = World::after([start(0), end_session(10), renew(8)]);
    assert_eq!(world.row().state(), State::Interrupted);
    world.send([renew(20), end_session(10)]);
    assert_eq!(world.row().state(), State::Running);
}

#[test]
fn a_late_maintenance_start_removes_a_turn_that_only_its_work_opened() {
    let maintenance = start_with(9, About { kind: LeaseKind::Maintenance, ..About::default() });
    let mut world = World::after([start(0), end(5), write_file(10, "a.py").of_turn("m"), maintenance.of_turn("m")]);
    assert_eq!(world.row().state(), State::Finished);
    assert_eq!(world.seconds(), [5.0, 0.0]);
    assert_eq!(world.send([renew(11).of_turn("m")]), Verdict::Ignored(Reason::NoClock));
}

#[test]
fn too_many_open_waits_or_live_turns_are_refused() {
    let refused_field = |events: Vec<_>| match World::new().send_together(events) {
        Err(Refusal::Limit { field, .. }) => field,
        other => panic!("{other:?}"),
    };
    assert_eq!(refused_field((0..1001).map(|n| ask_approval(n, &format!("w{n}"))).collect()), "wait_id");
    assert_eq!(refused_field((0..1001).map(|n| start(n).of_turn(&format!("t{n}"))).collect()), "turn_id");
}

#[test]
fn a_long_turn_sent_backwards_in_one_batch_is_exact() {
    let mut events = vec![start(0)];
    for n in 1..=200 {
        events.extend([ask_approval(n, &format!("w{n}")), approve(f64::from(n) + 0.25, &format!("w{n}"))]);
    }
    events.push(answer(202, "I renamed the billing module."));
    let mut world = World::new();
    world.send_together(events.into_iter().rev()).unwrap();
    assert_eq!(world.seconds(), [152.0, 50.0]);
    assert_eq!(world.subtitle(), "I renamed the billing module.");
}
