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
pub mod secrets;
pub mod session;
pub mod tail;
pub mod tally;
pub mod text;
pub mod turn;

use sha2::{Digest, Sha256};

/// A stable 64-bit fingerprint. Stored documents hold these, so the function can never change.
pub fn digest(parts: &[&str]) -> u64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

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

/// Property tests run the same cases every time, so a failure can always be replayed.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(7411), failure_persistence: None, ..Config::default() }
}
