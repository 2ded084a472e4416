//! The writer on real databases: what batching, paging, refusals and damage do to what is stored.

use std::sync::Arc;

use futures_util::future::join_all;

use super::{Caller, Operation, Receipt, WriteError, Writer};
use crate::base::id::ID_CHARS_MAX;
use crate::base::time::Clock;
use crate::config::{Settings, Vault};
use crate::domain::event::{About, Body, Event, Message, Update};
use crate::domain::fold::Input;
use crate::domain::fold::tests::events::*;
use crate::domain::owner::Reach;
use crate::domain::policy::Policy;
use crate::domain::verdict::{Reason, Refusal, Verdict};
use crate::store::Draft;
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(
    a_refused_request_leaves_no_trace_and_spares_its_batch_mates,
    requests_that_pass_a_limit_only_together_are_tried_alone,
    a_failing_request_does_not_fail_its_batch_mates,
    a_long_turn_is_exact_wherever_its_tail_begins,
    a_large_conversation_is_filed_moved_and_deleted_before_the_reply,
    a_deletion_takes_large_messages_and_long_turns_a_page_at_a_time,
    a_damaged_conversation_holds_up_no_other_and_can_be_deleted,
    what_a_later_release_stored_is_kept,
    the_longest_ids_fit_every_index,
);

fn start_writer(database: &Database) -> Writer {
    let vault = Arc::new(Vault::open(&Settings::default()).unwrap());
    let clock = Clock::stopped_at(second(10_000));
    Writer::start(database.store.clone(), Arc::new(Policy::for_tests()), vault, clock).unwrap()
}

async fn send_as(writer: &Writer, reach: Reach, events: Vec<Event>) -> Result<Receipt, WriteError> {
    let caller = Caller { reach: Arc::new(reach), received_at: second(10_000), request_id: None };
    writer.submit(events.into_iter().map(Operation::from).collect(), caller, None).await
}

async fn send(writer: &Writer, events: impl IntoIterator<Item = Event>) -> Vec<Verdict> {
    send_as(writer, Reach::All, events.into_iter().collect()).await.unwrap().verdicts
}

async fn delete(writer: &Writer, id: &str) {
    writer.run(vec![Operation { conversation_id: id.into(), input: Input::Delete }]).await.unwrap();
}

fn project_total(project_id: &str, task_id: &str, part: &str, amount: i64) -> String {
    format!(
        "totals WHERE account = 'p:{project_id}' AND task_id = '{task_id}' AND part = '{part}' AND amount = {amount}"
    )
}

async fn a_refused_request_leaves_no_trace_and_spares_its_batch_mates(database: Database) {
    let writer = start_writer(&database);
    let only_shop = || Reach::Only { projects: vec!["shop".into()], user_id: None };
    let mut requests = Vec::new();
    for n in 0..20 {
        let allowed = start(0).of_conversation(&format!("c{n}")).in_project("shop");
        let project_id = if n % 2 == 0 { "shop" } else { "bank" };
        let doubtful = start(0).of_conversation(&format!("d{n}")).in_project(project_id);
        requests.push(send_as(&writer, only_shop(), vec![allowed, doubtful]));
    }
    for (n, result) in join_all(requests).await.into_iter().enumerate() {
        let is_refused = matches!(result, Err(WriteError::Refused { index: 1, refusal: Refusal::OutOfReach(_) }));
        assert_eq!(is_refused, n % 2 == 1, "{result:?}");
    }
    assert_eq!(database.count("conversations").await, 20);
    assert_eq!(database.count(&project_total("shop", "", "turns", 20)).await, 1);
}

async fn requests_that_pass_a_limit_only_together_are_tried_alone(database: Database) {
    let writer = start_writer(&database);
    let starts = |prefix: char| (0..400).map(|n| start(n).of_turn(&format!("{prefix}{n}"))).collect();
    let results = join_all(['a', 'b', 'c'].map(|prefix| send_as(&writer, Reach::All, starts(prefix)))).await;
    assert_eq!(results.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, true, false]);
    assert_eq!(database.count("turns").await, 800);
}

