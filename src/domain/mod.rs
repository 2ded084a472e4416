//! The rules, as pure functions. Nothing here reads a clock, a socket or a database: time is an argument.

pub mod attention;
pub mod conversation;
pub mod document;
pub mod event;
pub mod fold;
pub mod job;
pub mod notice;
pub mod origin;
pub mod owner;
pub mod policy;
pub mod schedule;
pub mod search;
pub mod session;
pub mod state;
pub mod totals;
pub mod turn;
pub mod verdict;
pub mod words;
