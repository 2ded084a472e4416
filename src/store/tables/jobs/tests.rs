use super::*;
use crate::base::time::Instant;
use crate::domain::job::{Fate, Job, JobChange, JobKind, JobStatus, Release};
use crate::domain::owner::Reach;
use crate::domain::turn::outcome::{Failure, OutcomeStatus};
use crate::store::db::{Plan, Stage};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(
    a_late_worker_cannot_release_a_job_that_was_taken_over,
    a_lane_keeps_the_order_of_each_conversation,
    a_failed_job_has_a_bounded_number_of_resumes,
    a_lane_keeps_only_its_newest_jobs,
    jobs_of_a_later_release_are_listed_and_left_alone,
);

fn at(seconds: i64) -> Instant {
    Instant::from_unix_ms(seconds * 1000)
}

fn outcome() -> Job {
    Job::new(JobKind::OUTCOME, &"c1".into(), "t1")
}

fn delivery(conversation_id: &str, sequence: i64) -> Job {
    let job = Job::new(JobKind::WEBHOOK, &conversation_id.into(), &sequence.to_string());
    Job { lane: "team".into(), sequence, ..job }
}

async fn commit(database: &Database, fill: impl FnOnce(&mut Plan)) {
    let mut plan = Plan::default();
    fill(&mut plan);
    database.store.begin().await.unwrap().commit_with(plan.take_through(Stage::Numbered)).await.unwrap();
}

async fn queue(database: &Database, job: &Job, now: Instant) {
    commit(database, |plan| change(plan, &job.id(), &JobChange::Queue(job.clone()), now)).await;
}

async fn report(database: &Database, claimed: &Claimed, fate: Fate, now: Instant) {
    let released = Release { job_id: claimed.record.id.clone(), claim: claimed.claim, fate };
    commit(database, |plan| release(plan, &released, now)).await;
}

async fn claim(database: &Database, job: &Job, now: Instant) -> Option<Claimed> {
    database.store.claim_jobs(&[job.id()], now, now.plus_ms(10_000)).await.unwrap().pop()
}

async fn listed(database: &Database) -> Vec<JobRecord> {
    database.store.jobs(&JobFilter::default(), &Reach::All, None, 50).await.unwrap().items
}

async fn a_late_worker_cannot_release_a_job_that_was_taken_over(database: Database) {
    queue(&database, &outcome(), at(0)).await;
    let first = claim(&database, &outcome(), at(0)).await.unwrap();
    assert!(claim(&database, &outcome(), at(9)).await.is_none());
    let second = claim(&database, &outcome(), at(10)).await.unwrap();
    assert_eq!(second.record.attempts, 2);

    report(&database, &first, Fate::Done, at(11)).await;
    assert_eq!(listed(&database).await[0].status, JobStatus::Running);
    report(&database, &second, Fate::Done, at(11)).await;
    assert!(listed(&database).await.is_empty());
}

async fn a_lane_keeps_the_order_of_each_conversation(database: Database) {
    let store = &database.store;
    let [first, second, elsewhere] = [delivery("c1", 1), delivery("c1", 2), delivery("c2", 7)];
    for job in [&second, &first, &elsewhere] {
        queue(&database, job, at(0)).await;
    }
    let due = async |now| {
        let waiting = store.waiting_jobs(JobKind::WEBHOOK, "team", End::Newest, now, 9).await.unwrap();
        waiting.into_iter().map(|job| job.id).collect::<Vec<_>>()
    };
    let claimed = claim(&database, &first, at(0)).await.unwrap();
    store.postpone_job(&claimed, &"HTTP 500".into(), at(5)).await.unwrap();
    assert_eq!(due(at(1)).await, [elsewhere.id()]);
    assert_eq!(due(at(5)).await, [first.id(), elsewhere.id()]);

    store.finish_job(&claim(&database, &first, at(5)).await.unwrap()).await.unwrap();
    let due_now = due(at(5)).await;
    assert!(due_now.contains(&second.id()) && due_now.len() == 2);
}

async fn a_failed_job_has_a_bounded_number_of_resumes(database: Database) {
    let store = &database.store;
    let away = Fate::Failed(Failure { status: OutcomeStatus::Timeout, detail: "No reply.".into(), is_passing: true });
    queue(&database, &outcome(), at(1)).await;
    report(&database, &claim(&database, &outcome(), at(1)).await.unwrap(), away.clone(), at(1)).await;

    let mut resumes = 0;
    let mut now = at(10);
    while let Some(job) = store.resumable_job(JobKind::OUTCOME, End::Newest, at(0), now).await.unwrap() {
        let is_probe = resumes < 3;
        let claimed = store.claim_failed_job(&job.id, is_probe, now, now.plus_ms(1000)).await.unwrap().unwrap();
        assert_eq!(claimed.record.status, JobStatus::Failed);
        report(&database, &claimed, away.clone(), now).await;
        resumes += 1;
        now = now.plus_ms(10_000);
    }
    assert_eq!(resumes, 13);

    queue(&database, &outcome(), now).await;
    assert_eq!(claim(&database, &outcome(), now).await.unwrap().record.attempts, 1);
}

async fn a_lane_keeps_only_its_newest_jobs(database: Database) {
    let store = &database.store;
    for sequence in 1..=6 {
        queue(&database, &delivery("c1", sequence), at(sequence)).await;
    }
    assert_eq!(store.fail_lane_overflow("team", 2, "Too many.", at(9)).await.unwrap(), 4);
    assert_eq!(store.prune_lane_failures("team", 1).await.unwrap(), 3);
    let left: Vec<_> = listed(&database).await.iter().map(|record| (record.job.sequence, record.status)).collect();
    assert_eq!(left, [(6, JobStatus::Pending), (5, JobStatus::Pending), (4, JobStatus::Failed)]);

    assert_eq!(store.fail_jobs_of_other_lanes(&["team"], at(9), "Gone.", at(9)).await.unwrap(), 0);
    assert_eq!(store.fail_jobs_of_other_lanes(&["other"], at(5), "Gone.", at(9)).await.unwrap(), 1);
    assert_eq!(store.prune_failed_jobs(at(8)).await.unwrap(), 0);
    assert_eq!(store.prune_failed_jobs(at(9)).await.unwrap(), 2);
}

async fn jobs_of_a_later_release_are_listed_and_left_alone(database: Database) {
    queue(&database, &outcome(), at(0)).await;
    database.execute("UPDATE jobs SET status = 'parked'").await;
    assert!(claim(&database, &outcome(), at(1)).await.is_none());

    database.execute("UPDATE jobs SET kind = 'digest'").await;
    if database.is_sqlite() {
        database.execute("UPDATE jobs SET attempts = 'many', error = x'ff'").await;
    }
    let record = listed(&database).await.remove(0);
    assert_eq!(record.job.kind.as_str(), "digest");
    assert_eq!(<&str>::from(record.status), "parked");
    assert_eq!(database.store.job_counts().await.unwrap()[0].count, 1);
}
