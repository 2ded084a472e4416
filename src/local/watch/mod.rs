//! Adds to a session's hooks what only the agent's machine can tell: from its process, its transcript and git.
//!
//! None of these is needed. Whatever is missing or has changed its shape tells nothing, and the hooks go on alone.

mod complete;
mod git;
mod observer;
#[cfg(test)]
pub mod replay;
mod session;
mod shell_files;
mod tail;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod turn;

pub use observer::Observer;
