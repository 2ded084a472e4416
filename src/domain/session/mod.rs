//! Session summaries.
