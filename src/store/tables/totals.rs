//! The totals of accounts, one row for each part. A new part needs no change here.

use crate::base::digest::digest;
use crate::base::id::TaskId;
use crate::base::named::Named;
use crate::domain::totals::{Account, Part, Totals};
use crate::store::db::{Plan, Result, Row, Stage, Statement, values};

const ADD: Statement = Statement::new(
    Stage::Numbered,
    "INSERT INTO totals (account, task_id, part, amount) {rows} \
    ON CONFLICT (account, task_id, part) DO UPDATE SET amount = totals.amount + excluded.amount",
);
/// An account's key can name a user or a project, so nothing of it may stay once it is empty.
const DROP_EMPTY: Statement = Statement::new(
    Stage::Numbered,
    "DELETE FROM totals WHERE (account, task_id) IN (SELECT * FROM ({rows}) AS k) AND amount = 0",
)
.at_step(1);

/// The value of the column `account`. A single id follows its prefix as it is.
pub fn account_key(account: &Account) -> String {
    match account {
        Account::Everything => "all".into(),
        Account::User(user_id) => format!("u:{user_id}"),
        Account::Project(project_id) => format!("p:{project_id}"),
        // Two ids and a task's would not fit in one of PostgreSQL's index entries.
        Account::Member { project_id, user_id } => {
            format!("m:{:016x}{:016x}", digest(&[project_id, user_id]), digest(&[user_id, "in", project_id]))
        }
        Account::Conversation(conversation_id) => format!("c:{conversation_id}"),
    }
}

/// Call it once for each account and task of a batch.
pub fn plan_addition(plan: &mut Plan, account: &Account, task_id: &TaskId, amounts: &Totals) {
    let key = account_key(account);
    for entry in amounts.amounts() {
        plan.add(ADD, values![&key, task_id, entry.part.as_str(), entry.amount]);
    }
    let may_be_empty = [Part::Conversations, Part::Turns, Part::InputTokens, Part::OutputTokens, Part::CostReports];
    if may_be_empty.into_iter().any(|part| amounts.get(part) < 0) {
        plan.add(DROP_EMPTY, values![key, task_id]);
    }
}

/// Adds the columns `part` and `amount` of a row to these totals.
pub fn add_part(totals: &mut Totals, row: &Row) -> Result<()> {
    totals.add(Part::stored(row.text("part")?), row.get("amount")?);
    Ok(())
}
