//! A throwaway PostgreSQL database on the server that `TEST_POSTGRES_URL` names.

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, SqliteConnection};

pub struct Database {
    pub url: String,
    server: String,
    name: String,
}

impl Database {
    /// For a test that is marked `#[ignore = "needs PostgreSQL"]`.
    pub fn postgres() -> Self {
        let server = std::env::var("TEST_POSTGRES_URL").expect("TEST_POSTGRES_URL names a PostgreSQL server");
        let name = format!("turnline_test_{:x}", fastrand::u64(..));
        let mut url = reqwest::Url::parse(&server).unwrap();
        url.set_path(&name);
        let database = Self { url: url.into(), server, name };
        database.administer("CREATE DATABASE {name}");
        database
    }

    /// The first line of a server's settings.
    pub fn setting(&self) -> String {
        format!("database = '{}'\n", self.url)
    }

    /// Runs a statement from outside the database. `{name}` stands for its name.
    pub fn administer(&self, statement: &str) {
        run_sql(&self.server, &statement.replace("{name}", &self.name));
    }

    pub fn execute(&self, statement: &str) {
        run_sql(&self.url, statement);
    }
}

/// Runs a statement on the database at a PostgreSQL URL or a SQLite path.
pub fn run_sql(database: &str, statement: &str) {
    let statement = sqlx::raw_sql(AssertSqlSafe(statement.to_owned()));
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        if database.starts_with("postgres") {
            PgConnection::connect(database).await.unwrap().execute(statement).await.unwrap();
        } else {
            SqliteConnection::connect(database).await.unwrap().execute(statement).await.unwrap();
        }
    });
}

impl Drop for Database {
    fn drop(&mut self) {
        self.administer("DROP DATABASE {name} WITH (FORCE)");
    }
}
