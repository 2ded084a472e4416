//! Reads a PostgreSQL URL, checks the server, and migrates its database.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::Url;
use sqlx::migrate::Migrator;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Connection as _, PgConnection};

use super::deadline::answer_within;
use super::dialect::Dialect;
use super::pool::{Pool, Target};
use super::pools::{Access, Pools, SLOW_READERS, WRITER_STATEMENTS, explain};

pub static MIGRATOR: Migrator = sqlx::migrate!("migrations/postgres");

const READERS: u32 = 6;
/// Two for the writer, the rest for claims, usage and upkeep.
const WRITERS: u32 = 4;
/// How long the start waits for the server's first answers.
const START_WAIT_MAX: Duration = Duration::from_secs(12);

const ROOT_CERTIFICATE_PARAMETERS: [&str; 3] = ["sslrootcert", "ssl-root-cert", "ssl-ca"];
/// The rest of what the driver understands. It would log any other parameter with its value, which may be a password.
const OTHER_PARAMETERS: [&str; 15] = [
    "sslmode",
    "ssl-mode",
    "sslcert",
    "ssl-cert",
    "sslkey",
    "ssl-key",
    "statement-cache-capacity",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

pub async fn open(database: &str, access: Access) -> Result<Pools> {
    let options = connect_options(database)?;
    let mut first = answer_within(Some(START_WAIT_MAX), options.connect()).await?;
    if access == Access::Serve {
        check_encoding(&mut first).await?;
        // The migrator takes a lock, so replicas that start together migrate once.
        MIGRATOR.run_direct(None, &mut first, false).await.map_err(explain)?;
    }
    answer_within(Some(START_WAIT_MAX), first.close()).await?;
    let reading = |size| Pool::for_reading(Target::Postgres(options.clone().into()), size);
    let writing = options.clone().statement_cache_capacity(WRITER_STATEMENTS);
    let writers = Pool::for_writing(Target::Postgres(writing.into()), WRITERS);
    Ok(Pools {
        loaders: writers.clone(),
        writers,
        readers: reading(READERS),
        slow_readers: reading(SLOW_READERS),
        probes: reading(1),
        wal: None,
        _lock: None,
    })
}

fn connect_options(database: &str) -> Result<PgConnectOptions> {
    let given = Url::parse(database).context("its URL is not valid")?;
    let mut url = given.clone();
    url.set_query(None);
    let mut root_certificate = None;
    let mut ignored = 0;
    for (name, value) in given.query_pairs() {
        if ROOT_CERTIFICATE_PARAMETERS.contains(&&*name) {
            root_certificate = Some(value);
        } else if OTHER_PARAMETERS.contains(&&*name) || (name.starts_with("options[") && name.ends_with(']')) {
            url.query_pairs_mut().append_pair(&name, &value);
        } else {
            ignored += 1;
        }
    }
    if ignored > 0 {
        tracing::warn!(ignored, "the database URL has parameters that are not supported");
    }
    // The driver's own error would quote the value.
    let options = PgConnectOptions::from_url(&url)
        .map_err(|_| anyhow!("its URL has a value that is not valid; check sslmode, port and hostaddr"))?;
    // PgBouncer refuses a connection that names `extra_float_digits`, and no column here holds a float.
    let options = options.application_name("turnline").extra_float_digits(None).disable_statement_logging();

    // As in libpq, a root certificate turns verification on. The driver alone would accept any server.
    let mode = options.get_ssl_mode();
    Ok(match root_certificate.as_deref() {
        Some("system") => options.ssl_mode(PgSslMode::VerifyFull),
        Some(path) if matches!(mode, PgSslMode::Prefer | PgSslMode::Require) => {
            options.ssl_root_cert(path).ssl_mode(PgSslMode::VerifyCa)
        }
        Some(path) => options.ssl_root_cert(path),
        None if matches!(mode, PgSslMode::Require) && std::env::var_os("PGSSLROOTCERT").is_some() => {
            options.ssl_mode(PgSslMode::VerifyCa)
        }
        None => options,
    })
}

/// Any other encoding refuses some text. A database that is already in use keeps working as well as it did.
async fn check_encoding(connection: &mut PgConnection) -> Result<()> {
    let encoding = sqlx::query_scalar("SELECT current_setting('server_encoding')").fetch_one(&mut *connection);
    let encoding: String = answer_within(Some(START_WAIT_MAX), encoding).await?;
    if encoding == "UTF8" {
        return Ok(());
    }
    let migrated = sqlx::query_scalar(Dialect::Postgres.count_migration_tables()).fetch_one(connection);
    let migrated: i64 = answer_within(Some(START_WAIT_MAX), migrated).await?;
    ensure!(
        migrated > 0,
        "its encoding is {encoding}, and turnline needs UTF-8; create one with \
        CREATE DATABASE turnline ENCODING 'UTF8' TEMPLATE template0"
    );
    tracing::warn!(encoding, "the database is not UTF-8, so it may refuse some text; dump it into one that is");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::describe;

    fn mode(parameters: &str) -> PgSslMode {
        connect_options(&format!("postgres://db/turnline?{parameters}")).unwrap().get_ssl_mode()
    }

    #[test]
    fn a_root_certificate_turns_verification_on() {
        assert!(matches!(mode("sslmode=require&sslrootcert=ca.pem"), PgSslMode::VerifyCa));
        assert!(matches!(mode("sslmode=verify-full&sslrootcert=ca.pem"), PgSslMode::VerifyFull));
        assert!(matches!(mode("sslrootcert=system"), PgSslMode::VerifyFull));
        assert!(matches!(mode("sslmode=disable&sslrootcert=ca.pem"), PgSslMode::Disable));
    }

    #[test]
    fn no_message_repeats_a_password_or_a_parameter() {
        let url = "postgres://me:hunter2@db:6432/turnline?password=hunter2&sslpassword=hunter2&sslmode=hunter2";
        assert_eq!(describe(url), "postgres://db:6432/turnline");
        assert!(!format!("{:?}", connect_options(url).unwrap_err()).contains("hunter2"));
    }
}
