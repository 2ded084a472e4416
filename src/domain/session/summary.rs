//! A session summary and its life cycle.
