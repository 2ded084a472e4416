//! Where each conversation stands in the lists that hold it.
//!
//! Filters are of two kinds. Those with many values, such as a project or a tag, name a [`Scope`], and a conversation
//! has one listing in each scope that it belongs to. Those with few values, such as the state, are together the
//! listing's shelf. So a list reads the newest few of each shelf that fits, and passes over no row that does not.
//!
//! Listings are kept apart from the row because most events change the row and leave its place as it is.

mod scope;
pub mod shelf;

use std::collections::BTreeMap;

pub use scope::{Label, Scope};

use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::domain::attention::AttentionReason;
use crate::domain::conversation::{Row, TaskSpread};
use crate::domain::owner::Owner;
use crate::store::db::{Plan, Stage, Statement, values};

const SAVE: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO listings (conversation_id, scope, shelf, updated_ms, waiting_since_ms, origin) {rows} \
    ON CONFLICT (conversation_id, scope) DO UPDATE SET shelf = excluded.shelf, updated_ms = excluded.updated_ms, \
    waiting_since_ms = excluded.waiting_since_ms, origin = excluded.origin",
);
const REMOVE: Statement = Statement::new(
    Stage::Remove,
    "DELETE FROM listings WHERE (conversation_id, scope) IN (SELECT * FROM ({rows}) AS k)",
);
const REMOVE_ALL: Statement =
    Statement::new(Stage::Remove, "DELETE FROM listings WHERE conversation_id IN (SELECT * FROM ({rows}) AS k)");

/// What a listing says besides its scope.
#[derive(Clone, Copy, Default, PartialEq)]
struct Place<'a> {
    shelf: i64,
    updated_at: Instant,
    waiting_since: Option<Instant>,
    origin: Option<&'a str>,
}

impl<'a> Place<'a> {
    fn of(row: &'a Row) -> Self {
        let wait = row.attention.as_ref().filter(|attention| attention.reason == AttentionReason::Waiting);
        Self {
            shelf: shelf::of(row),
            updated_at: row.updated_at,
            waiting_since: wait.map(|wait| wait.since),
            origin: row.turn.as_ref().map(|turn| turn.origin.as_str()),
        }
    }
}

/// Brings a conversation's listings up to date. `before` is `None` for one that has none yet.
pub fn plan_row(plan: &mut Plan, before: Option<&Row>, after: &Row) {
    if before.is_some_and(|before| is_listed_alike(before, after)) {
        return;
    }
    let mut stored = before.map(listings).unwrap_or_default();
    for (scope, place) in listings(after) {
        if stored.remove(&scope) != Some(place) {
            plan.add(SAVE, values![&after.id, scope, place.shelf, place.updated_at, place.waiting_since, place.origin]);
        }
    }
    for scope in stored.into_keys() {
        plan.add(REMOVE, values![&after.id, scope]);
    }
}

pub fn plan_removal(plan: &mut Plan, conversation_id: &ConversationId) {
    plan.add(REMOVE_ALL, values![conversation_id]);
}

/// Spares most events the work of naming every scope.
fn is_listed_alike(before: &Row, after: &Row) -> bool {
    before.owner == after.owner
        && before.read_by == after.read_by
        && labels(before) == labels(after)
        && Place::of(before) == Place::of(after)
}

fn listings(row: &Row) -> BTreeMap<Scope, Place<'_>> {
    let owners = [
        Owner::default(),
        Owner { user_id: None, ..row.owner.clone() },
        Owner { project_id: None, ..row.owner.clone() },
        row.owner.clone(),
    ];
    let place = Place::of(row);
    let mut listings = BTreeMap::new();
    for label in labels(row) {
        for owner in &owners {
            listings.insert(Scope::of(label, owner), place);
        }
    }
    // A read mark is only ever looked up, so it needs no place that would have to be kept current.
    for reader_key in &row.read_by {
        listings.insert(Scope::read_by(*reader_key), Place::default());
    }
    listings
}

fn labels(row: &Row) -> Vec<Label<'_>> {
    let mut labels = vec![Label::Any];
    labels.extend(row.tags.iter().map(|tag| Label::Tag(tag)));
    labels.extend(row.task.as_ref().map(|task| Label::Task(&task.id)));
    match &row.task_spread {
        TaskSpread::None => {}
        TaskSpread::One(task_id) => labels.push(Label::Task(task_id)),
        TaskSpread::Several => labels.push(Label::SeveralTasks),
    }
    labels
}
