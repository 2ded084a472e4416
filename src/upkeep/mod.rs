//! Deadlines and retention.
