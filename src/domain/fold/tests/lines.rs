use super::events::*;
use super::world::World;
use crate::domain::event::{About, Action, Round, Update};
use crate::domain::fold::Input;
use crate::domain::job::{Job, JobKind, JobReport, JobResult};
use crate::domain::turn::outcome::{Failure, OutcomeStatus};
use crate::domain::verdict::{Reason, Verdict};
use crate::domain::words::headline::{ToolCall, Wording};

fn with_a_model() -> World {
    let mut world = World::new();
    world.policy.lines.has_model = true;
    world
}

fn reply_ticket(world: &World) -> u64 {
    world.turn("t1").outcome.reply.as_ref().unwrap().ticket
}

fn report(world: &mut World, job: &Job, ticket: u64, result: JobResult) -> Verdict {
    world.input(Input::JobReport(Box::new(JobReport { job: job.clone(), claim: 1, ticket, result })))
}

fn outage() -> JobResult {
    JobResult::Failed(Failure { status: OutcomeStatus::ModelError, detail: "It is down.".into(), is_passing: true })
}

#[test]
fn a_row_is_named_after_its_earliest_request_whenever_that_arrives() {
    let mut world = World::after([request(10, "Now add a test").of_turn("t2"), request(0, "Fix the VAT export")]);
    world.send([request(20, "And update the docs").of_turn("t3")]);
    assert_eq!(world.row().display_title().text, "Fix the VAT export");
}

#[test]
fn a_model_is_asked_once_for_a_title_and_the_hosts_title_wins() {
    let mut world = with_a_model();
    world.policy.lines.titles = true;
    world.send([request(0, "Fix the VAT export")]);
    let job = world.jobs_of(JobKind::TITLE).remove(0);
    report(&mut world, &job, 0, JobResult::Line("VAT export fix".into()));
    world.send([request(5, "Now add a test").of_turn("t2")]);
    assert_eq!(world.row().display_title().text, "VAT export fix");
    assert!(world.jobs.is_empty());
    world.send([update(6, Update { title: Some(Some("Taxes".into())), ..Update::default() })]);
    assert_eq!(world.row().display_title().text, "Taxes");
}

#[test]
fn a_failed_row_says_why_and_keeps_the_outcome_before_it() {
    let world =
        World::after([start(0), answer(1, "I fixed the VAT rounding."), fail(5, "Disk full\nat x").of_turn("t2")]);
    assert_eq!(world.subtitle(), "Failed · Disk full");
    assert_eq!(world.row().previous_outcome.as_ref().unwrap().turn_id.as_str(), "t1");
}

#[test]
fn a_late_start_hands_the_row_back_and_its_outcome_is_then_asked_for() {
    let mut world = with_a_model();
    world.send([renew(20).of_turn("t0"), start(10), answer(15, "I fixed the VAT rounding.")]);
    assert_eq!(world.turn("t1").outcome.status, Some(OutcomeStatus::Stale));
    world.send([start(0).of_turn("t0")]);
    assert_eq!(world.jobs_of(JobKind::OUTCOME)[0].subject, "t1");
}

#[test]
fn a_line_written_for_a_replaced_reply_is_discarded() {
    let mut world = with_a_model();
    world.send([start(0), answer(9, "I looked at it.")]);
    let job = world.jobs_of(JobKind::OUTCOME).remove(0);
    let ticket = reply_ticket(&world);
    world.send([answer(5, "I fixed the VAT rounding.")]);
    assert_eq!(report(&mut world, &job, ticket, JobResult::Line("Looked".into())), Verdict::Ignored(Reason::StaleTurn));
    assert_eq!(world.jobs.len(), 1);
}

#[test]
fn a_failed_job_can_still_deliver_and_a_retry_of_a_stale_one_drops_it() {
    for goes_stale in [false, true] {
        let mut world = with_a_model();
        world.send([start(0), answer(5, "I fixed the VAT rounding.")]);
        let job = world.jobs_of(JobKind::OUTCOME).remove(0);
        let ticket = reply_ticket(&world);
        report(&mut world, &job, ticket, outage());
        if goes_stale {
            world.send([start(10).of_turn("t2")]);
            assert_eq!(world.input(Input::RetryJob(Box::new(job))), Verdict::Ignored(Reason::StaleTurn));
        } else {
            report(&mut world, &job, ticket, JobResult::Line("Fixed VAT rounding".into()));
            assert_eq!(world.subtitle(), "Fixed VAT rounding");
        }
        assert!(world.jobs.is_empty());
    }
}

#[test]
fn a_repeated_round_does_not_return_to_the_row_or_the_trail() {
    let rounds = [narrate(1, "Reading the log"), narrate(1, "Fixing the parser"), narrate(1, "Reading the log")];
    let world = World::after([start(0)].into_iter().chain(rounds));
    assert_eq!(world.turns["t1"].trail, ["Reading the log", "Fixing the parser"]);
}

#[test]
fn a_long_narration_that_names_no_work_gives_way_to_its_tool_call() {
    let remark = "The totals of the March invoices are right. The fault lies further down, in the layout of the page.";
    let round = |at, narration: &str| {
        let call = ToolCall { name: Some("read_file".into()), path: Some("src/pdf.py".into()), description: None };
        let round = Round { narration: Some(narration.into()), tool_calls: Some(vec![call]), ..Round::default() };
        act(at, Action::Round(round))
    };
    let mut world = World::new();
    world.policy.lines.wording = Wording::Tidy;
    world.send([start(0), round(1, remark), round(2, &format!("{remark} Let me fix the margins."))]);
    assert_eq!(world.turns["t1"].trail, ["Reading pdf.py", "Fixing the margins"]);
}

#[test]
fn two_spellings_of_a_file_become_one_when_the_directory_is_known() {
    let mut world = World::after([write_file(1, "/srv/a.py"), write_file(2, "a.py"), write_file(3, "b/a.py")]);
    assert_eq!(world.turn("t1").files_changed, 3);
    world.send([start_with(0, About { cwd: Some("/srv".into()), ..About::default() }), write_file(4, "/srv/b/a.py")]);
    assert_eq!(world.turn("t1").files_changed, 2);
}
