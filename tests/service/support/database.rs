//! A throwaway PostgreSQL database on the server that `TEST_POSTGRES_URL` names.

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, SqliteConnection};

pub struct Database {
    pub url: String,
    server: String,
    name: String,
}

impl Database {
    /// `None` when the variable is not set.
    pub fn postgres() -> Option<Self> {
        let server = std::env::var("TEST_POSTGRES_URL").ok()?;
        let name = format!("turnline_test_{:x}", fastrand::u64(..));
        let mut url = reqwest::Url::parse(&server).unwrap();
        url.set_path(&name);
        let database = Self { url: url.into(), server, name };
        database.administer("CREATE DATABASE {name}");
        Some(database)
    }

    /// The setting for SQLite, which is none, then for PostgreSQL if there is one.
    pub fn each(test: impl Fn(&str)) {
        test("");
        Self::postgres().iter().for_each(|database| test(&database.setting()));
    }

    pub fn setting(&self) -> String {
        format!("database = '{}'\n", self.url)
    }

    /// Runs a statement from outside the database. `{name}` stands for its name.
    pub fn administer(&self, statement: &str) {
        run_sql(&self.server, statement.replace("{name}", &self.name));
    }

    pub fn execute(&self, statement: &str) {
        run_sql(&self.url, statement.into());
    }
}

/// Runs a statement on the database at a PostgreSQL URL or a SQLite path.
pub fn run_sql(database: &str, statement: String) {
    let statement = sqlx::raw_sql(AssertSqlSafe(statement));
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        match database.starts_with("postgres") {
            true => PgConnection::connect(database).await.unwrap().execute(statement).await.map(drop).unwrap(),
            false => SqliteConnection::connect(database).await.unwrap().execute(statement).await.map(drop).unwrap(),
        }
    });
}

impl Drop for Database {
    fn drop(&mut self) {
        self.administer("DROP DATABASE {name} WITH (FORCE)");
    }
}
