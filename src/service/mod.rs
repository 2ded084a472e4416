//! What handlers are given.

pub mod stats;
