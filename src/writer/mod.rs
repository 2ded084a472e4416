//! The only path that changes a conversation: a bounded queue, one commit for whatever is waiting, and replies and
//! wake-ups after that commit. Batches grow with load, so no timer is needed.

mod handle;
mod request;

pub use handle::Writer;
pub use request::{Caller, Operation, Receipt, WriteError};
