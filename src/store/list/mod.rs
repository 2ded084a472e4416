//! The list of conversations: its filters, its order and its pages.

mod filter;
mod listed;
mod page;
mod projects;
mod query;
#[cfg(test)]
mod tests;

pub use filter::{ListFilter, ListPosition, UnreadFilter};
pub use listed::ListedRow;
pub use page::ListPage;
pub use projects::ProjectRange;
