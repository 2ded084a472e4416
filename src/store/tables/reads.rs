//! Reads one conversation's row, and an account's totals.

use std::collections::BTreeMap;

use super::totals::{account_key, add_part};
use crate::base::id::{ConversationId, TaskId};
use crate::domain::conversation;
use crate::domain::owner::{Owner, Reach};
use crate::domain::totals::{Account, Totals, WHOLE};
use crate::store::db::{Page, Result, Row, Sql, Store, values};

pub struct AccountTotals {
    pub whole: Totals,
    pub tasks: Page<TaskTotals>,
}

pub struct TaskTotals {
    pub task_id: TaskId,
    pub totals: Totals,
}

/// Reads the columns `row_json` and `version`.
pub fn numbered_row(row: &Row) -> Result<conversation::Row> {
    let mut stored: conversation::Row = row.json("row_json")?;
    stored.number(row.get("version")?);
    Ok(stored)
}

fn owner_columns(row: &Row) -> Result<Owner> {
    Ok(Owner { project_id: row.get("project_id")?, user_id: row.get("user_id")? })
}

impl Store {
    /// Who owns a conversation, if it exists. This works even if its row is damaged.
    pub async fn owner(&self, id: &ConversationId) -> Result<Option<Owner>> {
        let sql = Sql::new("SELECT project_id, user_id FROM conversations WHERE id = ?", values![id]);
        self.reader().await?.read_one(sql, owner_columns).await
    }

    /// The row, if it exists and is within reach.
    pub async fn row(&self, id: &ConversationId, reach: &Reach) -> Result<Option<conversation::Row>> {
        let select = "SELECT project_id, user_id, version, row_json FROM conversations WHERE id = ?";
        match self.reader().await?.fetch(select, values![id]).await?.pop() {
            Some(row) if reach.covers(&owner_columns(&row)?) => Ok(Some(numbered_row(&row)?)),
            _ => Ok(None),
        }
    }

    /// An account's whole, and a page of its tasks. What is out of reach counts for nothing.
    pub async fn durations(
        &self,
        account: &Account,
        reach: &Reach,
        after: Option<TaskId>,
        limit: usize,
    ) -> Result<AccountTotals> {
        let nothing = AccountTotals { whole: Totals::default(), tasks: Page::of(Vec::new(), limit) };
        let after = after.unwrap_or_default();
        match (account, reach.user_id()) {
            (Account::Conversation(id), _) => match self.row(id, reach).await? {
                Some(row) => {
                    Ok(AccountTotals { whole: row.totals, ..self.account_totals(account, after, limit).await? })
                }
                None => Ok(nothing),
            },
            (Account::Project(id), _) if reach.covers_project(Some(id)) => {
                self.account_totals(account, after, limit).await
            }
            (Account::Project(id), Some(user_id)) => {
                let member = Account::Member { project_id: id.clone(), user_id: user_id.clone() };
                self.account_totals(&member, after, limit).await
            }
            _ => Ok(nothing),
        }
    }

    async fn account_totals(&self, account: &Account, after: TaskId, limit: usize) -> Result<AccountTotals> {
        let sql = whole_and_tasks(account, &after, limit + 1);
        let mut by_task: BTreeMap<TaskId, Totals> = BTreeMap::new();
        for row in self.reader().await?.fetch(sql.text, sql.values).await? {
            add_part(by_task.entry(row.get("task_id")?).or_default(), &row)?;
        }
        let whole = by_task.remove(WHOLE).unwrap_or_default();
        let tasks = by_task.into_iter().map(|(task_id, totals)| TaskTotals { task_id, totals });
        Ok(AccountTotals { whole, tasks: Page::of(tasks.collect(), limit) })
    }
}

/// It is one statement, so that the whole and the tasks are of one moment.
fn whole_and_tasks(account: &Account, after: &TaskId, task_count: usize) -> Sql {
    let key = account_key(account);
    Sql::new(
        "SELECT task_id, part, amount FROM totals WHERE account = ? AND task_id = '' UNION ALL \
        SELECT task_id, part, amount FROM totals WHERE account = ? AND task_id IN \
        (SELECT DISTINCT task_id FROM totals WHERE account = ? AND task_id > ? AND amount <> 0 ORDER BY task_id LIMIT ?)",
        values![&key, &key, &key, after, task_count],
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{Database, plan};

    #[tokio::test]
    async fn a_total_reads_only_the_tasks_that_it_returns() {
        let database = Database::sqlite().await;
        let plan = plan(&database.store, whole_and_tasks(&Account::Project("p".into()), &"k".into(), 51)).await;
        assert!(plan.contains("(account=? AND task_id>?)"), "{plan}");
        assert!(!plan.contains("SCAN") && !plan.contains("TEMP B-TREE"), "{plan}");
    }
}
