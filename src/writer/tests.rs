//! The writer and the store together, on SQLite and on PostgreSQL.

use std::collections::BTreeMap;

use fastrand::Rng;
use futures_util::FutureExt;
use serde_json::{Value, json};

use super::*;
use crate::domain::clock::State;
use crate::domain::input::events::parsed;
use crate::domain::tally::{Account, Tally};
use crate::domain::turn::{FILES_CHANGED, Turn};
use crate::store::testing::Database;
use crate::store::{Filter, SummaryFilter};

const NOW_MS: i64 = 1_000_000;
const PROJECTS: [&str; 2] = ["p", "q"];

/// On the test's own thread, so that requests made together are one batch.
fn writer(database: &Database) -> Writer {
    let vault = Vault::open(&Settings::default()).unwrap();
    let (writer, work) = Writer::new(database.store.clone(), Arc::default(), vault.into());
    tokio::spawn(work);
    writer
}

fn event(conversation_id: &str, fields: Value) -> Operation {
    Operation::Event(parsed(json!({"conversation_id": conversation_id, "turn_id": "t1"}), fields))
}

/// Anything that can happen to one of a few conversations.
fn operation(rng: &mut Rng, prefix: &str) -> Operation {
    let id = format!("{prefix}{}", rng.u8(0..3));
    let (turn, second, digit) = (rng.u8(0..3), rng.i64(0..60), rng.u8(0..3));
    let (project, task) = (PROJECTS[rng.usize(0..2)], format!("k{digit}"));
    let mut fields = match rng.u8(0..32) {
        0 => return Operation::Delete(id),
        1 => return Operation::Sweep { conversation_id: id, discard: true },
        2..=6 => {
            json!({"type": "lease.started", "project_id": project, "user_id": digit, "task_id": task, "cwd": "/w"})
        }
        7 => json!({"type": "lease.started", "state": "queued", "request": "Later please"}),
        8 => json!({"type": "lease.started", "kind": "maintenance"}),
        9..=11 => json!({"type": "lease.ended", "answer": "The export is fixed now.", "task_id": task}),
        12 => json!({"type": "lease.ended", "started_at": 0, "result": "Exported it"}),
        13 => json!({"type": "lease.recovered"}),
        14 => json!({"type": "lease.resumed", "event_id": digit}),
        15..=16 => json!({"type": "question.asked", "wait_id": digit}),
        17..=18 => json!({"type": "question.resolved"}),
        19..=21 => json!({"type": "round", "narration": format!("Step {digit}")}),
        22..=24 => json!({"type": "tool.finished", "tool": "write_file", "path": (["a", "/w/a", "b"][digit as usize])}),
        25..=26 => {
            json!({"type": "message.saved", "message_id": digit, "role": "assistant", "content": "I looked at it all."})
        }
        27 => json!({"type": "conversation.updated", "project_id": project, "title": "Moved", "at": null}),
        28 => json!({"type": "conversation.updated", "user_id": digit, "untimed_history": digit == 0}),
        29 => json!({"type": "turn.metadata", "kind": "outcome", "text": "Posted it", "at": null}),
        _ => json!({"type": "session.ended"}),
    };
    fields["turn_id"] = turn.into();
    fields.as_object_mut().unwrap().entry("at").or_insert(second.into());
    event(&id, fields)
}

/// Every total there should be, from the turns alone, by project, user (or none for all) and task (or none for all).
async fn summed(store: &Store) -> BTreeMap<(String, Option<String>, Option<String>), Tally> {
    let mut sums: BTreeMap<_, Tally> = BTreeMap::new();
    for row in store.list(&Filter::default(), &Reach::All, None, 500).await.unwrap().0 {
        let row = row.parse().unwrap();
        let turns = store.turns(&row.id, None, 500).await.unwrap().items.into_iter().map(|record| record.stored.turn);
        let mut parts: Vec<_> = turns.map(|turn| (turn.task_id.clone(), turn.tally())).collect();
        let untimed = row.tally - parts.iter().fold(Tally::default(), |sum, part| sum + part.1);
        assert!(
            [0, 1].map(|incomplete| Tally { incomplete, ..Tally::default() }).contains(&untimed),
            "{}: {untimed:?}",
            row.id
        );
        parts.push((None, untimed));
        let Some(project) = &row.owner.project_id else { continue };
        for (task, tally) in parts {
            for user in std::iter::once(None).chain(row.owner.user_id.clone().map(Some)) {
                for task in std::iter::once(None).chain(task.clone().map(Some)) {
                    *sums.entry((project.clone(), user.clone(), task)).or_default() += tally;
                }
            }
        }
    }
    sums.retain(|_, tally| *tally != Tally::default());
    sums
}

