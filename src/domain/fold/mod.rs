//! The fold: every change to a conversation, as a function of its stored state, an input and the time.

mod input;

pub use input::{Input, Ping, ScheduleChange, Signal, Translate, Translation};
