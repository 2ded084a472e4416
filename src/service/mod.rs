//! What handlers are given.
