//! The writer's side of the store: it loads what the fold needs, and stores the effects of a batch in one transaction.

mod cache;
mod draft;
mod load;
mod open;
mod save;

pub use cache::Cache;
pub use draft::{Draft, Transaction};
pub use load::Lacking;
pub use open::OpenConversation;
