//! Wiring, start-up and shutdown.

mod connection;
mod process;
mod server;
pub mod telemetry;
#[cfg(test)]
mod tests;
mod wiring;

pub use process::stop_signal;
pub use server::{App, address};
