//! The books in which a change is summed. Each holds one range of the table's key, and only the detail that it needs.

use crate::base::digest::digest;
use crate::store::db::{Bind, Result, Row, Value, values};

/// The longer of the two spans, which is a UTC day. The other is one quarter.
pub const DAY_QUARTERS: i64 = 96;

/// What reports are filtered and grouped by. An empty text stands for none, or for a detail that a book leaves out.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub project_id: String,
    pub user_id: String,
    pub task_id: String,
    pub origin: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Book<'a> {
    /// Everything, by origin alone.
    Origins,
    /// Everything, by project alone.
    Projects,
    /// One project, by origin alone.
    ProjectOrigins(&'a str),
    /// This and the rest keep every detail.
    Everything,
    Project(&'a str),
    User(&'a str),
    Task(&'a str),
}

impl Subject {
    pub const COLUMNS: &str = "project_id, user_id, task_id, origin";

    pub fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            project_id: row.get("project_id")?,
            user_id: row.get("user_id")?,
            task_id: row.get("task_id")?,
            origin: row.get("origin")?,
        })
    }

    pub fn values(&self) -> Vec<Value> {
        values![&self.project_id, &self.user_id, &self.task_id, &self.origin]
    }

    /// Stands for it in the table's key, where four ids would not fit on PostgreSQL.
    pub fn digest(&self) -> i64 {
        digest(&[&self.project_id, &self.user_id, &self.task_id, &self.origin]).cast_signed()
    }

    pub fn books(&self) -> Vec<Book<'_>> {
        let mut books = vec![Book::Origins, Book::Projects, Book::Everything];
        if !self.project_id.is_empty() {
            books.extend([Book::ProjectOrigins(&self.project_id), Book::Project(&self.project_id)]);
        }
        if !self.user_id.is_empty() {
            books.push(Book::User(&self.user_id));
        }
        if !self.task_id.is_empty() {
            books.push(Book::Task(&self.task_id));
        }
        books
    }

    /// As much of it as a book keeps.
    pub fn kept_in(&self, book: Book) -> Self {
        let blank = Self::default();
        match book {
            Book::Origins => Self { origin: self.origin.clone(), ..blank },
            Book::Projects => Self { project_id: self.project_id.clone(), ..blank },
            Book::ProjectOrigins(_) => {
                Self { project_id: self.project_id.clone(), origin: self.origin.clone(), ..blank }
            }
            Book::Everything | Book::Project(_) | Book::User(_) | Book::Task(_) => self.clone(),
        }
    }
}

impl Book<'_> {
    /// The value of the column `book`.
    pub fn number(self) -> i64 {
        let name = match self {
            Self::Origins => ["origins", ""],
            Self::Projects => ["projects", ""],
            Self::ProjectOrigins(project_id) => ["project origins", project_id],
            Self::Everything => ["everything", ""],
            Self::Project(project_id) => ["project", project_id],
            Self::User(user_id) => ["user", user_id],
            Self::Task(task_id) => ["task", task_id],
        };
        digest(&name).cast_signed()
    }
}

impl Bind for Book<'_> {
    const NULL: Value = Value::Int(None);

    fn into_value(self) -> Value {
        Value::Int(Some(self.number()))
    }
}
