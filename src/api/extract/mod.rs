//! What a handler can ask for in its signature. Its first argument is always a [`Permit`].

mod body;
mod envelope;
mod path;
mod permit;
mod query;

pub use body::{Arriving, JsonBody, Upload, too_large};
pub use envelope::Envelope;
pub use path::{ConversationPath, Path, TurnPath, no_conversation};
pub use permit::{Permission, Permit, need};
pub use query::Query;
