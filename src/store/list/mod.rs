//! The list of conversations: its filters, its order and its pages.

mod filter;
mod page;
mod query;

pub use filter::{ListFilter, ListPosition, UnreadFilter};
pub use page::{ListPage, ListedRow};
