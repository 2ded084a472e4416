//! Runs statements on either database, each within a deadline.

use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Either, Executor};

use super::deadline::{SILENCE_GRACE, answer_within};
use super::dialect::Dialect;
use super::error::{Error, Result};
use super::literal::postgres_script;
use super::pool::{Driver, Place, Pool};
use super::row::Row;
use super::sql::Sql;
use super::value::Value;

/// Dropping it in a transaction rolls the transaction back.
pub struct Connection {
    /// Taken only by `drop`.
    driver: Option<Driver>,
    place: Place,
    dialect: Dialect,
    deadline: Option<Duration>,
    in_transaction: bool,
    /// A statement is under way, or ended in a way that leaves the connection's state unknown.
    unsettled: bool,
    /// Its settings were changed, so nobody else may get it.
    spent: bool,
}

#[derive(Default)]
struct Answer {
    rows: Vec<Row>,
    changed: u64,
}

/// Whether SQLite may stop a statement. It can report an interruption after the commit has happened, and the caller
/// would then be told that a stored write failed. So whatever may commit runs to its end.
#[derive(Clone, Copy, PartialEq)]
enum Stopping {
    AtDeadline,
    MayCommit,
}

/// Sends a text with its values, or as a script if it has none, and gathers the answer. It is a macro because the two
/// drivers share these methods but no trait.
macro_rules! exchange {
    ($connection:expr, $text:expr, $values:expr, $row:path) => {
        async {
            let mut steps = match $values {
                None => $connection.fetch_many(AssertSqlSafe($text)),
                Some(values) => {
                    let mut query = sqlx::query(AssertSqlSafe($text));
                    for value in values {
                        query = match value {
                            Value::Int(number) => query.bind(number),
                            Value::Text(text) => query.bind(text),
                            Value::Shared(text) => query.bind(text),
                            Value::BeforeHead(_) => unreachable!("a relative version is only ever sent in a script"),
                        };
                    }
                    $connection.fetch_many(query)
                }
            };
            let mut answer = Answer::default();
            while let Some(step) = steps.try_next().await? {
                match step {
                    Either::Left(done) => answer.changed += done.rows_affected(),
                    Either::Right(row) => answer.rows.push($row(row)),
                }
            }
            Ok::<Answer, sqlx::Error>(answer)
        }
    };
}

