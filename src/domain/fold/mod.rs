//! The fold: every change to a conversation, as a function of its stored state, an input and the time.
//!
//! A [`Workspace`] holds only the parts of one conversation that its inputs touch. A step that lacks a part stops with
//! the [`Need`]s for it. The caller supplies those and repeats the step, which is always safe. After the last input,
//! the workspace turns into [`Effects`], which say all that must be stored.

mod apply;
mod counting;
mod deadlines;
mod draft;
mod edits;
mod effects;
mod finish;
mod input;
mod jobs;
mod lines;
mod messages;
mod needs;
mod notices;
mod removal;
mod revisit;
mod sessions;
mod settle;
mod tasks;
#[cfg(test)]
pub mod tests;
mod turn_events;
mod workspace;

pub use effects::{Effects, Heard, LossCause, SavedMessage, TurnChange};
pub use input::{Input, Ping, ScheduleChange, Signal, Translate, Translation};
pub use needs::{BodySize, Found, MessageHead, Need, PageSize, Stop, TextKind};
pub use workspace::{Context, Workspace};
