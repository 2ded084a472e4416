//! Sessions: the summary that one leaves behind, what it is made from, and the context that the next one is given.

pub mod notes;
pub mod summary;
