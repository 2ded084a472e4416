//! A throwaway PostgreSQL database on the server that `TEST_POSTGRES_URL` names.

use sqlx::{AssertSqlSafe, Connection, PgConnection};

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
        run(&self.server, statement.replace("{name}", &self.name));
    }

    pub fn execute(&self, statement: &str) {
        run(&self.url, statement.into());
    }
}

fn run(url: &str, statement: String) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let mut connection = PgConnection::connect(url).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.unwrap();
    });
}

impl Drop for Database {
    fn drop(&mut self) {
        self.administer("DROP DATABASE {name} WITH (FORCE)");
    }
}
