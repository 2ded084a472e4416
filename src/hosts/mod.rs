//! Adapters for agent hosts.
