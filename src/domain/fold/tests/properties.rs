//! Random histories of several turns and attempts. A failure names its seed.

use fastrand::Rng;

use super::events::*;
use super::world::World;
use crate::domain::event::{About, Action, Body, Event, Lease, TurnEvent};
use crate::domain::fold::Input;
use crate::domain::totals::report::{QUARTER_MS, quarter_of};
use crate::domain::totals::{Account, Part, RUNNING, Totals, WAITING};

const SEEDS: u64 = 250;

/// What one worker says of one attempt, from `at` on. It may die before its end.
fn attempt(rng: &mut Rng, at: &mut i32, attempt: u32) -> Vec<Event> {
    let about = About { task_id: Some("export".into()), cwd: Some("/srv".into()), ..About::default() };
    let mut events = vec![start_with(*at, About { request: Some("Fix the VAT export".into()), ..about })];
    for _ in 0..rng.usize(..7) {
        *at += rng.i32(2..200);
        let wait_id = ["a", "b"][rng.usize(..2)];
        events.push(match rng.u8(..8) {
            0 | 1 => ask_approval(*at, wait_id),
            2 | 3 => approve(*at, wait_id),
            4 => act(*at, Action::Pause(Lease::Paused)),
            5 => act(*at, Action::Resume),
            6 => write_file(*at, ["a.py", "/srv/a.py", "b.py"][rng.usize(..3)]),
            _ => renew(*at),
        });
    }
    *at += rng.i32(2..200);
    match rng.u8(..3) {
        0 => events.push(answer(*at, &format!("I fixed {at} invoices."))),
        1 => events.push(fail(*at, &format!("Error {at}"))),
        _ => {}
    }
    *at += rng.i32(2..200);
    events.into_iter().map(|event| event.of_attempt(attempt)).collect()
}

fn history(rng: &mut Rng) -> Vec<Event> {
    let mut events = Vec::new();
    for turn in 0..rng.i32(1..4) {
        let mut at = rng.i32(0..1000) * 3 + turn;
        for number in 1..=rng.u32(1..4) {
            events.extend(attempt(rng, &mut at, number).into_iter().map(|event| event.of_turn(&format!("t{turn}"))));
        }
    }
    events.into_iter().map(|event| event.in_project("shop")).collect()
}

fn send_in_batches(world: &mut World, rng: &mut Rng, mut events: Vec<Event>) {
    while !events.is_empty() {
        let count = rng.usize(1..6).min(events.len());
        world.send_together(events.drain(..count)).unwrap();
    }
}

fn in_short(event: &Event) -> String {
    let Body::Turn(TurnEvent { turn_id, attempt, action }) = &event.body else { return String::new() };
    let action: String = format!("{action:?}").chars().take(60).collect();
    format!("{} s: {turn_id} {attempt:?} {action}", event.at.unwrap().ms_since(second(0)) / 1000)
}

/// What people see of the conversation, as far as it is promised not to depend on order.
fn seen(world: &World) -> Vec<String> {
    let timing = |totals: &Totals| {
        let times = [RUNNING, WAITING].map(|meter| (totals.read_ms(meter, world.now), totals.open_count(meter)));
        format!("{times:?} incomplete: {}", totals.is_incomplete())
    };
    let row = world.row();
    let attention = row.attention.as_ref().map(|it| (it.reason, it.since, &it.turn_id));
    let mut lines =
        vec![format!("{} {} {:?} {attention:?}", row.turn.as_ref().unwrap().id, timing(&row.totals), row.waits)];
    for kept in world.turns.values() {
        let turn = &kept.turn;
        let facts = (turn.state(), turn.clock.attempt(), &turn.error, turn.files_changed);
        lines.push(format!("{} {} {facts:?}", turn.id, timing(&turn.totals())));
    }
    lines.extend(world.accounts.iter().map(|(key, totals)| format!("{key:?} {}", timing(totals))));
    lines.extend(world.reports.iter().map(|report| format!("{report:?}")));
    lines
}

#[test]
fn order_repeats_and_batching_change_nothing() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut events = history(&mut rng);
        events.sort_by_key(|event| event.at);
        let expected = seen(&World::after(events.clone()));

        for _ in 0..rng.usize(..6) {
            events.push(events[rng.usize(..events.len())].clone());
        }
        rng.shuffle(&mut events);
        let sent: Vec<String> = events.iter().map(in_short).collect();
        let mut world = World::new();
        send_in_batches(&mut world, &mut rng, events);
        assert_eq!(seen(&world).len(), expected.len(), "seed {seed}");
        for (line, expected) in seen(&world).iter().zip(&expected) {
            assert_eq!(line, expected, "seed {seed} sent {sent:#?}");
        }
    }
}

#[test]
fn totals_and_reports_equal_the_sum_of_the_turns_through_moves_and_go_with_a_deletion() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut events = history(&mut rng);
        events.extend([move_to(1, "docs"), move_to(2, "bank"), spend(5, 11).of_turn("t0"), end_session(1500)]);
        rng.shuffle(&mut events);
        let mut world = World::new();
        world.page_turns = 1;
        send_in_batches(&mut world, &mut rng, events);
        world.finish_chores();

        let mut sum = Totals::default();
        for kept in world.turns.values() {
            sum += &kept.turn.totals();
        }
        assert_eq!(world.row().totals, sum, "seed {seed}");
        assert_eq!(world.accounts[&(Account::Project("bank".into()), "export".into())], sum, "seed {seed}");
        assert_eq!(reported_running_ms(&world), sum.read_ms(RUNNING, world.now), "seed {seed}");
        assert!(world.reports.keys().all(|key| key.owner == world.row().owner), "seed {seed}");

        world.input(Input::Delete);
        world.finish_chores();
        assert!(world.accounts.is_empty() && world.reports.is_empty(), "seed {seed}");
    }
}

/// Reads the reports by the formula in `totals::report`.
fn reported_running_ms(world: &World) -> i64 {
    let mut total_ms = 0;
    for (key, amounts) in &world.reports {
        assert!(key.quarter <= quarter_of(world.now));
        let later_ms = world.now.unix_ms() - (key.quarter + 1) * QUARTER_MS;
        total_ms += amounts.get(Part::RunningMs) + amounts.get(Part::RunningStep) * later_ms;
    }
    total_ms
}
