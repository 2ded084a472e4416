//! What runs on the agent's machine.

pub mod client;
