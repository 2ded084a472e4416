//! Prints what the doctor finds, a line for each thing.

use anyhow::Result;

use crate::base::secrets::Secrets;
use crate::base::text;
use crate::cli::terminal;

const LINE_CHARS_MAX: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Fine,
    Warning,
    Failure,
}

pub struct Findings<'a> {
    pub secrets: &'a Secrets,
    pub has_failure: bool,
}

impl Findings<'_> {
    pub fn tell(&mut self, verdict: Verdict, line: &str) -> Result<()> {
        self.has_failure |= verdict == Verdict::Failure;
        let mark = match verdict {
            Verdict::Fine => "ok  ",
            Verdict::Warning => "warn",
            Verdict::Failure => "FAIL",
        };
        // A server's words may hold a key, or control characters.
        let line = text::one_line(&self.secrets.hide(line), LINE_CHARS_MAX).unwrap_or_default();
        terminal::print(&format!("{mark}  {}\n", terminal::line(&line)))
    }

    pub fn check(&mut self, subject: &str, result: Result<String>) -> Result<()> {
        match result {
            Ok(line) => self.tell(Verdict::Fine, &format!("{subject}: {line}")),
            Err(error) => self.tell(Verdict::Failure, &format!("{subject}: {error:#}")),
        }
    }
}
