//! A test of the fold is a list of events, and the state that they should produce.

mod attempts;
mod attention;
mod chores;
mod clock;
pub mod events;
mod lines;
mod ownership;
mod properties;
mod webhooks;
mod world;
