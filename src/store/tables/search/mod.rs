//! The table `search`: the terms of every text that search covers, and the database's own index of them.

mod backlog;
mod find;
mod index;
mod matches;
mod write;

pub use find::{Searchable, TextOwner, find};
pub use write::{plan_removal, plan_row, plan_text};