impl Connection {
    pub(super) async fn from_pool(pool: &Arc<Pool>) -> Result<Self> {
        let (driver, place) = pool.acquire().await?;
        let dialect = match driver {
            Driver::Sqlite { .. } => Dialect::Sqlite,
            Driver::Postgres(_) => Dialect::Postgres,
        };
        let deadline = Some(pool.deadline);
        Ok(Self {
            driver: Some(driver),
            place,
            dialect,
            deadline,
            in_transaction: false,
            unsettled: false,
            spent: false,
        })
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// For work whose length grows with the database, such as a backup.
    pub async fn lift_deadline(&mut self) -> Result<()> {
        if self.dialect == Dialect::Postgres {
            self.spent = true;
            self.script("SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0").await?;
        }
        self.deadline = None;
        Ok(())
    }

    pub async fn begin(&mut self) -> Result<()> {
        self.in_transaction = true;
        self.execute(self.dialect.begin_writing(), vec![]).await?;
        Ok(())
    }

    /// Begins, and runs `first` in the same trip. Returns the rows of `first`.
    pub async fn begin_with(&mut self, first: Sql) -> Result<Vec<Row>> {
        self.in_transaction = true;
        let both = Sql::new(format!("{};{}", self.dialect.begin_writing(), first.text), first.values);
        self.run_together(vec![both]).await
    }

    /// Begins a transaction whose reads all see one moment. End it with [`Self::rollback`].
    pub async fn begin_snapshot(&mut self) -> Result<()> {
        self.in_transaction = true;
        self.execute(self.dialect.begin_snapshot(), vec![]).await?;
        Ok(())
    }

    /// Does nothing if the transaction has already been committed.
    pub async fn commit(&mut self) -> Result<()> {
        if self.in_transaction {
            self.send("COMMIT".into(), Some(vec![]), Stopping::MayCommit).await?;
            self.in_transaction = false;
        }
        Ok(())
    }

    /// Runs the last statements of a transaction and commits it. Returns the rows of them all.
    ///
    /// PostgreSQL gets them and the `COMMIT` as one message, and starts on it only when all of it has arrived. So a
    /// lock that they take is released even if this process is paused or cut off meanwhile.
    pub async fn commit_with(&mut self, mut statements: Vec<Sql>) -> Result<Vec<Row>> {
        if self.dialect.is_remote() {
            statements.push(Sql::new("COMMIT", vec![]));
            let rows = self.run_together(statements).await?;
            self.in_transaction = false;
            return Ok(rows);
        }
        let rows = self.run_together(statements).await?;
        self.commit().await?;
        Ok(rows)
    }

    /// Ends the transaction and gives the connection back, which is cheaper than dropping it.
    pub async fn rollback(mut self) {
        // If this fails, the connection is closed, and that rolls back too.
        if self.in_transaction && self.send("ROLLBACK".into(), Some(vec![]), Stopping::MayCommit).await.is_ok() {
            self.in_transaction = false;
        }
    }

    /// Runs statements in order, up to the first that fails, and returns the rows of them all. On PostgreSQL they
    /// cost one round trip, but each is planned afresh.
    pub async fn run_together(&mut self, statements: Vec<Sql>) -> Result<Vec<Row>> {
        if self.dialect.is_remote() && !statements.is_empty() {
            return self.script(postgres_script(&statements)?).await;
        }
        let mut rows = Vec::new();
        for sql in statements {
            rows.extend(self.fetch(sql.text, sql.values).await?);
        }
        Ok(rows)
    }

    /// Runs one statement, and returns how many rows it changed.
    pub async fn run(&mut self, sql: Sql) -> Result<u64> {
        self.execute(sql.text, sql.values).await
    }

    /// Returns how many rows it changed.
    pub async fn execute(&mut self, text: impl Into<String>, values: Vec<Value>) -> Result<u64> {
        Ok(self.statement(text.into(), values).await?.changed)
    }

    pub async fn fetch(&mut self, text: impl Into<String>, values: Vec<Value>) -> Result<Vec<Row>> {
        Ok(self.statement(text.into(), values).await?.rows)
    }

    /// Fetches and reads each row.
    pub async fn read<T>(&mut self, sql: Sql, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.fetch(sql.text, sql.values).await?.iter().map(read).collect()
    }

    /// Fetches and reads the first row, if there is one.
    pub async fn read_one<T>(&mut self, sql: Sql, read: impl Fn(&Row) -> Result<T>) -> Result<Option<T>> {
        self.fetch(sql.text, sql.values).await?.first().map(read).transpose()
    }

    /// The first column of the first row. No row, or a null, reads as 0.
    pub async fn int(&mut self, text: impl Into<String>, values: Vec<Value>) -> Result<i64> {
        match self.fetch(text, values).await?.first() {
            Some(row) => Ok(row.first_int()?.unwrap_or(0)),
            None => Ok(0),
        }
    }

    /// Runs what [`Sql::for_rows`] makes.
    pub async fn for_rows(&mut self, template: &str, rows: Vec<Vec<Value>>) -> Result<Vec<Row>> {
        let mut found = Vec::new();
        for sql in Sql::for_rows(template, rows) {
            found.extend(self.fetch(sql.text, sql.values).await?);
        }
        Ok(found)
    }

    /// Runs several statements without parameters in one round trip, and returns the rows of them all. It stops at
    /// the first that fails.
    pub async fn script(&mut self, text: impl Into<String>) -> Result<Vec<Row>> {
        Ok(self.send(text.into(), None, Stopping::MayCommit).await?.rows)
    }

    async fn statement(&mut self, text: String, values: Vec<Value>) -> Result<Answer> {
        let commits_itself = self.place.pool.writes && !self.in_transaction;
        let stopping = if commits_itself { Stopping::MayCommit } else { Stopping::AtDeadline };
        self.send(self.dialect.with_placeholders(text), Some(values), stopping).await
    }

    async fn send(&mut self, text: String, values: Option<Vec<Value>>, stopping: Stopping) -> Result<Answer> {
        if self.unsettled {
            return Err(Error::Unavailable("an earlier statement failed".into()));
        }
        self.unsettled = true;
        let answer = match self.driver.as_mut().expect("a connection has its driver until it is dropped") {
            Driver::Sqlite { connection, alarm } => {
                alarm.set(if stopping == Stopping::AtDeadline { self.deadline } else { None });
                exchange!(connection, text, values, Row::Sqlite).await.map_err(Error::from)
            }
            Driver::Postgres(connection) => {
                let limit = self.deadline.map(|deadline| deadline + SILENCE_GRACE);
                answer_within(limit, exchange!(connection, text, values, Row::Postgres)).await
            }
        };
        self.unsettled = match &answer {
            Ok(_) => false,
            // The server may be gone, or may have become a standby. Either way only a new connection can do better.
            Err(Error::Unavailable(_)) if self.dialect.is_remote() => true,
            // SQLite may have rolled back by itself, and would then commit each later statement alone.
            Err(_) => self.in_transaction && !self.dialect.is_remote(),
        };
        answer
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some(driver) = self.driver.take() else { return };
        // Closing is the one rollback that works whatever state a failure left the connection in.
        if !(self.in_transaction || self.unsettled || self.spent) {
            self.place.pool.release(driver);
        } else if let Driver::Sqlite { alarm, .. } = &driver
            && !self.place.pool.writes
        {
            // Nobody waits for this read any more.
            alarm.set(Some(Duration::ZERO));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::Database;

    const LONG_WRITE: &str = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT 5000) \
        INSERT INTO notes SELECT n FROM numbers";

    #[tokio::test]
    async fn past_its_deadline_a_sqlite_write_fails_only_if_it_is_not_stored() {
        let database = Database::sqlite().await;
        database.execute("CREATE TABLE notes (id BIGINT)").await;
        let mut in_transaction = database.store.begin().await.unwrap();
        in_transaction.deadline = Some(Duration::ZERO);
        assert!(in_transaction.execute(LONG_WRITE, vec![]).await.is_err());
        assert!(in_transaction.commit().await.is_err());
        drop(in_transaction);
        assert_eq!(database.count("notes").await, 0);

        let mut alone = database.store.writer().await.unwrap();
        alone.deadline = Some(Duration::ZERO);
        assert_eq!(alone.execute(LONG_WRITE, vec![]).await.unwrap(), 5000);
    }
}
