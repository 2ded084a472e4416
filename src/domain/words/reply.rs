//! Reads a reply as scored sentences.

use super::released;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;

/// What a sentence does in its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It says what was done.
    Result,
    /// It gives a cause or a discovery.
    Finding,
    /// It names a limit, a risk or something left undone.
    Warning,
    /// It says what someone should do next.
    NextStep,
    /// It says something else. Sentences in a language without word lists are statements.
    Statement,
    /// It only says that tests or a build passed.
    Check,
    /// It announces what follows, or what the agent is about to do.
    LeadIn,
    Question,
    Offer,
    Courtesy,
}

/// One sentence or list item, in plain text and not yet cut.
#[derive(Clone, Debug, PartialEq)]
pub struct Sentence {
    pub text: Redacted,
    pub kind: Kind,
    /// How well it would stand for the whole reply. Above zero, it is worth showing.
    pub score: i32,
}

/// The sentences of a reply, in their order.
pub fn sentences(reply: &str, _request: Option<&str>, secrets: &Secrets) -> Vec<Sentence> {
    let first = released::excerpt(reply, usize::MAX);
    first.into_iter().map(|text| Sentence { text: secrets.hide(&text), kind: Kind::Statement, score: 1 }).collect()
}
