//! Ids. Each kind is a type of its own, so that a turn's id cannot be passed where a conversation's is wanted.

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub const ID_CHARS_MAX: usize = 256;
pub const ID_RULE: &str = "a string of 1 to 256 characters with no control character (not . or ..), or an integer";

pub type ConversationId = Id<kind::Conversation>;
pub type TurnId = Id<kind::Turn>;
pub type ProjectId = Id<kind::Project>;
pub type UserId = Id<kind::User>;
pub type TaskId = Id<kind::Task>;
pub type SummaryId = Id<kind::Summary>;
pub type JobId = Id<kind::Job>;
pub type MessageId = Id<kind::Message>;
pub type WaitId = Id<kind::Wait>;
pub type EventId = Id<kind::Event>;

/// Markers that tell the kinds of id apart. They have no values.
pub mod kind {
    macro_rules! markers {
        ($($name:ident),*) => {
            $(
                #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
                pub enum $name {}
            )*
        };
    }
    markers!(Conversation, Turn, Project, User, Task, Summary, Job, Message, Wait, Event);
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Id<Kind> {
    text: String,
    #[serde(skip)]
    kind: PhantomData<fn() -> Kind>,
}

pub fn is_id(text: &str) -> bool {
    let has_usual_length = (1..=ID_CHARS_MAX).contains(&text.chars().count());
    has_usual_length && !text.contains(char::is_control) && !matches!(text, "." | "..")
}

impl<Kind> Id<Kind> {
    /// For text from outside. `None` if it breaks [`ID_RULE`].
    pub fn checked(text: impl Into<String>) -> Option<Self> {
        let text = text.into();
        is_id(&text).then(|| Self::trusted(text))
    }

    /// For an id that the service made itself, or read from its own database.
    pub fn trusted(text: impl Into<String>) -> Self {
        Self { text: text.into(), kind: PhantomData }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

/// The empty id, which sorts before every real one.
impl<Kind> Default for Id<Kind> {
    fn default() -> Self {
        Self::trusted("")
    }
}

impl<Kind> Deref for Id<Kind> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl<Kind> Borrow<str> for Id<Kind> {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl<Kind> fmt::Display for Id<Kind> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

impl<Kind> fmt::Debug for Id<Kind> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

#[cfg(test)]
impl<Kind> From<&str> for Id<Kind> {
    fn from(text: &str) -> Self {
        Self::trusted(text)
    }
}
