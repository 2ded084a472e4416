//! Both databases behave alike behind a connection, also when things go wrong.

use std::time::Duration;

use super::testing::{Database, on_both_databases};
use super::wal::WAL_BYTES_MAX;
use super::{Error, Sql, values};

on_both_databases!(
    any_text_survives_a_commit_in_one_message,
    a_failed_last_statement_stores_nothing,
    a_rolled_back_write_is_gone,
    many_rows_are_written_in_few_statements,
    an_endless_read_is_stopped_while_others_go_on,
);

const NOTES: &str = "CREATE TABLE notes (id BIGINT PRIMARY KEY, text TEXT)";
const INSERT: &str = "INSERT INTO notes (id, text) {rows}";

async fn any_text_survives_a_commit_in_one_message(database: Database) {
    database.execute(NOTES).await;
    let texts = [Some("it's"), Some("\\"), Some("\\'; DROP TABLE notes; --"), Some("? $1 $$ 導出\n"), Some(""), None];
    let rows = (i64::MIN..).zip(texts).map(|(id, text)| values![id, text]).collect();
    let mut statements = Sql::for_rows(INSERT, rows);
    statements.push(Sql::new("SELECT text FROM notes ORDER BY id", vec![]));

    let mut connection = database.store.begin().await.unwrap();
    let stored = connection.commit_with(statements).await.unwrap();
    let stored: Vec<_> = stored.iter().map(|row| row.maybe_text("text").unwrap()).collect();
    assert_eq!(stored, texts);
    assert_eq!(database.count("notes").await, 6);
}

async fn a_failed_last_statement_stores_nothing(database: Database) {
    database.execute(NOTES).await;
    let insert = Sql::new("INSERT INTO notes (id) VALUES (?)", values![1]);
    let mut connection = database.store.writer().await.unwrap();
    connection.begin_with(insert.clone()).await.unwrap();
    assert!(connection.commit_with(vec![insert.clone()]).await.is_err());
    connection.rollback().await;
    assert_eq!(database.count("notes").await, 0);
    assert_eq!(database.store.writer().await.unwrap().run(insert).await.unwrap(), 1);
}

async fn a_rolled_back_write_is_gone(database: Database) {
    database.execute(NOTES).await;
    let mut connection = database.store.begin().await.unwrap();
    connection.for_rows(INSERT, vec![values![1, "a"]]).await.unwrap();
    connection.rollback().await;
    assert_eq!(database.store.writer().await.unwrap().int("SELECT count(*) FROM notes", vec![]).await.unwrap(), 0);
}

async fn many_rows_are_written_in_few_statements(database: Database) {
    database.execute(NOTES).await;
    let rows: Vec<_> = (0..300).map(|id| values![id, "a"]).collect();
    assert_eq!(Sql::for_rows(INSERT, rows.clone()).len(), 4);
    database.store.writer().await.unwrap().for_rows(INSERT, rows).await.unwrap();
    assert_eq!(database.count("notes").await, 300);
}

async fn an_endless_read_is_stopped_while_others_go_on(database: Database) {
    let store = &database.store;
    let endless = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 0 FROM numbers) \
        SELECT count(*) FROM numbers";
    let mut first = store.slow_reader().await.unwrap();
    let _second = store.slow_reader().await.unwrap();
    let (stopped, probed, head) = tokio::join!(first.int(endless, vec![]), store.probe(), store.history());
    assert!(matches!(stopped, Err(Error::Unavailable(_))), "{stopped:?}");
    assert!(probed.is_ok() && head.is_ok());
}

#[tokio::test]
#[ignore = "needs TEST_POSTGRES_URL"]
async fn postgres_begins_an_epoch_when_commits_may_have_been_lost() {
    let database = Database::postgres().await;
    let before = database.store.head().await.unwrap();
    assert_eq!(database.store.head().await.unwrap(), before);
    assert_eq!(database.count("pg_class WHERE relname = 'era' AND relpersistence = 'u'").await, 1);
    // A crash or a promotion does this to every unlogged table.
    database.execute("TRUNCATE era").await;
    let after = database.store.head().await.unwrap();
    assert_ne!(after.epoch, before.epoch);
    assert_eq!(database.store.head().await.unwrap(), after);
}

#[tokio::test]
async fn the_log_grows_while_a_read_needs_it_and_is_reused_afterwards() {
    let database = Database::sqlite().await;
    let store = &database.store;
    let log_bytes = || std::fs::metadata(format!("{}-wal", database.scratch.url)).unwrap().len();
    database.execute(NOTES).await;
    let mut reader = store.reader().await.unwrap();
    reader.begin_snapshot().await.unwrap();
    let count = "SELECT count(*) FROM notes";
    assert_eq!(reader.int(count, vec![]).await.unwrap(), 0);

    let mut id = 0;
    let mut write = async |text_bytes: u64| {
        id += 1;
        let row = values![id, "x".repeat(text_bytes as usize)];
        store.writer().await.unwrap().for_rows(INSERT, vec![row]).await.unwrap();
    };
    write(WAL_BYTES_MAX).await;
    write(1).await;
    assert!(!store.truncate_log().await.unwrap());
    assert!(log_bytes() > WAL_BYTES_MAX);
    assert_eq!(reader.int(count, vec![]).await.unwrap(), 0);

    reader.rollback().await;
    for _ in 0..600 {
        if log_bytes() > WAL_BYTES_MAX {
            write(1).await;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
    assert_eq!(log_bytes(), WAL_BYTES_MAX);
    assert_eq!(database.count("notes").await, id);
}

#[tokio::test]
#[ignore = "needs TEST_POSTGRES_URL"]
async fn postgres_finds_a_turn_by_its_key_though_its_statistics_know_only_short_conversations() {
    let database = Database::postgres().await;
    let fill = "INSERT INTO turns (conversation_id, turn_id, standing, order_ms, order_receipt, turn_json) \
        SELECT number, number, 2, 0, 0, '{}' FROM generate_series(1, 5000) AS number";
    database.execute(fill).await;
    database.execute("ANALYZE turns").await;
    let explain = "EXPLAIN SELECT turn_json FROM turns WHERE conversation_id = 'long' AND turn_id = 't1'";
    let plan = database.store.reader().await.unwrap().fetch(explain, vec![]).await.unwrap();
    let step = plan[0].text("QUERY PLAN").unwrap();
    assert!(step.contains("turns_pkey"), "{step}");
}
