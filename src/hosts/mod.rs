//! Adapters for agent hosts.

pub mod ag_ui;
mod outlet;
