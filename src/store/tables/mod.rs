//! The columns, row type and SQL of each table.

pub mod ages;
pub mod changes;
pub mod conversations;
pub mod jobs;
pub mod listings;
pub mod message_reads;
pub mod messages;
pub mod model_usage;
pub mod owned;
pub mod reach;
pub mod reads;
pub mod records;
pub mod reports;
pub mod search;
pub mod slices;
pub mod summaries;
pub mod tail;
pub mod tasks;
pub mod timers;
pub mod totals;
pub mod turn_reads;
pub mod turns;