async fn stored(store: &Store) -> BTreeMap<(String, Option<String>, Option<String>), Tally> {
    let mut totals = BTreeMap::new();
    for project in PROJECTS {
        for user in [None, Some("0"), Some("1"), Some("2")].map(|user| user.map(String::from)) {
            let reach = user.clone().map_or(Reach::All, |id| Reach::Only { projects: vec![], user_id: Some(id) });
            let (whole, tasks) = store.durations(&Account::Project(project.into()), &reach, None, 50).await.unwrap();
            totals.extend(
                tasks.items.into_iter().map(|(task, tally)| ((project.into(), user.clone(), Some(task)), tally)),
            );
            totals.extend((whole != Tally::default()).then(|| ((project.into(), user, None), whole)));
        }
    }
    totals
}

/// What a reader can see of a conversation, without what depends on its id or on how commits fell.
async fn seen(store: &Store, id: &str) -> String {
    let Some(mut row) = store.row(id, &Reach::All).await.unwrap() else { return String::new() };
    (row.id, row.version, row.changed, row.attention_ms) = Default::default();
    let mut seen = format!("{row:#?}");
    for record in store.turns(id, None, 500).await.unwrap().items {
        let trail = store.trail(id, &record.stored, 500).await.unwrap();
        let mut marks = store.marks(id, &record.stored).await.unwrap();
        marks.sort();
        let turn = Turn { summary_id: None, received_ms: 0, ..record.stored.turn };
        seen += &format!("{turn:#?} {:?} {:?} {trail:?} {marks:?}", record.request, record.files);
    }
    let filter = SummaryFilter { conversation_id: Some(id.into()), ..SummaryFilter::default() };
    seen + &store.summaries(&filter, &Reach::All, None, 500).await.unwrap().items.len().to_string()
}

#[tokio::test]
async fn totals_equal_the_sum_of_their_turns_and_batching_changes_nothing() {
    for database in Database::each().await {
        let store = &database.store;
        for seed in 0..20 {
            let prefixes = ["single", "batched"].map(|name| format!("{name}-{seed}-"));
            for (prefix, batch_max) in prefixes.iter().zip([1, 16]) {
                let (mut rng, mut sizes) = (Rng::with_seed(seed), Rng::with_seed(seed));
                let mut operations = (0..70).map(|_| operation(&mut rng, prefix)).peekable();
                let mut writer = writer(&database);
                while operations.peek().is_some() {
                    // A new writer has nothing cached, so both ways of loading are compared.
                    if sizes.u8(0..4) == 0 {
                        writer = self::writer(&database);
                    }
                    writer.run(operations.by_ref().take(sizes.usize(1..=batch_max)).collect(), NOW_MS).await.unwrap();
                }
            }
            for number in 0..3 {
                let [single, batched] = prefixes.each_ref().map(|prefix| format!("{prefix}{number}"));
                let (single, batched) = (seen(store, &single).await, seen(store, &batched).await);
                let difference = single.lines().zip(batched.lines()).find(|(single, batched)| single != batched);
                assert!(single == batched, "seed {seed}, conversation {number}: {difference:?}");
            }
        }
        assert_eq!(stored(store).await, summed(store).await);

        let rows = store.list(&Filter::default(), &Reach::All, None, 500).await.unwrap().0;
        writer(&database).run(rows.into_iter().map(|row| Operation::Delete(row.id)).collect(), NOW_MS).await.unwrap();
        for table in
            "conversations turns marks trail writes turn_texts event_ids messages totals summaries search timers"
                .split(' ')
        {
            assert_eq!(database.count(table).await, 0, "{table} keeps something of a deleted conversation");
        }
        database.remove().await;
    }
}

