//! The rules, as pure functions. Nothing here reads a clock, a socket or a database: time is an argument.

pub mod clock;
pub mod context;
pub mod conversation;
pub mod event;
pub mod files;
pub mod fold;
pub mod headline;
pub mod input;
pub mod job;
pub mod listed;
pub mod locale;
pub mod outcome;
pub mod search;
pub mod session;
pub mod tail;
pub mod tally;
pub mod text;
pub mod turn;

pub use crate::base::digest::digest;
#[cfg(test)]
pub use crate::base::seeded;

/// Lets stored documents leave out whatever is at its default.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a struct that is stored as JSON. Fields at their default are left out, and missing ones read as their
/// default, so a later release can add a field without a migration.
macro_rules! document {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $visibility:vis $field:ident: $type:ty),* $(,)? }) => {
        $(#[$outer])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $(
                $(#[$inner])*
                #[serde(default, skip_serializing_if = "crate::domain::is_default")]
                $visibility $field: $type,
            )*
        }
    };
}
pub(crate) use document;
