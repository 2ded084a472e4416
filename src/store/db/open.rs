//! Opens whichever database the setting names, and explains why that failed.

use anyhow::{Context, Result};
use sqlx::migrate::MigrateError;

use super::dialect::Dialect;
use super::head::fresh_token;
use super::pools::{Access, explain};
use super::store::Store;
use super::value::values;
use super::{postgres, sqlite};

/// The database for people to read: a full path, or a URL without its password and parameters.
pub fn describe(database: &str) -> String {
    match Dialect::of(database) {
        Dialect::Sqlite => sqlite::path(database).map_or_else(|_| "…".into(), |path| path.display().to_string()),
        Dialect::Postgres => {
            let Ok(url) = reqwest::Url::parse(database) else { return "postgres://…".into() };
            let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
            format!("postgres://{}{port}{}", url.host_str().unwrap_or_default(), url.path())
        }
    }
}

impl Store {
    pub async fn open(database: &str, access: Access) -> Result<Self> {
        let opened = Self::connect(database, access).await;
        opened.with_context(|| format!("cannot open the database {} (setting database)", describe(database)))
    }

    async fn connect(database: &str, access: Access) -> Result<Self> {
        let dialect = Dialect::of(database);
        let pools = match dialect {
            Dialect::Sqlite => sqlite::open(database, access).await?,
            Dialect::Postgres => postgres::open(database, access).await?,
        };
        let mut store = Self {
            dialect,
            pools,
            first_epoch: String::new(),
            version: 0.into(),
            issued: 0.into(),
            commit_count: 0.into(),
            purging: Default::default(),
        };
        if access == Access::Serve {
            store.identify().await?;
        }
        Ok(store)
    }

    async fn identify(&mut self) -> Result<()> {
        let name = "UPDATE meta SET epoch = ? WHERE epoch = ''";
        self.writer().await?.execute(name, values![fresh_token()]).await?;
        let history = self.history().await?;
        self.first_epoch = history.head.epoch;
        self.version = history.head.version.into();
        self.issued = history.head.version.into();
        Ok(())
    }

    /// How many migrations a server would apply. Fails for a database that this release cannot use.
    pub async fn pending_migrations(&self) -> Result<usize> {
        let migrator = match self.dialect {
            Dialect::Sqlite => &sqlite::MIGRATOR,
            Dialect::Postgres => &postgres::MIGRATOR,
        };
        let mut connection = self.reader().await?;
        let applied = match connection.int(self.dialect.count_migration_tables(), vec![]).await? {
            0 => 0,
            _ => connection.int("SELECT max(version) FROM _sqlx_migrations", vec![]).await?,
        };
        if applied > 0 && !migrator.version_exists(applied) {
            return Err(explain(MigrateError::VersionMissing(applied)));
        }
        Ok(migrator.iter().filter(|migration| migration.version > applied).count())
    }
}
