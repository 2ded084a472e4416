//! How much of a caller's text is kept.

use crate::base::redacted::Redacted;

/// A longer reply keeps its start and its end. It is read for lines and summaries, which need no more.
pub const REPLY_CHARS_MAX: usize = 9000;
/// Waits travel with every copy of their row.
pub const WAIT_CHARS_MAX: usize = 1000;
pub const TITLE_CHARS_MAX: usize = 500;
pub const ERROR_CHARS_MAX: usize = 4000;
/// Of a run's output, the end is kept.
pub const OUTPUT_BYTES_MAX: usize = 64 << 10;
/// Of what a tool call says about itself. Only a headline is made from it.
pub const DESCRIPTION_CHARS_MAX: usize = 500;
/// A hundred years.
pub const TTL_SECONDS_MAX: f64 = 3_153_600_000.0;

/// As much of an agent's reply as is kept.
pub fn kept_reply(text: &Redacted) -> Redacted {
    text.trimmed().clip(REPLY_CHARS_MAX)
}
