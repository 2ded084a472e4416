//! The only path that changes a conversation: a bounded queue, one commit for whatever is waiting, and replies and
//! wake-ups after that commit. Batches grow with load, so no timer is needed.

mod after_commit;
mod batch;
mod conversation_queue;
mod handle;
mod large_requests;
mod pending_commit;
mod pipeline;
mod queue;
mod request;
mod slice;
mod slice_applier;
mod slicing;
mod startup;
#[cfg(test)]
mod tests;

pub use handle::Writer;
pub use request::{Caller, Operation, Receipt, WriteError};
pub use startup::{recover, upgrade};
