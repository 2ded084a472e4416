//! The differences between the two databases, each under the name of what it is for.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    /// The dialect that the `database` setting asks for.
    pub fn of(database: &str) -> Self {
        if database.starts_with("postgres://") || database.starts_with("postgresql://") {
            Self::Postgres
        } else {
            Self::Sqlite
        }
    }

    /// Whether other processes write too, so that nothing read from the database may be cached or left unlocked.
    pub fn has_replicas(self) -> bool {
        self == Self::Postgres
    }

    /// Whether a statement that follows another waits for a trip over the network.
    pub fn is_remote(self) -> bool {
        self == Self::Postgres
    }

    /// Ends a `SELECT` whose rows no other transaction may change until this one ends.
    pub fn lock_rows(self) -> &'static str {
        self.pick("", " FOR UPDATE")
    }

    /// Ends a `SELECT` that locks its rows, and passes over those that another transaction holds.
    pub fn lock_free_rows(self) -> &'static str {
        self.pick("", " FOR UPDATE SKIP LOCKED")
    }

    /// The function that gives the position of its second text in its first, or 0.
    pub fn position(self) -> &'static str {
        self.pick("instr", "strpos")
    }

    /// Whether a subquery in `FROM` can refer to the tables before it.
    pub fn has_lateral_joins(self) -> bool {
        self == Self::Postgres
    }

    /// Follows a column, and says that it is one of the texts of a JSON array, which is its one parameter.
    ///
    /// With `IN`, PostgreSQL may decide while a table is small to read all of it, and keep that plan.
    pub fn is_among_texts(self) -> &'static str {
        self.pick("IN (SELECT value FROM json_each(?))", "= ANY (ARRAY(SELECT json_array_elements_text(?::json)))")
    }

    /// Follows a table's name. SQLite has no statistics here, and so cannot tell that a partial index is tiny.
    pub fn insist_on_index(self, name: &str) -> String {
        match self {
            Self::Sqlite => format!(" INDEXED BY {name}"),
            Self::Postgres => String::new(),
        }
    }

    /// A table with the texts of a JSON array in its column `value`. The array is its one parameter.
    pub fn json_items(self) -> &'static str {
        self.pick("json_each(?)", "json_array_elements_text(?::json)")
    }

    /// Replicas read what they locked, so each statement must see the latest commit.
    pub fn begin_writing(self) -> &'static str {
        self.pick("BEGIN IMMEDIATE", "BEGIN ISOLATION LEVEL READ COMMITTED")
    }

    pub(super) fn begin_snapshot(self) -> &'static str {
        self.pick("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    }

    /// Selects from `meta` what tells this database from its copies, or null while PostgreSQL has no era. A restored
    /// dump keeps both stored parts, but its tables get new object ids.
    pub(super) fn epoch(self) -> &'static str {
        self.pick("epoch", "epoch || to_hex('meta'::regclass::oid::bigint) || (SELECT token FROM era)")
    }

    /// A read that fails unless the database can serve. A standby cannot read `era`, and could take no writes.
    pub(super) fn probe(self) -> &'static str {
        self.pick("SELECT count(*) FROM meta", "SELECT count(*) FROM meta LEFT JOIN era ON TRUE")
    }

    /// Gives 1 if the database was ever migrated, and 0 if not.
    pub(super) fn count_migration_tables(self) -> &'static str {
        self.pick(
            "SELECT count(*) FROM sqlite_schema WHERE name = '_sqlx_migrations'",
            "SELECT count(to_regclass('_sqlx_migrations'))",
        )
    }

    /// Rewrites each `?` of a statement as this database wants it.
    pub(super) fn with_placeholders(self, text: String) -> String {
        match self {
            // SQLite plans around a bare variable's value, and so would compile the statement again for every run.
            Self::Sqlite if text.contains(" ?") => text.replace(" ?", " +?"),
            Self::Sqlite => text,
            Self::Postgres => {
                let mut parts = text.split('?');
                let mut numbered = parts.next().unwrap_or_default().to_owned();
                for (number, part) in (1..).zip(parts) {
                    write!(numbered, "${number}{part}").expect("a string takes any text");
                }
                numbered
            }
        }
    }

    fn pick(self, sqlite: &'static str, postgres: &'static str) -> &'static str {
        match self {
            Self::Sqlite => sqlite,
            Self::Postgres => postgres,
        }
    }
}
