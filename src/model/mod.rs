//! Calls a chat model over either wire format, and copes with what real endpoints do.

mod client;
mod fault;
#[cfg(test)]
mod fuzz;
mod quirks;
mod reply;
mod request;
#[cfg(test)]
mod tests;

pub use client::{Client, Spent};
pub use fault::{Fault, FaultKind, retry_after, root_cause};
pub use request::Prompt;
