//! Takes the one line out of what a model wrote.

use super::released;
pub use super::released::{after_reasoning, is_lifecycle_string};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;

/// Why a model's reply gave no line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoLine {
    /// It said nothing, said `NONE`, or refused.
    Empty,
    /// It held a secret, so it is withdrawn.
    Secret,
}

pub fn unwrap(reply: &str, chars_max: usize, secrets: &Secrets) -> Result<Redacted, NoLine> {
    let line = released::normalise(reply);
    if secrets.occur_in(reply) || line.as_ref().is_some_and(|line| secrets.occur_in(line)) {
        return Err(NoLine::Secret);
    }
    line.map(|line| secrets.hide(&line).cut(chars_max)).ok_or(NoLine::Empty)
}
