//! The list of conversations: its filters, its order and its pages.

mod filter;
mod page;
mod projects;
mod query;

pub use filter::{ListFilter, ListPosition, UnreadFilter};
pub use projects::ProjectRange;
pub use page::{ListPage, ListedRow};
