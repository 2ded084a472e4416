//! Throwaway databases for tests.

use std::sync::Arc;

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::sql::Sql;
use super::{Access, Store};

pub struct Database {
    pub store: Arc<Store>,
    _folder: Option<tempfile::TempDir>,
    /// The server's URL and the database's name.
    postgres: Option<(String, String)>,
}

impl Database {
    pub async fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path().join("test.db").to_str().unwrap(), Access::Serve).await.unwrap();
        Self { store: store.into(), _folder: Some(folder), postgres: None }
    }

    /// SQLite, and PostgreSQL too when `TEST_POSTGRES_URL` is set.
    pub async fn each() -> Vec<Self> {
        let mut databases = vec![Self::sqlite().await];
        if let Ok(server) = std::env::var("TEST_POSTGRES_URL") {
            let name = format!("turnline_test_{:x}", fastrand::u64(..));
            administer(&server, format!("CREATE DATABASE {name}")).await;
            let mut url = reqwest::Url::parse(&server).unwrap();
            url.set_path(&name);
            let store = Store::open(url.as_str(), Access::Serve).await.unwrap();
            databases.push(Self { store: store.into(), _folder: None, postgres: Some((server, name)) });
        }
        databases
    }

    pub async fn remove(self) {
        self.store.close().await;
        if let Some((server, name)) = &self.postgres {
            administer(server, format!("DROP DATABASE {name} WITH (FORCE)")).await;
        }
    }

    pub async fn execute(&self, statement: &str) {
        self.store.writer().await.unwrap().execute(statement, vec![]).await.unwrap();
    }

    pub async fn count(&self, table: &str) -> i64 {
        self.store.reader().await.unwrap().int(format!("SELECT count(*) FROM {table}"), vec![]).await.unwrap()
    }
}

async fn administer(server: &str, statement: String) {
    let mut connection = PgConnection::connect(server).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.unwrap();
}

/// SQLite's plan for a statement, one step to a line.
pub async fn plan(store: &Store, sql: Sql) -> String {
    let sql = Sql::new(format!("EXPLAIN QUERY PLAN {}", sql.text), sql.values);
    store.reader().await.unwrap().read(sql, |row| Ok(row.text(3)?.to_owned())).await.unwrap().join("\n")
}
