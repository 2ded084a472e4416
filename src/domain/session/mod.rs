//! Sessions: the summary that one leaves behind, what it is made from, and the context that the next one is given.

mod choice;
pub mod context;
pub mod excerpt;
pub mod files;
pub mod material;
pub mod model_reply;
pub mod notes;
pub mod stretches;
pub mod summary;
#[cfg(test)]
mod tests;
