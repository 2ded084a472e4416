//! Makes the line that says what an agent is doing now.

use super::locale::Locale;
use super::released;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;

pub const HEADLINE_CHARS_MAX: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wording {
    Tidy,
    Verbatim,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Narrated {
    Nothing,
    Fits(Redacted),
    Long { excerpt: Option<Redacted> },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    pub name: Option<String>,
    pub path: Option<String>,
    pub description: Option<Redacted>,
}

pub fn from_narration(narration: &str, _wording: Wording, secrets: &Secrets) -> Narrated {
    let line = secrets.hide(&released::clean(narration));
    if line.is_empty() {
        return Narrated::Nothing;
    }
    if line.chars().count() <= HEADLINE_CHARS_MAX {
        return Narrated::Fits(line);
    }
    let excerpt = released::excerpt(narration, usize::MAX);
    Narrated::Long { excerpt: excerpt.map(|line| secrets.hide(&line).cut(HEADLINE_CHARS_MAX)) }
}

pub fn from_reason(reason: &str, secrets: &Secrets) -> Option<Redacted> {
    secrets.hide(&released::clean(reason)).first_line(HEADLINE_CHARS_MAX)
}

pub fn from_tool_calls(_calls: &[ToolCall], _locale: &Locale, _secrets: &Secrets) -> Option<Redacted> {
    None
}
