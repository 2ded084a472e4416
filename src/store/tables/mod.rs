//! The columns, row type and SQL of each table.

pub mod jobs;
pub mod listings;
pub mod model_usage;
pub mod reach;
pub mod reports;
pub mod tail;
pub mod tasks;
pub mod totals;
