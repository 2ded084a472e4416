//! What runs on the agent's machine.
//!
//! A hook runs the [`recorder`], which adds to the [`Spool`] and exits. The [`sender`] is a process of its own, which
//! watches the live sessions and delivers the spool.

pub mod client;
mod courier;
pub mod folders;
#[cfg(test)]
mod fuzz;
mod notes;
pub mod process;
pub mod project;
mod queue;
mod record;
pub mod recorder;
pub mod sender;
mod spool;
#[cfg(test)]
mod testing;
mod watch;

pub use spool::{Address, Parcel, Spool};
#[cfg(test)]
pub use watch::replay::replay;
