//! Turns prose into lines. Whatever derives text here hides secrets after cleaning it and before cutting it.

pub mod cause;
pub mod excerpt;
pub mod headline;
pub mod locale;
pub mod model_line;
pub mod output;
mod released;
pub mod reply;
pub mod request;
