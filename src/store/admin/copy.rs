//! Moves a SQLite database into an empty PostgreSQL one, in one transaction, and checks the result before it commits.

use anyhow::{Result, ensure};

use crate::store::db::{self, Connection, Row, Sql, Store, Value, values};

/// Rows read before they are written. This bounds memory.
const STEP_ROWS: usize = 512;
/// A message can be 32 MiB, and so can a slice that holds one.
const MESSAGE_STEP_ROWS: usize = 8;
/// The target has its own of these, or needs none.
const TABLES_LEFT_OUT: [&str; 3] = ["meta", "_sqlx_migrations", "search_upkeep"];
/// The column `id` of these tables means nothing outside one database.
const TABLES_WITH_LOCAL_IDS: [&str; 2] = ["search", "report_changes"];

pub struct CopiedTable {
    pub name: String,
    pub row_count: i64,
}

#[derive(Clone, Copy)]
pub struct CopyProgress {
    pub rows_done: u64,
    pub rows_in_all: u64,
}

struct Table {
    name: String,
    columns: Vec<Column>,
    /// The primary key, by which the source is read in steps.
    key: Vec<Column>,
}

#[derive(Clone)]
struct Column {
    name: String,
    is_number: bool,
}

impl Store {
    /// Both databases must be in this release's format.
    pub async fn copy_to(&self, to: &Self, progress: impl Fn(CopyProgress)) -> Result<Vec<CopiedTable>> {
        let mut source = self.slow_reader().await?;
        source.lift_deadline().await?;
        source.begin_snapshot().await?;
        let mut target = to.writer().await?;
        target.lift_deadline().await?;
        target.begin().await?;
        // Keeps a server that is already running on the target from writing in between.
        target.execute("LOCK TABLE meta, conversations IN EXCLUSIVE MODE", vec![]).await?;

        let tables = tables(&mut source).await?;
        let mut copied = Vec::new();
        for Table { name, .. } in &tables {
            let count = format!("SELECT count(*) FROM {name}");
            ensure!(target.int(&count, vec![]).await? == 0, "the target is not empty: its table {name} has rows");
            copied.push(CopiedTable { name: name.clone(), row_count: source.int(&count, vec![]).await? });
        }
        let rows_in_all = copied.iter().map(|table| table.row_count.cast_unsigned()).sum();
        let mut rows_done = 0;
        for table in &tables {
            let count_rows = |count| {
                rows_done += count;
                progress(CopyProgress { rows_done, rows_in_all });
            };
            table.copy(&mut source, &mut target, count_rows).await?;
            let (sent, arrived) = (table.checksum(&mut source).await?, table.checksum(&mut target).await?);
            ensure!(sent == arrived, "the copy of {} differs from the original: {arrived:?} for {sent:?}", table.name);
        }

        // Versions go on rising, but the epoch is the target's own, so stream clients list again.
        let version = source.int("SELECT version FROM meta", vec![]).await?;
        let pruned_version = source.int("SELECT pruned_version FROM meta", vec![]).await?;
        target.execute("UPDATE meta SET version = ?, pruned_version = ?", values![version, pruned_version]).await?;
        source.rollback().await;
        target.commit().await?;
        target.execute("ANALYZE", vec![]).await?;
        Ok(copied)
    }
}

/// They are read from the schema, so that a table which a later migration adds cannot be forgotten.
async fn tables(source: &mut Connection) -> Result<Vec<Table>> {
    let names = "SELECT name FROM pragma_table_list \
        WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name";
    let mut tables = Vec::new();
    for name in source.read(Sql::new(names, vec![]), |row| row.get::<String>("name")).await? {
        if TABLES_LEFT_OUT.contains(&name.as_str()) {
            continue;
        }
        let mut table = Table { name, columns: Vec::new(), key: Vec::new() };
        let columns = "SELECT name, type <> 'TEXT' AS is_number, pk FROM pragma_table_info(?) ORDER BY pk, cid";
        for row in source.fetch(columns, values![&table.name]).await? {
            let column = Column { name: row.get("name")?, is_number: row.get("is_number")? };
            if row.get("pk")? {
                table.key.push(column.clone());
            }
            if column.name != "id" || !TABLES_WITH_LOCAL_IDS.contains(&table.name.as_str()) {
                table.columns.push(column);
            }
        }
        tables.push(table);
    }
    Ok(tables)
}

impl Table {
    async fn copy(&self, source: &mut Connection, target: &mut Connection, mut count: impl FnMut(u64)) -> Result<()> {
        let (name, key) = (&self.name, names(&self.key));
        let limit = if name == "messages" || name == "slices" { MESSAGE_STEP_ROWS } else { STEP_ROWS };
        let insert = format!("INSERT INTO {name} ({}) {{rows}}", names(&self.columns));
        let mut after = None;
        loop {
            let mut select = Sql::new(format!("SELECT * FROM {name}"), vec![]);
            if let Some(after) = after {
                select.push(&format!(" WHERE ({key}) > "), vec![]).push_list(after);
            }
            select.push(&format!(" ORDER BY {key} LIMIT {limit}"), vec![]);
            let rows = source.fetch(select.text, select.values).await?;
            let Some(last) = rows.last() else { return Ok(()) };
            after = Some(read(last, &self.key)?);
            let values = rows.iter().map(|row| read(row, &self.columns)).collect::<db::Result<_>>()?;
            target.for_rows(&insert, values).await?;
            count(rows.len() as u64);
        }
    }

    /// The row count, and for each column the sum of its lengths or of its numbers. A prime keeps those in range.
    async fn checksum(&self, connection: &mut Connection) -> Result<Vec<i64>> {
        let mut terms = vec!["1".to_owned()];
        for Column { name, is_number } in &self.columns {
            terms.push(if *is_number { format!("{name} % 2147483647") } else { format!("length({name})") });
        }
        let mut sums = Vec::new();
        for (index, term) in terms.iter().enumerate() {
            sums.push(format!("CAST(COALESCE(sum({term}), 0) AS BIGINT) AS sum_{index}"));
        }
        let select = Sql::new(format!("SELECT {} FROM {}", sums.join(", "), self.name), vec![]);
        let read = |row: &Row| (0..terms.len()).map(|index| row.get(&format!("sum_{index}"))).collect();
        Ok(connection.read_one(select, read).await?.unwrap_or_default())
    }
}

fn names(columns: &[Column]) -> String {
    columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ")
}

fn read(row: &Row, columns: &[Column]) -> db::Result<Vec<Value>> {
    let mut values = Vec::with_capacity(columns.len());
    for Column { name, is_number } in columns {
        values.push(if *is_number { Value::Int(row.get(name)?) } else { Value::Text(row.get(name)?) });
    }
    Ok(values)
}
