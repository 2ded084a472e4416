//! The kinds of job. A new kind is a file here and a line in [`ALL`].

mod headline;
mod outcome;
mod session_summary;
mod title;
pub mod webhook;

use super::registry::Entry;

/// When kinds of one role have an equal claim to a slot, the earlier one gets it.
pub const ALL: &[Entry] = &[
    Entry::calling_a_model::<headline::Headline>(),
    Entry::calling_a_model::<outcome::Outcome>(),
    Entry::calling_a_model::<title::Title>(),
    Entry::calling_a_model::<session_summary::SessionSummary>(),
    webhook::ENTRY,
];
