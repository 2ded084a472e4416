//! Turns prose into lines. Whatever derives text here hides secrets after cleaning it and before cutting it.
//!
//! `markdown` reads a text as blocks, `sentence` splits and trims them, `lexicon` finds the catalogues' phrases in
//! them, and `shorten` makes one fit. The other modules each make one kind of line from those parts. All of them run
//! inside the writer, so each reads a bounded part of its text, or passes over it once.

mod action;
pub mod cause;
pub mod excerpt;
#[cfg(test)]
mod fuzz;
pub mod headline;
mod judge;
mod kind;
mod lexicon;
pub mod locale;
pub mod markdown;
pub mod model_line;
pub mod output;
mod reasoning;
pub mod reply;
pub mod request;
mod sentence;
mod shorten;
