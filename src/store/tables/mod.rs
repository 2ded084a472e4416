//! The columns, row type and SQL of each table.

pub mod tail;
pub mod totals;