#[tokio::test]
async fn a_request_that_fails_does_not_fail_its_batch_mates() {
    for database in Database::each().await {
        let start = |id| vec![event(id, json!({"type": "lease.started"}))];
        writer(&database).run(start("damaged"), NOW_MS).await.unwrap();
        let writer = writer(&database);
        database.execute("UPDATE conversations SET ledger_json = 'not JSON'").await;
        let (before, damaged, after) = tokio::join!(
            writer.run(start("a"), NOW_MS),
            writer.run(start("damaged"), NOW_MS),
            writer.run(start("b"), NOW_MS)
        );
        assert!(before.is_ok() && after.is_ok() && damaged.is_err());
        assert_eq!(database.count("conversations").await, 3);
        database.remove().await;
    }
}

#[tokio::test]
async fn a_batch_folded_on_top_of_a_failed_commit_is_folded_again() {
    let database = Database::sqlite().await;
    let writer = writer(&database);
    writer.run(vec![event("c", json!({"type": "lease.started"}))], NOW_MS).await.unwrap();
    // Summaries are stored last, by when the next batch is being folded.
    database.execute("CREATE TRIGGER fault BEFORE INSERT ON summaries BEGIN SELECT RAISE(ABORT, 'no'); END").await;
    let failing = [json!({"type": "conversation.updated", "title": "Lost"}), json!({"type": "session.ended"})];
    let (failed, stored) = tokio::join!(writer.run(failing.map(|fields| event("c", fields)).into(), NOW_MS), async {
        while writer.queue_depth() > 0 {
            tokio::task::yield_now().await;
        }
        writer.run(vec![event("c", json!({"type": "question.asked"}))], NOW_MS).await
    });
    assert!(failed.is_err() && stored.is_ok());
    let row = database.store.row("c", &Reach::All).await.unwrap().unwrap();
    assert_eq!((row.state(), row.title), (State::Waiting, None));
}

#[tokio::test]
async fn overlapping_batches_see_each_others_parts() {
    for database in Database::each().await {
        let writer = writer(&database);
        // Four callers send the same messages and writes, so most batches repeat what the one ahead is committing.
        let caller = async |delay: usize| {
            for number in 0..40 {
                for _ in 0..(delay + number) % 4 * 20 {
                    tokio::task::yield_now().await;
                }
                let message = json!({"type": "message.saved", "message_id": number, "role": "user"});
                let write = json!({"type": "tool.finished", "tool": "write_file", "path": format!("{number:0>99}")});
                writer.run(vec![event("c", message), event("c", write)], NOW_MS).await.unwrap();
            }
        };
        futures_util::future::join_all((0..4).map(caller)).await;
        let row = database.store.row("c", &Reach::All).await.unwrap().unwrap();
        assert_eq!((row.message_count, row.turn.unwrap().facts[FILES_CHANGED]), (40, 40));
        database.remove().await;
    }
}

