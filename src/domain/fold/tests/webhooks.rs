use super::events::*;
use super::world::World;
use crate::domain::attention::AttentionReason;
use crate::domain::job::JobKind;
use crate::domain::notice::Notice;
use crate::domain::policy::NoticeKind::{self, *};
use crate::domain::policy::WebhookRule;

fn world_with(rule: WebhookRule) -> World {
    let mut world = World::new();
    world.policy.webhooks = vec![rule];
    world
}

fn on_attention() -> WebhookRule {
    WebhookRule { name: "team".into(), events: vec![AttentionOpened, AttentionCleared], ..WebhookRule::default() }
}

fn told(world: &World) -> Vec<NoticeKind> {
    let mut kinds = Vec::new();
    for job in world.jobs_of(JobKind::WEBHOOK) {
        kinds.push(serde_json::from_str::<Notice>(&job.payload.unwrap()).unwrap().kind);
    }
    kinds
}

#[test]
fn attention_is_told_only_if_it_outlasts_the_delay_and_cleared_only_where_it_was_told() {
    let mut world = world_with(WebhookRule { delay_ms: 30_000, ..on_attention() });
    world.send([start(0), ask_approval(1, "a")]);
    world.wait_seconds(29);
    world.send([approve(2, "a"), ask_approval(3, "b")]);
    world.wait_seconds(29);
    assert_eq!(told(&world), []);
    world.wait_seconds(1);
    world.send([approve(4, "b")]);
    assert_eq!(told(&world), [AttentionOpened, AttentionCleared]);
}

#[test]
fn a_new_cause_is_told_again_unless_the_webhook_does_not_care_about_it() {
    let events = [start(0), ask_approval(1, "a"), fail(2, "No lock")];
    let mut world = world_with(on_attention());
    world.send(events.clone());
    assert_eq!(told(&world), [AttentionOpened, AttentionOpened]);
    let mut world = world_with(WebhookRule { reasons: Some(vec![AttentionReason::Waiting]), ..on_attention() });
    world.send(events);
    assert_eq!(told(&world), [AttentionOpened, AttentionCleared]);
}

#[test]
fn an_end_its_outcome_and_the_summary_are_each_told_once_and_in_order() {
    let rule = WebhookRule { events: vec![TurnEnded, OutcomePublished, SummaryReady], ..on_attention() };
    let events =
        [start(0), answer(1, "I fixed the VAT rounding."), answer(1, "I fixed the VAT rounding."), end_session(2)];
    let mut world = world_with(rule.clone());
    world.send(events.clone());
    assert_eq!(told(&world), [TurnEnded, OutcomePublished, SummaryReady]);

    let mut importing = world_with(rule.clone());
    importing.send(events.clone().map(|event| event.imported()));
    let mut elsewhere = world_with(WebhookRule { projects: Some(vec!["shop".into()]), ..rule });
    elsewhere.send(events);
    assert!(importing.jobs.is_empty() && elsewhere.jobs.is_empty());
}
