//! Every filter, order and reach gives what a plain walk over all rows gives.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;

use super::filter::Section;
use super::query::{Query, Stretch};
use super::{ListFilter, UnreadFilter};
use crate::base::id::{ConversationId, Id};
use crate::base::named::Named;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::attention::{Attention, AttentionReason};
use crate::domain::conversation::{Row, Shown, TaskSpread};
use crate::domain::owner::{Owner, Reach};
use crate::domain::state::State;
use crate::store::db::{Dialect, Plan, Stage, to_json, values};
use crate::store::tables::listings;
use crate::store::testing::{Database, on_both_databases, plan};

on_both_databases!(pages_hold_what_a_plain_walk_finds, a_damaged_row_is_left_out);

const ORIGINS: [&str; 3] = ["web", "hook", "our own"];
const TAGS: [&str; 2] = ["billing", "q1"];
const SEVERAL_TASKS: [&str; 2] = ["k0", "k2"];

fn one_of<T>(dice: &mut Rng, items: impl IntoIterator<Item = T>) -> T {
    let mut items: Vec<T> = items.into_iter().collect();
    items.swap_remove(dice.usize(..items.len()))
}

fn some_of<T>(dice: &mut Rng, items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().filter(|_| dice.bool()).collect()
}

fn rarely<T>(dice: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    if dice.u8(..5) == 0 { Some(make(dice)) } else { None }
}

fn id<Kind>(dice: &mut Rng, prefix: &str) -> Id<Kind> {
    Id::trusted(format!("{prefix}{}", dice.u8(..3)))
}

/// There are few of these, so that many rows tie.
fn instant(dice: &mut Rng) -> Instant {
    Instant::from_unix_ms(dice.i64(0..30))
}

fn random_row(dice: &mut Rng, number: usize) -> Row {
    let mut row = Row {
        id: Id::trusted(format!("c{number}")),
        owner: Owner { project_id: dice.bool().then(|| id(dice, "p")), user_id: dice.bool().then(|| id(dice, "u")) },
        archived: dice.bool(),
        pinned: dice.bool(),
        tags: some_of(dice, TAGS.map(Redacted::trusted)),
        updated_at: instant(dice),
        attention_at: dice.bool().then(|| instant(dice)),
        ..Row::default()
    };
    let task_id = id(dice, "k");
    row.task_spread = one_of(dice, [TaskSpread::None, TaskSpread::One(task_id), TaskSpread::Several]);
    if dice.u8(..9) > 0 {
        let origin = one_of(dice, ORIGINS).into();
        row.turn = Some(Shown { state: one_of(dice, State::known()), origin, ..Shown::default() });
    }
    if dice.bool() {
        row.attention = Some(Attention::new(one_of(dice, AttentionReason::known()), instant(dice), None, "t".into()));
    }
    for reader in some_of(dice, ["u0", "u1", "u2"]) {
        row.mark_read(&reader.into());
    }
    row
}

fn random_filter(dice: &mut Rng) -> ListFilter {
    ListFilter {
        owner: Owner { project_id: rarely(dice, |dice| id(dice, "p")), user_id: rarely(dice, |dice| id(dice, "u")) },
        task_id: rarely(dice, |dice| id(dice, "k")),
        states: rarely(dice, |dice| some_of(dice, State::known())).unwrap_or_default(),
        origins: rarely(dice, |dice| some_of(dice, ORIGINS.map(String::from))).unwrap_or_default(),
        tags: rarely(dice, |dice| some_of(dice, TAGS.map(String::from))).unwrap_or_default(),
        archived: rarely(dice, Rng::bool),
        pinned: rarely(dice, Rng::bool),
        attention: rarely(dice, Rng::bool),
        unread: rarely(dice, |dice| UnreadFilter { reader: id(dice, "u"), is_unread: dice.bool() }),
        since: rarely(dice, instant),
        until: rarely(dice, instant),
        terms: None,
        by_attention: dice.bool(),
    }
}

fn passes(row: &Row, filter: &ListFilter) -> bool {
    let has_task = |task_id: &Id<_>| match &row.task_spread {
        TaskSpread::None => false,
        TaskSpread::One(only) => only == task_id,
        TaskSpread::Several => SEVERAL_TASKS.contains(&task_id.as_str()),
    };
    (filter.owner.project_id.is_none() || filter.owner.project_id == row.owner.project_id)
        && (filter.owner.user_id.is_none() || filter.owner.user_id == row.owner.user_id)
        && filter.task_id.as_ref().is_none_or(has_task)
        && (filter.states.is_empty() || filter.states.contains(&row.state()))
        && (filter.origins.is_empty() || row.turn.as_ref().is_some_and(|turn| filter.origins.contains(&turn.origin)))
        && filter.tags.iter().all(|tag| row.tags.contains(&Redacted::trusted(tag)))
        && filter.archived.is_none_or(|archived| archived == row.archived)
        && filter.pinned.is_none_or(|pinned| pinned == row.pinned)
        && filter.attention.is_none_or(|attention| attention == row.attention.is_some())
        && filter.unread.as_ref().is_none_or(|unread| unread.is_unread == row.is_unread_for(&unread.reader))
        && filter.since.is_none_or(|since| row.updated_at >= since)
        && filter.until.is_none_or(|until| row.updated_at < until)
}