#[tokio::test]
async fn a_long_turn_reads_whole_wherever_its_tail_begins() {
    for database in Database::each().await {
        let (store, writer) = (&database.store, writer(&database));
        let send = async |fields: Value| writer.run(vec![event("c", fields)], NOW_MS).await.unwrap();
        let write = |path: String| json!({"type": "tool.finished", "tool": "write_file", "path": path, "at": 1});
        send(json!({"type": "lease.started", "at": 0, "cwd": "/w"})).await;
        let mut lines = Vec::new();
        for step in 1..=30 {
            lines.push(format!("Step {step}"));
            send(json!({"type": "round", "narration": lines.last(), "at": step * 10})).await;
            send(write(format!("{step:02}.py"))).await;
            send(write(format!("/w/{:02}.py", step / 2 + step % 2))).await;
            // Out of order, so that the clock is folded again from all its marks.
            send(json!({"type": "question.resolved", "at": step * 10 + 3})).await;
            send(json!({"type": "question.asked", "at": step * 10 + 1})).await;

            let record = store.turn_record("c", "t1").await.unwrap().unwrap();
            let (turn, count) = (&record.stored.turn, step as usize);
            assert_eq!(record.files, (1..=step).map(|step| format!("{step:02}.py")).collect::<Vec<_>>());
            assert_eq!((turn.files_changed, turn.tally().waiting.closed_ms), (step, step * 2000));
            assert_eq!(store.marks("c", &record.stored).await.unwrap().len(), 1 + 2 * count);
            for limit in [1, 5, 500] {
                let trail = store.trail("c", &record.stored, limit).await.unwrap().into_iter().map(|line| line.text);
                assert_eq!(trail.collect::<Vec<_>>(), lines[count.saturating_sub(limit)..]);
            }
        }
        assert!(database.count("trail").await > 20);
        send(json!({"type": "session.ended"})).await;
        let summary = store.summaries(&SummaryFilter::default(), &Reach::All, None, 1).await.unwrap().items.remove(0);
        assert_eq!(summary.files.len(), 30);
        assert_eq!(store.material("c", &summary.id).await.unwrap().turns[0].trail, lines[22..]);
        database.remove().await;
    }
}

#[tokio::test]
async fn a_token_cannot_write_into_a_conversation_that_a_batch_mate_creates_elsewhere() {
    let database = Database::sqlite().await;
    let writer = writer(&database);
    let start = |project| vec![event("c", json!({"type": "lease.started", "project_id": project}))];
    let reach = Reach::Only { projects: vec!["shop".into()], user_id: None }.into();
    let caller = Caller { reach, received_ms: NOW_MS, request_id: None };
    let (first, second) = tokio::join!(writer.run(start("bank"), NOW_MS), writer.submit(start("shop"), caller, None));
    assert!(first.is_ok() && matches!(second, Err(Refusal::Forbidden(_))));
}

#[tokio::test]
async fn a_full_queue_refuses_at_once_and_the_rest_is_stored() {
    let database = Database::sqlite().await;
    let writer = writer(&database);
    let caller = Caller { reach: Reach::All.into(), received_ms: NOW_MS, request_id: None };
    let submit = |_| writer.submit(vec![event("c", json!({"type": "lease.renewed"}))], caller.clone(), None);
    // On one thread, and with no yielding in between, the writer cannot run until all have been offered.
    let replies = tokio::task::unconstrained(async {
        let mut pending: Vec<_> = (0..=QUEUE_REQUESTS_MAX).map(submit).map(Box::pin).collect();
        let refused: Vec<_> = pending.iter_mut().filter_map(|reply| reply.now_or_never()).collect();
        (pending, refused)
    });
    let (pending, refused) = replies.await;
    assert!(matches!(refused[..], [Err(Refusal::Busy)]));
    for reply in pending.into_iter().take(QUEUE_REQUESTS_MAX) {
        assert!(reply.await.is_ok());
    }
}

#[tokio::test]
async fn the_longest_ids_fit_every_index() {
    for database in Database::each().await {
        let mut rng = Rng::with_seed(1);
        let id: String = (0..256).map(|_| rng.char('\u{20000}'..'\u{2A000}')).collect();
        let fields = |kind| {
            json!({"type": kind, "turn_id": id, "project_id": id, "user_id": id, "task_id": id, "event_id": format!("{kind}{}", &id[80..]),
                "message_id": id, "role": id, "tool": "write_file", "path": id, "request": id, "origin": id})
        };
        let kinds = ["lease.started", "tool.finished", "message.saved", "session.ended"];
        let results = writer(&database).run(kinds.map(|kind| event(&id, fields(kind))).into(), NOW_MS).await.unwrap();
        assert_eq!(results, [None; 4]);
        database.remove().await;
    }
}
