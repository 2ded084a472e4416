//! Throwaway databases for tests.

use std::sync::Arc;

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::dialect::Dialect;
use super::pools::Access;
use super::sql::Sql;
use super::store::Store;

/// Runs each `async fn name(database: Database)` as two tests, `name::sqlite` and `name::postgres`.
macro_rules! on_both_databases {
    ($($name:ident),+ $(,)?) => {
        $(mod $name {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$name($crate::store::testing::Database::sqlite().await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs TEST_POSTGRES_URL"]
            async fn postgres() {
                super::$name($crate::store::testing::Database::postgres().await).await;
            }
        })+
    };
}
pub(crate) use on_both_databases;

/// A place for a database, which is removed when this is dropped.
pub struct Scratch {
    /// What the `database` setting would be.
    pub url: String,
    folder: Option<tempfile::TempDir>,
}

impl Scratch {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { url: folder.path().join("test.db").to_str().unwrap().to_owned(), folder: Some(folder) }
    }

    pub async fn postgres() -> Self {
        Self::postgres_with("").await
    }

    /// `options` are those of `CREATE DATABASE`.
    pub async fn postgres_with(options: &str) -> Self {
        let name = format!("turnline_test_{:x}", fastrand::u64(..));
        administer(format!("CREATE DATABASE {name} {options}")).await;
        let mut url = reqwest::Url::parse(&server_url()).unwrap();
        url.set_path(&name);
        Self { url: url.into(), folder: None }
    }

    /// An empty database as an earlier release made it.
    pub async fn postgres_in_format(format: i64) -> Self {
        let scratch = Self::postgres().await;
        let mut connection = PgConnection::connect(&scratch.url).await.unwrap();
        super::postgres::MIGRATOR.run_direct(Some(format), &mut connection, false).await.unwrap();
        scratch
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.folder.is_some() {
            return;
        }
        let url = reqwest::Url::parse(&self.url).unwrap();
        let statement = format!("DROP DATABASE {} WITH (FORCE)", url.path().trim_start_matches('/'));
        // The test's own runtime cannot be blocked on from within.
        let removal = std::thread::spawn(|| {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(administer(statement));
        });
        // A database that is left behind harms no other test.
        let _ = removal.join();
    }
}

/// An open, migrated database.
pub struct Database {
    pub store: Arc<Store>,
    pub scratch: Scratch,
}

impl Database {
    pub async fn sqlite() -> Self {
        Self::open(Scratch::sqlite()).await
    }

    pub async fn postgres() -> Self {
        Self::open(Scratch::postgres().await).await
    }

    pub async fn open(scratch: Scratch) -> Self {
        Self { store: Store::open(&scratch.url, Access::Serve).await.unwrap().into(), scratch }
    }

    pub fn is_sqlite(&self) -> bool {
        self.store.dialect() == Dialect::Sqlite
    }

    pub async fn execute(&self, statements: &str) {
        self.store.try_script(statements).await.unwrap();
    }

    /// `table` may be followed by a `WHERE` clause.
    pub async fn count(&self, table: &str) -> i64 {
        self.store.reader().await.unwrap().int(format!("SELECT count(*) FROM {table}"), vec![]).await.unwrap()
    }
}

impl Store {
    pub async fn try_script(&self, statements: &str) -> super::Result<()> {
        self.writer().await?.script(statements).await?;
        Ok(())
    }
}

fn server_url() -> String {
    std::env::var("TEST_POSTGRES_URL").expect("TEST_POSTGRES_URL names a PostgreSQL server")
}

async fn administer(statement: String) {
    let mut connection = PgConnection::connect(&server_url()).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.unwrap();
}

/// SQLite's plan for a statement, one step to a line.
pub async fn plan(store: &Store, sql: Sql) -> String {
    let sql = Sql::new(format!("EXPLAIN QUERY PLAN {}", sql.text), sql.values);
    store.reader().await.unwrap().read(sql, |row| row.get::<String>("detail")).await.unwrap().join("\n")
}
