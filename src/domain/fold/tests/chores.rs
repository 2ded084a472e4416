use super::events::*;
use super::world::World;
use crate::domain::event::{About, Event};
use crate::domain::fold::{Input, TextKind};
use crate::domain::totals::{Account, Part};
use crate::domain::verdict::{Reason, Refusal, Verdict};

/// Ten turns of one second each, in a world whose chores take three turns at a time.
fn ten_turns() -> World {
    let mut world = World::new();
    world.page_turns = 3;
    for n in 0..10 {
        let about = About { task_id: Some("export".into()), request: Some("Export March".into()), ..About::default() };
        let events = [start_with(n * 10, about), end(n * 10 + 1)];
        world.send(events.map(|event: Event| event.of_turn(&format!("t{n}")).in_project("shop")));
    }
    world
}

fn running_ms(world: &World, project_id: &str, task_id: &str) -> i64 {
    let key = (Account::Project(project_id.into()), task_id.into());
    world.accounts.get(&key).map_or(0, |totals| totals.get(Part::RunningMs))
}

#[test]
fn a_move_takes_the_whole_total_at_once_and_tasks_and_reports_by_pages() {
    let mut world = ten_turns();
    world.send([move_to(200, "docs")]);
    assert_eq!([running_ms(&world, "docs", ""), running_ms(&world, "docs", "export")], [10_000, 3000]);
    world.send([move_to(201, "bank")]);
    assert_eq!(world.finish_chores(), 3);
    assert_eq!(["shop", "docs", "bank"].map(|project| running_ms(&world, project, "export")), [0, 0, 10_000]);
    assert!(world.reports.keys().all(|key| key.owner.project_id == Some("bank".into())));
}

#[test]
fn a_long_session_is_filed_by_pages_and_spares_the_turns_after_its_end() {
    let mut world = ten_turns();
    world.send([end_session(75)]);
    assert!(world.summaries.is_empty());
    world.finish_chores();
    assert_eq!(world.turns.values().filter(|kept| kept.turn.summary_id.is_some()).count(), 8);
    world.send([end_session(200)]);
    assert_eq!(world.summaries.len(), 2);
    assert_eq!(world.send([end_session(300)]), Verdict::Ignored(Reason::NothingNew));
}

#[test]
fn two_session_ends_in_one_batch_each_get_their_own_turns() {
    let mut world = ten_turns();
    world.send_together([end_session(45), end_session(200)]).unwrap();
    assert_eq!(world.turns.values().filter(|kept| kept.turn.summary_id.is_some()).count(), 3, "only one page is done");
    world.finish_chores();
    assert_eq!(world.turn("t0").summary_id, world.turn("t4").summary_id);
    assert_eq!(world.turn("t5").summary_id, world.turn("t9").summary_id);
    assert_eq!(world.summaries.len(), 2);
}

#[test]
fn a_session_end_that_is_sent_again_while_it_is_filed_does_one_more_page() {
    let mut world = ten_turns();
    world.send([end_session(200)]);
    assert_eq!(world.send([end_session(201)]), Verdict::Ignored(Reason::NothingNew));
    assert_eq!(world.turns.values().filter(|kept| kept.turn.summary_id.is_some()).count(), 6);
    world.finish_chores();
    assert_eq!(world.turn("t0").summary_id, world.turn("t9").summary_id);
    assert_eq!(world.summaries.len(), 1);
}

#[test]
fn deleting_a_summary_shows_the_one_before_it_and_leaves_its_turns_covered() {
    let mut world = World::after([end(1), end_session(2), end(3).of_turn("t2"), end_session(4)]);
    world.input(Input::DeleteSummary(world.row().summary.clone().unwrap().id));
    assert_eq!(world.row().summary.as_ref().unwrap().created_at, second(2));
    assert_eq!(world.send([end_session(5)]), Verdict::Ignored(Reason::NothingNew));
}

#[test]
fn a_deletion_goes_by_pages_and_leaves_nothing_in_any_total() {
    let mut world = ten_turns();
    world.input(Input::Delete);
    assert_eq!(world.send([renew(300)]), Verdict::Ignored(Reason::Deleted));
    assert_eq!(world.send_together([start(0).undated()]), Err(Refusal::BeingRemoved("c".into())));
    world.finish_chores();
    assert!(world.conversation.is_none() && world.turns.is_empty());
    assert!(world.accounts.is_empty() && world.reports.is_empty());
}

#[test]
fn retention_leaves_the_time_with_the_project_and_takes_the_row_out_of_its_counts() {
    let mut world = ten_turns();
    let reports = world.reports.clone();
    world.policy.retention.conversations_ms = Some(1000);
    world.wait_seconds(1);
    world.input(Input::Retire);
    world.finish_chores();
    assert!(world.conversation.is_none());
    assert_eq!([running_ms(&world, "shop", ""), running_ms(&world, "shop", "export")], [10_000, 10_000]);
    assert!(world.accounts.values().all(|totals| totals.get(Part::Conversations) == 0));
    assert_eq!(world.reports, reports);
}

#[test]
fn retention_of_replies_goes_by_pages_and_spares_one_that_arrives_meanwhile() {
    let mut world = World::after((0..10).map(|n| answer(n, "I exported 9 invoices.").of_turn(&format!("t{n}"))));
    let reply_count = |world: &World| world.turns.values().filter(|it| it.texts.contains_key(&TextKind::Reply)).count();
    world.page_turns = 3;
    world.policy.retention.messages_ms = Some(1000);
    world.wait_seconds(1);
    world.input(Input::Retire);
    assert_eq!(reply_count(&world), 7);
    world.now = world.now.plus_ms(1);
    world.send([answer(20, "I exported 3 more.").of_turn("t99")]);
    world.finish_chores();
    assert_eq!(reply_count(&world), 1);
    assert!(world.conversation.unwrap().ledger.has_bodies);
}

#[test]
fn retention_of_requests_takes_their_title_with_them() {
    let mut world = ten_turns();
    world.policy.retention.requests_ms = Some(1000);
    world.wait_seconds(1);
    world.input(Input::Retire);
    world.finish_chores();
    assert_eq!(world.row().display_title().text, "export");
    for kept in world.turns.values() {
        assert!(kept.turn.request_line.is_none() && !kept.texts.contains_key(&TextKind::Request));
    }
}
