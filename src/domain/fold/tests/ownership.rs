use serde_json::json;

use super::events::*;
use super::world::World;
use crate::domain::event::Update;
use crate::domain::fold::Input;
use crate::domain::owner::Reach;
use crate::domain::verdict::{Reason, Refusal, Verdict};

fn projects(ids: &[&str]) -> Reach {
    Reach::Only { projects: ids.iter().map(|id| (*id).into()).collect(), user_id: None }
}

fn titled(title: &str) -> Update {
    Update { title: Some(Some(title.into())), ..Update::default() }
}

fn with_metadata(metadata: serde_json::Value) -> Input {
    Input::Edit(Box::new(Update { metadata: Some(metadata.as_object().cloned()), ..Update::default() }))
}

#[test]
fn a_token_neither_writes_outside_its_projects_nor_moves_a_row_out_of_them() {
    let mut world = World::after([start(0).in_project("shop")]);
    let out_of_reach = Err(Refusal::OutOfReach("c".into()));
    world.reach = projects(&["docs"]);
    assert_eq!(world.send_together([renew(1).in_project("docs")]), out_of_reach);
    assert_eq!(world.batch(&[Input::Delete]), Err(Refusal::NotFound("conversation")));
    world.reach = projects(&["shop"]);
    assert_eq!(world.send_together([move_to(1, "docs")]), out_of_reach);
}

#[test]
fn an_ignored_event_claims_nothing_for_the_events_after_it() {
    let mut world = World::after([start(0).in_project("shop")]);
    world.input(Input::Delete);
    world.reach = projects(&["shop", "docs"]);
    let result = world.send_together([end(1).in_project("shop"), update(0, titled("Stray")).undated()]);
    assert_eq!(result, Err(Refusal::OutOfReach("c".into())));
}

#[test]
fn a_viewer_edits_its_own_row_and_cannot_move_it() {
    let mut world = World::after([update(0, Update { user_id: Some(Some("u1".into())), ..Update::default() })]);
    world.reach = Reach::Only { projects: Vec::new(), user_id: Some("u1".into()) };
    world.input(Input::Edit(Box::new(titled("Mine"))));
    let moving = Update { project_id: Some(Some("shop".into())), ..titled("Theirs") };
    assert_eq!(world.batch(&[Input::Edit(Box::new(moving))]), Err(Refusal::ViewerMoves));
    assert_eq!(world.row().display_title().text, "Mine");
}

#[test]
fn only_a_new_beginning_brings_a_deleted_conversation_back() {
    let mut world = World::after([start(0)]);
    world.input(Input::Delete);
    assert_eq!(world.send([end(10_001)]), Verdict::Ignored(Reason::Deleted));
    assert_eq!(world.send([start(0)]), Verdict::Ignored(Reason::Deleted));
    assert_eq!(world.send([start(10_001).of_turn("t2")]), Verdict::Applied);
}

#[test]
fn a_value_is_never_overwritten_by_one_dated_earlier() {
    let world = World::after([update(9, titled("Later")), update(5, titled("Earlier"))]);
    assert_eq!(world.row().display_title().text, "Later");
}

#[test]
fn metadata_is_merged_by_key_and_bounded_as_a_whole() {
    let mut world = World::after([start(0)]);
    world.input(with_metadata(json!({"a": 1, "b": "x".repeat(3000)})));
    let too_much = world.batch(&[with_metadata(json!({"c": "x".repeat(2000)}))]);
    assert!(matches!(too_much, Err(Refusal::Limit { field: "metadata", .. })));
    world.input(with_metadata(json!({"b": null, "c": 3})));
    assert_eq!(json!(world.row().metadata), json!({"a": 1, "c": 3}));
}
