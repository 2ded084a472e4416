//! Writes turns, and what is stored beside them.

use super::search;
use super::tail::Tail;
use crate::base::id::{ConversationId, TurnId};
use crate::domain::fold::TurnChange;
use crate::domain::search::Subject;
use crate::domain::turn::{Place, Turn};
use crate::store::db::{Plan, Stage, Statement, to_json, values};

/// With a tail of this size, a usual turn still fits in one of SQLite's pages.
const TAIL_BYTES_MAX: usize = 900;

const SAVE: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO turns (conversation_id, turn_id, standing, order_ms, order_receipt, summary_id, turn_json, tail_json) \
    {rows} ON CONFLICT (conversation_id, turn_id) DO UPDATE SET standing = excluded.standing, \
    order_ms = excluded.order_ms, order_receipt = excluded.order_receipt, summary_id = excluded.summary_id, \
    turn_json = excluded.turn_json, tail_json = excluded.tail_json",
);
/// SQLite rewrites an index entry whenever its column is assigned, and most events change none of those.
const SAVE_IN_PLACE: Statement = Statement::new(
    Stage::Write,
    "UPDATE turns SET turn_json = column3, tail_json = column4 FROM ({rows}) AS k \
    WHERE conversation_id = column1 AND turn_id = column2",
);
const ADD_MARK: Statement =
    Statement::new(Stage::Write, "INSERT INTO marks (conversation_id, turn_id, number, mark_json) {rows}");
const ADD_HEADLINE: Statement =
    Statement::new(Stage::Write, "INSERT INTO trail (conversation_id, turn_id, number, headline_json) {rows}");
const ADD_WRITE: Statement =
    Statement::new(Stage::Write, "INSERT INTO writes (conversation_id, turn_id, number, name, path) {rows}");
const SAVE_TEXT: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO turn_texts (conversation_id, turn_id, kind, text) {rows} \
    ON CONFLICT (conversation_id, turn_id, kind) DO UPDATE SET text = excluded.text",
);
const REMOVE_TEXT: Statement = Statement::new(
    Stage::Remove,
    "DELETE FROM turn_texts WHERE (conversation_id, turn_id, kind) IN (SELECT * FROM ({rows}) AS k)",
);

const REMOVE: Statement = Statement::new(
    Stage::Remove,
    "DELETE FROM turns WHERE (conversation_id, turn_id) IN (SELECT * FROM ({rows}) AS k)",
);
const REMOVE_WRITES: &str = "DELETE FROM writes WHERE (conversation_id, turn_id) IN (SELECT * FROM ({rows}) AS k)";
const REMOVE_BESIDE: [&str; 4] = [
    REMOVE_WRITES,
    "DELETE FROM marks WHERE (conversation_id, turn_id) IN (SELECT * FROM ({rows}) AS k)",
    "DELETE FROM trail WHERE (conversation_id, turn_id) IN (SELECT * FROM ({rows}) AS k)",
    "DELETE FROM turn_texts WHERE (conversation_id, turn_id) IN (SELECT * FROM ({rows}) AS k)",
];

/// The columns that order a conversation's turns.
#[derive(Default, PartialEq)]
struct Order {
    /// It is 0 for what no reader sees, 1 for a turn that never left the queue, and 2 for one that did.
    standing: i64,
    at_ms: i64,
    receipt: i64,
}

impl Order {
    fn of(turn: &Turn) -> Self {
        let Some(Place { is_dequeued, moment, .. }) = turn.place() else { return Self::default() };
        Self { standing: if is_dequeued { 2 } else { 1 }, at_ms: moment.at.unix_ms(), receipt: moment.receipt }
    }
}

/// `tail` is the stored one, and becomes the one that is to be stored.
pub fn plan_change(plan: &mut Plan, id: &ConversationId, change: &mut TurnChange, tail: &mut Tail) {
    let has_change = change.has_change();
    let TurnChange { before, after: turn, additions } = change;
    if additions.replaces_all {
        plan_removal_beside(plan, id, &turn.id);
        *tail = Tail::default();
    } else if additions.replaces_writes {
        plan.add(Statement::new(Stage::Remove, REMOVE_WRITES), values![id, &turn.id]);
        tail.writes.clear();
    }
    for (kind, text) in std::mem::take(&mut additions.texts) {
        let kind: &str = kind.into();
        match text {
            Some(text) => plan.add(SAVE_TEXT, values![id, &turn.id, kind, text]),
            None => plan.add(REMOVE_TEXT, values![id, &turn.id, kind]),
        }
    }
    if !has_change {
        return;
    }

    tail.marks.append(&mut additions.marks);
    tail.trail.append(&mut additions.trail);
    tail.writes.append(&mut additions.writes);
    let mut tail_json = to_json(tail);
    if tail_json.len() > TAIL_BYTES_MAX {
        move_tail(plan, id, turn, std::mem::take(tail));
        tail_json = to_json(tail);
    }
    let order = Order::of(turn);
    if before.as_ref().is_some_and(|before| Order::of(before) == order && before.summary_id == turn.summary_id) {
        plan.add(SAVE_IN_PLACE, values![id, &turn.id, to_json(turn), tail_json]);
    } else {
        let Order { standing, at_ms, receipt } = order;
        plan.add(SAVE, values![id, &turn.id, standing, at_ms, receipt, &turn.summary_id, to_json(turn), tail_json]);
    }
}

pub fn plan_removal(plan: &mut Plan, id: &ConversationId, turn_id: &TurnId) {
    plan.add(REMOVE, values![id, turn_id]);
    plan_removal_beside(plan, id, turn_id);
    for subject in [Subject::Request, Subject::Reply, Subject::Outcome] {
        search::plan_removal(plan, id, &subject(turn_id.clone()));
    }
}

fn plan_removal_beside(plan: &mut Plan, id: &ConversationId, turn_id: &TurnId) {
    for text in REMOVE_BESIDE {
        plan.add(Statement::new(Stage::Remove, text), values![id, turn_id]);
    }
}

fn move_tail(plan: &mut Plan, id: &ConversationId, turn: &Turn, tail: Tail) {
    let first = tail.moved(turn);
    for (number, mark) in (first.marks..).zip(tail.marks) {
        plan.add(ADD_MARK, values![id, &turn.id, number, to_json(&mark)]);
    }
    for (number, line) in (first.trail..).zip(tail.trail) {
        plan.add(ADD_HEADLINE, values![id, &turn.id, number, to_json(&line)]);
    }
    for (number, write) in (first.writes..).zip(tail.writes) {
        plan.add(ADD_WRITE, values![id, &turn.id, number, write.key, write.path]);
    }
}
