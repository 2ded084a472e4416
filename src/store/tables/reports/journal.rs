//! Appends changes to the journal, and later moves them into the books.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::amounts::{self, PARTS};
use super::book::{Book, DAY_QUARTERS, Subject};
use crate::base::id::{ProjectId, UserId};
use crate::base::named::Named;
use crate::domain::owner::Reach;
use crate::domain::totals::report::ReportChange;
use crate::domain::totals::{Account, Totals};
use crate::store::db::{Connection, Plan, Result, Row, Sql, Stage, Statement, Store, Value, values};
use crate::store::tables::reach::visible;
use crate::store::tables::totals::account_key;

/// Changes that one transaction moves. On SQLite other writes wait for it, and each change is up to 14 rows.
const STEP_CHANGES: usize = 128;

static APPEND: LazyLock<String> = LazyLock::new(|| format!("INSERT INTO report_changes ({}) {{rows}}", columns()));

struct Change {
    quarter: i64,
    subject: Subject,
    amounts: Totals,
}

/// A row of the books. Replicas change rows in this order, so they cannot wait for each other in a circle.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    book: i64,
    span: i64,
    quarter: i64,
    subject: Subject,
}

impl Change {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self { quarter: row.get("quarter")?, subject: Subject::read(row)?, amounts: amounts::read(row)? })
    }
}

fn columns() -> String {
    format!("quarter, {}, {}", Subject::COLUMNS, amounts::column_list())
}

pub fn plan_change(plan: &mut Plan, change: &ReportChange) {
    if change.amounts.is_empty() {
        return;
    }
    let key = &change.key;
    let mut row = values![
        key.quarter,
        key.owner.project_id.as_deref().unwrap_or_default(),
        key.owner.user_id.as_deref().unwrap_or_default(),
        key.task_id.as_deref().unwrap_or_default(),
        &key.origin,
    ];
    row.extend(amounts::values(&amounts::from_quarter(key.quarter, &change.amounts)));
    plan.add(Statement::new(Stage::Write, APPEND.as_str()), row);
}

impl Store {
    /// Moves the journal's oldest changes into the books. Returns whether there may be more.
    pub async fn settle_reports(&self) -> Result<bool> {
        let any = "SELECT id FROM report_changes ORDER BY id LIMIT 1";
        if self.reader().await?.fetch(any, vec![]).await?.is_empty() {
            return Ok(false);
        }
        let take = format!(
            "DELETE FROM report_changes WHERE id IN \
            (SELECT id FROM report_changes ORDER BY id LIMIT {STEP_CHANGES}{}) RETURNING {}",
            self.dialect().lock_rows(),
            columns(),
        );
        let mut connection = self.begin().await?;
        let changes = connection.read(Sql::new(take, vec![]), Change::read).await?;
        add_to_books(&mut connection, &changes).await?;
        self.commit(connection, None).await?;
        Ok(changes.len() == STEP_CHANGES)
    }

    /// Gives some of what the books hold under a user's name to nobody. Returns whether there may be more.
    ///
    /// Retention leaves the time of the conversations that it removes. It stays in the projects' reports and totals,
    /// and the user's part of those totals goes.
    pub(in crate::store) async fn disown_reports(&self, user_id: &UserId, reach: &Reach) -> Result<bool> {
        // The time of a conversation that has begun since must stay the user's.
        let mut is_gone = Sql::default();
        for table in ["conversations", "report_changes"] {
            is_gone.push(&format!(" AND NOT EXISTS (SELECT 1 FROM {table} WHERE user_id = ? AND "), values![user_id]);
            is_gone.append(&visible(reach)).push(")", vec![]);
        }
        let in_book = format!("SELECT {} FROM reports WHERE book = ? AND span = 1 AND ", columns());
        let mut select = Sql::new(in_book, values![Book::User(user_id)]);
        select.append(&visible(reach)).append(&is_gone);
        select.push(&format!(" ORDER BY quarter, digest LIMIT {STEP_CHANGES}{}", self.dialect().lock_rows()), vec![]);

        let mut connection = self.begin().await?;
        let owned = connection.read(select, Change::read).await?;
        let projects: BTreeSet<_> = owned.iter().map(|change| ProjectId::trusted(&change.subject.project_id)).collect();
        let mut forget_totals = Vec::new();
        for project_id in projects {
            let account = account_key(&Account::Member { project_id, user_id: user_id.clone() });
            let mut delete = Sql::new("DELETE FROM totals WHERE account = ?", values![account]);
            delete.append(&is_gone);
            forget_totals.push(delete);
        }
        let has_more = owned.len() == STEP_CHANGES;
        let mut changes = Vec::new();
        for Change { quarter, subject, amounts } in owned {
            let mut negated = Totals::default();
            negated -= &amounts;
            changes.push(Change { quarter, subject: Subject { user_id: String::new(), ..subject.clone() }, amounts });
            changes.push(Change { quarter, subject, amounts: negated });
        }
        add_to_books(&mut connection, &changes).await?;
        connection.commit_with(forget_totals).await?;
        Ok(has_more)
    }
}

async fn add_to_books(connection: &mut Connection, changes: &[Change]) -> Result<()> {
    let mut additions = Vec::new();
    let mut lessened: Vec<Vec<Value>> = Vec::new();
    for (line, amounts) in sum_by_line(changes) {
        let mut row = values![line.book, line.span, line.quarter, line.subject.digest()];
        if amounts.amounts().iter().any(|entry| entry.amount < 0) {
            lessened.push(row.clone());
        }
        row.extend(line.subject.values());
        row.extend(amounts::values(&amounts));
        additions.push(row);
    }
    let add = format!(
        "INSERT INTO reports (book, span, quarter, digest, {}, {}) {{rows}} \
        ON CONFLICT (book, span, quarter, digest) DO UPDATE SET {}",
        Subject::COLUMNS,
        amounts::column_list(),
        amounts::each_column(|column| format!("{column} = reports.{column} + excluded.{column}")),
    );
    connection.for_rows(&add, additions).await?;
    // A row names a user and a project, so it must not outlast their conversations.
    let drop_empty = format!(
        "DELETE FROM reports WHERE (book, span, quarter, digest) IN (SELECT * FROM ({{rows}}) AS k) AND {}",
        PARTS.map(|part| format!("{} = 0", part.as_str())).join(" AND "),
    );
    connection.for_rows(&drop_empty, lessened).await?;
    Ok(())
}

fn sum_by_line(changes: &[Change]) -> BTreeMap<Line, Totals> {
    let mut sums: BTreeMap<Line, Totals> = BTreeMap::new();
    for change in changes {
        for book in change.subject.books() {
            let number = book.number();
            for span in [1, DAY_QUARTERS] {
                let quarter = change.quarter - change.quarter.rem_euclid(span);
                let line = Line { book: number, span, quarter, subject: change.subject.kept_in(book) };
                *sums.entry(line).or_default() += &change.amounts;
            }
        }
    }
    sums.retain(|_, amounts| !amounts.is_empty());
    sums
}