async fn a_failing_request_does_not_fail_its_batch_mates(database: Database) {
    let writer = start_writer(&database);
    database.execute("CREATE UNIQUE INDEX one_event_id ON event_ids (event_id)").await;
    let numbered = |id: &str, event_id: &str| Event { event_id: Some(event_id.into()), ..start(0).of_conversation(id) };
    send(&writer, [numbered("first", "taken")]).await;
    let mut requests = Vec::new();
    for n in 0..30 {
        let id = format!("c{n}");
        let event = numbered(&id, if n == 7 { "taken" } else { &id });
        requests.push(send_as(&writer, Reach::All, vec![event, end(2).of_conversation("first").of_turn(&id)]));
    }
    let results = join_all(requests).await;
    assert_eq!(results.iter().position(Result::is_err), Some(7));
    assert_eq!(database.count("conversations").await, 30);
    assert_eq!(database.count("turns WHERE conversation_id = 'first'").await, 30);
}

async fn a_long_turn_is_exact_wherever_its_tail_begins(database: Database) {
    let mut writer = start_writer(&database);
    for n in 1..=40 {
        let wait_id = format!("w{n}");
        let path = format!("src/{}.rs", n % 25);
        send(&writer, [approve(f64::from(n) + 0.25, &wait_id), write_file(n, &path)]).await;
        send(&writer, [ask_approval(n, &wait_id), write_file(n, &format!("/srv/{path}"))]).await;
        if n % 7 == 0 {
            // A new writer has an empty cache.
            writer = start_writer(&database);
        }
    }
    let about = About { cwd: Some("/srv".into()), ..About::default() };
    send(&writer, [end(50), start_with(0, about).in_project("shop")]).await;
    assert_eq!(database.count(&project_total("shop", "", "running_ms", 40_000)).await, 1);
    assert_eq!(database.count(r#"turns WHERE turn_json LIKE '%"files_changed":25%'"#).await, 1);
}

async fn a_large_conversation_is_filed_moved_and_deleted_before_the_reply(database: Database) {
    let writer = start_writer(&database);
    let mut events = Vec::new();
    for n in 0..900 {
        let about = About { task_id: Some("export".into()), request: Some("Export March".into()), ..About::default() };
        for (index, event) in
            [start_with(n * 2, about), answer(n * 2 + 1, "I exported 9 invoices.")].into_iter().enumerate()
        {
            let event_id = Some(format!("{n}-{index}").as_str().into());
            events.push(Event { event_id, ..event.of_turn(&format!("t{n}")).in_project("shop") });
        }
    }
    send(&writer, events.clone()).await;
    assert_eq!(send(&writer, events.drain(..1)).await, [Verdict::Ignored(Reason::Duplicate)]);

    send(&writer, [end_session(5000), move_to(5000, "docs")]).await;
    assert_eq!(database.count("turns WHERE summary_id IS NULL").await, 0);
    assert_eq!(database.count("summaries WHERE project_id = 'docs'").await, 1);
    assert_eq!(database.count(&project_total("docs", "export", "running_ms", 900_000)).await, 1);
    assert_eq!(database.count("totals WHERE account = 'p:shop'").await, 0);

    delete(&writer, "c").await;
    for table in
        ["conversations", "turns", "turn_texts", "event_ids", "summaries", "search", "totals", "timers", "listings"]
    {
        assert_eq!(database.count(table).await, 0, "{table}");
    }
}

async fn a_deletion_takes_large_messages_and_long_turns_a_page_at_a_time(database: Database) {
    let writer = start_writer(&database);
    let content: Arc<str> = format!("\"{}\"", "x".repeat(1 << 20)).into();
    for n in 0..5 {
        let message =
            Message { id: n.to_string().as_str().into(), content: Some(content.clone()), ..Message::default() };
        send(&writer, [event(0, Body::Message(message))]).await;
    }
    send(&writer, (0..1000).map(|n| write_file(n, &format!("{n}.rs")).of_conversation("long"))).await;

    for id in ["c", "long"] {
        let commits_before = database.store.commit_count();
        delete(&writer, id).await;
        assert!(database.store.commit_count() >= commits_before.map(|count| count + 3), "{id}");
    }
    for table in ["messages", "writes", "conversations", "turns"] {
        assert_eq!(database.count(table).await, 0, "{table}");
    }
}

async fn a_damaged_conversation_holds_up_no_other_and_can_be_deleted(database: Database) {
    send(&start_writer(&database), ["a", "b"].map(|id| start(0).of_conversation(id))).await;
    database.execute("UPDATE conversations SET ledger = '{' WHERE id = 'a'; UPDATE turns SET turn_json = '[' WHERE conversation_id = 'a'").await;
    let writer = start_writer(&database);
    let damaged = writer.run_each(&["a".into(), "b".into()], |_| Input::Restart).await.unwrap();
    assert_eq!(damaged, ["a".into()]);
    assert_eq!(database.count(r#"conversations WHERE row_json LIKE '%"interrupted"%'"#).await, 1);
    delete(&writer, "a").await;
    assert_eq!(database.count("turns").await, 1);
}

async fn what_a_later_release_stored_is_kept(database: Database) {
    send(&start_writer(&database), [start(0)]).await;
    let add_field = |column| format!(r#"{column} = '{{"mood":["calm"],' || substr({column}, 2)"#);
    database.execute(&format!("UPDATE conversations SET {}, {}", add_field("row_json"), add_field("ledger"))).await;
    database.execute(&format!("UPDATE turns SET {}", add_field("turn_json"))).await;
    send(&start_writer(&database), [answer(5, "I exported 9 invoices.")]).await;
    let has_field = |column| format!(r#"{column} LIKE '%"mood":["calm"]%' AND {column} LIKE '%9 invoices%'"#);
    assert_eq!(
        database.count(&format!("conversations WHERE {} AND {}", has_field("row_json"), has_field("ledger"))).await,
        1
    );
    assert_eq!(database.count(&format!("turns WHERE {}", has_field("turn_json"))).await, 1);
}

async fn the_longest_ids_fit_every_index(database: Database) {
    let mut rng = fastrand::Rng::with_seed(1);
    // Random characters of four bytes each do not compress.
    let mut id = || (0..ID_CHARS_MAX).map(|_| rng.char('\u{20000}'..'\u{2A000}')).collect::<String>();
    let [conversation_id, turn_id, project_id, user_id, task_id, event_id] = std::array::from_fn(|_| id());
    let about =
        About { task_id: Some(task_id.as_str().into()), request: Some("Export March".into()), ..About::default() };
    let owned = update(0, Update { user_id: Some(Some(user_id.as_str().into())), ..Update::default() });
    let mut events = vec![Event { event_id: Some(event_id.as_str().into()), ..owned }];
    events.push(start_with(0, about).of_turn(&turn_id).in_project(&project_id));
    for n in 0..30 {
        events.push(write_file(n, &format!("{n}.rs")).of_turn(&turn_id));
    }
    events.push(end_session(50));
    send(&start_writer(&database), events.into_iter().map(|event| event.of_conversation(&conversation_id))).await;
    assert_eq!(database.count("summaries").await, 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs TEST_POSTGRES_URL"]
async fn a_start_outwaits_a_replica_that_holds_a_conversation() {
    const WAITING: &str = "pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
    let database = Database::postgres().await;
    let writer = start_writer(&database);
    send(&writer, [start(0)]).await;
    let mut other_replica = Draft::begin(database.store.clone()).await.unwrap();
    other_replica.open(&[&"c".into()]).await.unwrap();

    // Cancelling the statement that waits for the lock does what its deadline would.
    let time_out_and_release = async {
        while database.count(WAITING).await == 0 {
            tokio::task::yield_now().await;
        }
        database.execute(&format!("SELECT pg_cancel_backend(pid) FROM {WAITING}")).await;
        other_replica.abandon().await;
    };
    let (recovered, ()) =
        tokio::join!(super::recover(&writer, &database.store, true, second(10_000)), time_out_and_release);
    recovered.unwrap();
    assert_eq!(database.count(r#"conversations WHERE row_json LIKE '%"interrupted"%'"#).await, 1);
}
