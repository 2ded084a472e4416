//! AG-UI in three stages. [`Splitter`] cuts a body into events, [`Assembler`] joins their deltas into whole steps, and
//! a [`Delivery`] turns one thread's steps into turnline's events. Only the last remembers anything between requests.

mod assemble;
mod delivery;
mod drafts;
#[cfg(test)]
mod fuzz;
mod open_turn;
mod read;
mod run;
mod split;
mod step;
mod thread;

pub use assemble::Assembler;
pub use delivery::Delivery;
pub use split::{SplitFault, Splitter};
