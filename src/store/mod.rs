//! All SQL. Each query is written once; the few real differences between SQLite and PostgreSQL are asked for by name.

mod admin;
mod commit;
mod db;
mod list;
pub mod tables;

pub use admin::CopiedTable;
pub use commit::{Cache, Draft, Lacking, OpenConversation, Transaction};
#[cfg(test)]
pub use db::testing;
pub use db::{Access, Dialect, Error, Head, History, Result, Store, describe};
pub use list::{ListFilter, ListPage, ListPosition, ListedRow, ProjectRange, UnreadFilter};
pub use tables::changes::{Change, ChangeFilter, Versioned};
pub use tables::message_reads::{MessagePosition, MessageSpan, StoredMessage};
pub use tables::owned::Holder;
pub use tables::reads::AccountTotals;
pub use tables::reports::{Detail, Period, ReportFilter};
pub use tables::slices::SliceKey;
pub use tables::summaries::{SummaryFilter, SummaryPlace};
pub use tables::tasks::TaskFilter;
pub use tables::turn_reads::{ListedTurn, TurnRecord};
