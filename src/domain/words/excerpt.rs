//! Chooses the sentence of a reply that stands for it.

use super::released;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;

pub const OUTCOME_CHARS_MAX: usize = 90;

/// The sentence or list item that best tells what was done or found.
pub fn outcome(reply: &str, _request: Option<&str>, secrets: &Secrets) -> Option<Redacted> {
    released::excerpt(reply, usize::MAX).map(|line| secrets.hide(&line).cut(OUTCOME_CHARS_MAX))
}

/// The question that a reply ends on, if it needs an answer.
pub fn question(_reply: &str, _secrets: &Secrets) -> Option<Redacted> {
    None
}
