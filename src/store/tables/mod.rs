//! The columns, row type and SQL of each table.
