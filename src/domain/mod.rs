//! The rules, as pure functions. Nothing here reads a clock, a socket or a database: time is an argument.

pub mod schedule;
pub mod search;
pub mod session;
pub mod words;
