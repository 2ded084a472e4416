//! The list of conversations: its filters, its order and its pages.

mod filter;
mod page;
mod projects;
mod query;
#[cfg(test)]
mod tests;

pub use filter::{ListFilter, ListPosition, UnreadFilter};
pub use page::{ListPage, ListedRow};
pub use projects::ProjectRange;
