//! What handlers are given, and the one path by which callers' changes reach the writer.

mod erasure;
pub mod ingest;
mod problems;
pub mod sessions;
pub mod stats;

pub use crate::jobs::Services;