fn plain_walk<'a>(rows: impl Iterator<Item = &'a Row>, filter: &ListFilter, reach: &Reach) -> Vec<ConversationId> {
    let mut rows: Vec<&Row> = rows.filter(|row| reach.covers(&row.owner) && passes(row, filter)).collect();
    rows.sort_by_key(|row| Reverse((row.updated_at, &row.id)));
    if filter.by_attention {
        rows.sort_by_key(|row| match &row.attention {
            Some(wait) if wait.reason == AttentionReason::Waiting => (0, Some((wait.since, &row.id))),
            Some(attention) => (attention.reason.rank(), None),
            None => (i64::MAX, None),
        });
    }
    rows.into_iter().map(|row| row.id.clone()).collect()
}

/// Stores as much of these rows as a list reads, in place of those in `stored`.
async fn save(database: &Database, stored: &mut BTreeMap<ConversationId, Row>, rows: Vec<Row>) {
    let mut connection = database.store.begin().await.unwrap();
    let mut plan = Plan::default();
    for row in rows {
        let Row { id, owner, .. } = &row;
        connection.execute("DELETE FROM conversations WHERE id = ?", values![id]).await.unwrap();
        let insert = "INSERT INTO conversations (id, project_id, user_id, row_json, version, received_ms, has_bodies, \
            ledger) VALUES (?, ?, ?, ?, 1, 0, 0, '{}')";
        connection.execute(insert, values![id, &owner.project_id, &owner.user_id, to_json(&row)]).await.unwrap();
        connection.execute("DELETE FROM totals WHERE account = ?", values![format!("c:{id}")]).await.unwrap();
        if row.task_spread == TaskSpread::Several {
            let totals = SEVERAL_TASKS.map(|task_id| values![format!("c:{id}"), task_id, "turns", 1]);
            connection.for_rows("INSERT INTO totals {rows}", totals.into()).await.unwrap();
        }
        listings::plan_row(&mut plan, stored.get(id), &row);
        stored.insert(id.clone(), row);
    }
    connection.commit_with(plan.take_through(Stage::Numbered)).await.unwrap();
}

async fn pages_hold_what_a_plain_walk_finds(database: Database) {
    let dice = &mut Rng::with_seed(7411);
    let mut stored = BTreeMap::new();
    for count in [200, 100] {
        save(&database, &mut stored, (0..count).map(|number| random_row(dice, number)).collect()).await;
    }
    let mut rows_listed = 0;
    for _ in 0..250 {
        let filter = random_filter(dice);
        let projects = some_of(dice, ["p0", "p1", "p2"].map(Id::from));
        let limited = Reach::Only { projects, user_id: dice.bool().then(|| id(dice, "u")) };
        let reach = one_of(dice, [Reach::All, limited]);
        let limit = dice.usize(3..30);
        let mut ids = Vec::new();
        let mut after = None;
        loop {
            let page = database.store.list(&filter, &reach, after.as_ref(), limit).await.unwrap();
            assert!(page.rows.len() == limit || page.next.is_none(), "a short page of {filter:?}");
            ids.extend(page.rows.into_iter().map(|row| row.id));
            after = page.next;
            if after.is_none() {
                break;
            }
        }
        assert_eq!(ids, plain_walk(stored.values(), &filter, &reach), "{filter:?} within {reach:?}");
        rows_listed += ids.len();
    }
    assert!(rows_listed > 5000, "the filters let only {rows_listed} rows through");
}

async fn a_damaged_row_is_left_out(database: Database) {
    let rows = ["a", "b", "c"].map(|id| Row { id: id.into(), ..Row::default() });
    save(&database, &mut BTreeMap::new(), rows.into()).await;
    let damage = if database.is_sqlite() { "x'ff1e001f'" } else { "E'{\\x1e1\\x1f'" };
    database.execute(&format!("UPDATE conversations SET row_json = {damage} WHERE id = 'b'")).await;
    let page = database.store.list(&ListFilter::default(), &Reach::All, None, 10).await.unwrap();
    let ids: Vec<_> = page.rows.iter().filter_map(|row| row.parse()).map(|row| row.id).collect();
    assert_eq!(ids, ["c".into(), "a".into()]);
}

#[tokio::test]
async fn no_filter_scans_the_listings() {
    let database = Database::sqlite().await;
    let dice = &mut Rng::with_seed(7411);
    for _ in 0..100 {
        let filter = random_filter(dice);
        let query = Query::new(Dialect::Sqlite, &filter, &Reach::All).unwrap();
        for &section in filter.sections() {
            let steps = plan(&database.store, query.positions(Stretch { section, after: None, limit: 50 }, None)).await;
            let index = if section == Section::Waiting { "listings_by_wait" } else { "listings_by_time" };
            assert!(steps.contains(&format!("{index} (scope=? AND shelf=?")), "{filter:?}: {steps}");
            assert!(!steps.contains("SCAN listings"), "{filter:?}: {steps}");
        }
    }
}
