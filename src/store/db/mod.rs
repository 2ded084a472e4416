//! The drivers: connections, deadlines, values, and the one seam between SQLite and PostgreSQL. Nothing here knows
//! what a conversation is.

mod connection;
mod deadline;
mod dialect;
mod error;
mod head;
mod literal;
mod open;
mod page;
mod plan;
mod pool;
mod pools;
mod postgres;
#[cfg(test)]
mod postgres_tests;
mod row;
mod sql;
mod sqlite;
mod store;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod value;
mod wal;

pub use connection::Connection;
pub use deadline::READ_DEADLINE;
pub use dialect::Dialect;
pub use error::{Error, Result};
pub use head::{Head, History};
pub use open::describe;
pub use page::Page;
pub use plan::{Plan, Stage, Statement};
pub use pools::Access;
pub use row::{Column, Row};
pub use sql::Sql;
pub use store::Store;
pub(crate) use value::values;
pub use value::{Bind, Value, to_json};
