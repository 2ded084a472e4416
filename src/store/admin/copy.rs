//! Moves a SQLite database into an empty PostgreSQL one, in one transaction, and checks the result before it commits.

use anyhow::{Result, ensure};

use super::Store;
use super::sql::{Connection, Value, values};

/// Rows read before they are written. Bounds memory, since a message can be 32 MiB.
const STEP_ROWS: usize = 512;
const MESSAGE_STEP_ROWS: usize = 8;

struct Table {
    name: String,
    /// Each with whether it is a number.
    columns: Vec<(String, bool)>,
    key: Vec<String>,
}

/// Calls `progress` with the rows copied and the rows in all. Returns each table's row count.
pub async fn copy(from: &Store, to: &Store, progress: impl Fn(u64, u64)) -> Result<Vec<(String, i64)>> {
    let mut source = from.reader().await?;
    source.begin_snapshot().await?;
    let mut target = to.begin().await?;
    // Keeps a server that is already running on the target from writing in between.
    target.execute("LOCK TABLE meta, conversations IN EXCLUSIVE MODE", vec![]).await?;
    target.execute("SET LOCAL idle_in_transaction_session_timeout = 0", vec![]).await?;
    let tables = tables(&mut source).await?;
    let mut counts = Vec::new();
    for Table { name, .. } in &tables {
        let count = format!("SELECT count(*) FROM {name}");
        ensure!(target.int(&count, vec![]).await? == 0, "the target is not empty: its table {name} has rows");
        counts.push((name.clone(), source.int(&count, vec![]).await?));
    }

    let (mut done, all) = (0, counts.iter().map(|(_, count)| *count as u64).sum());
    for table in &tables {
        let mut after = None;
        while let Some(rows) = Some(step(&mut source, table, after.take()).await?).filter(|rows| !rows.is_empty()) {
            after = rows.last().cloned();
            done += rows.len() as u64;
            target.for_rows(&format!("INSERT INTO {} ({}) {{rows}}", table.name, table.column_list()), rows).await?;
            progress(done, all);
        }
        let (sent, arrived) = (checksum(&mut source, table).await?, checksum(&mut target, table).await?);
        ensure!(sent == arrived, "the copy of {} differs from the original: {arrived:?} for {sent:?}", table.name);
    }
    // Versions go on rising, but the epoch is the target's own, so stream clients list again.
    let (pruned_version, version) = from.resumable().await?;
    target.execute("UPDATE meta SET version = ?, pruned_version = ?", values![version, pruned_version]).await?;
    source.commit().await?;
    target.commit().await?;
    target.execute("ANALYZE", vec![]).await?;
    Ok(counts)
}

impl Table {
    fn column_list(&self) -> String {
        self.columns.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// Read from the schema, so that a table added by a later migration cannot be forgotten.
async fn tables(source: &mut Connection) -> Result<Vec<Table>> {
    let select = "SELECT t.name, c.name, c.type <> 'TEXT', c.pk FROM pragma_table_list AS t, pragma_table_info(t.name) AS c \
        WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT IN ('meta', '_sqlx_migrations') \
        AND t.name NOT LIKE 'sqlite%' ORDER BY t.name, c.pk";
    let mut tables: Vec<Table> = Vec::new();
    for row in source.fetch(select, vec![]).await? {
        let (name, column) = (row.text(0)?, row.text(1)?);
        if tables.last().is_none_or(|table| table.name != name) {
            tables.push(Table { name: name.into(), columns: Vec::new(), key: Vec::new() });
        }
        let Some(table) = tables.last_mut() else { continue };
        // This id only ties a row to SQLite's own index.
        if (name, column) == ("search", "id") {
            table.key = vec!["conversation_id".into(), "subject".into()];
            continue;
        }
        table.columns.push((column.into(), row.int(2)? != 0));
        table.key.extend((row.int(3)? > 0).then(|| column.to_owned()));
    }
    Ok(tables)
}

async fn step(source: &mut Connection, table: &Table, after: Option<Vec<Value>>) -> Result<Vec<Vec<Value>>> {
    let key = table.key.join(", ");
    let mut sql = super::sql::Sql::new(format!("SELECT {} FROM {}", table.column_list(), table.name), vec![]);
    if let Some(row) = after {
        let index = |name: &String| table.columns.iter().position(|(column, _)| column == name);
        sql.push(&format!(" WHERE ({key}) > "), vec![]);
        sql.push_list(table.key.iter().filter_map(index).map(|index| row[index].clone()).collect());
    }
    let limit = if table.name == "messages" { MESSAGE_STEP_ROWS } else { STEP_ROWS };
    sql.push(&format!(" ORDER BY {key} LIMIT {limit}"), vec![]);
    let columns = || table.columns.iter().enumerate();
    Ok(source.read(sql, |row| columns().map(|(index, (_, is_int))| row.value(index, *is_int)).collect()).await?)
}

/// The row count, and for each column the sum of its numbers (modulo a prime, to stay in range) or of its lengths.
async fn checksum(connection: &mut Connection, table: &Table) -> Result<Vec<i64>> {
    let sums = table.columns.iter().map(|(name, is_int)| {
        let term = if *is_int { format!("{name} % 2147483647") } else { format!("length({name})") };
        format!(", CAST(COALESCE(sum({term}), 0) AS BIGINT)")
    });
    let rows =
        connection.fetch(format!("SELECT count(*){} FROM {}", sums.collect::<String>(), table.name), vec![]).await?;
    Ok(rows.iter().flat_map(|row| (0..=table.columns.len()).map(|index| row.int(index))).collect::<Result<_, _>>()?)
}
