//! Adapters for agent hosts. They translate a host's payloads into events, and leave every rule to the fold.
//!
//! A coding agent is one file that fills in a [`Host`], and one line in [`HOSTS`].

pub mod ag_ui;
mod claude_code;
mod codex;
mod delivery;
#[cfg(test)]
mod fuzz;
mod gemini;
mod hook;
mod host;
mod json;
mod opencode;
mod outlet;
mod reading;
mod report;
mod session;

pub use claude_code::HOST as CLAUDE_CODE;
pub use codex::HOST as CODEX;
pub use delivery::Delivery;
pub use hook::{Agent, Background, Call, CallKind, Hook, HookEvent, HostId, word_digests};
pub use host::{Activity, Finding, Host, Method, Reader, Status, Subscription, Transcript, shell_word};
pub use json::Json;
pub use report::{Report, Serial, directory_id};

pub const HOSTS: &[&Host] = &[&claude_code::HOST, &codex::HOST, &gemini::HOST, &opencode::HOST];

pub fn find(name: &str) -> Option<&'static Host> {
    HOSTS.iter().copied().find(|host| host.name == name)
}
