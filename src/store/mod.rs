//! All SQL. Each query is written once; the few real differences between SQLite and PostgreSQL are asked for by name.

mod admin;
mod commit;
mod db;
mod list;
pub mod tables;

#[cfg(test)]
pub use db::testing;
pub use db::{Access, Dialect, Error, Head, History, Page, Result, Store, describe};
pub use list::{ListFilter, ListPage, ListPosition, ListedRow, UnreadFilter};
pub use tables::tasks::{TaskFilter, TaskRecord};
