//! Turns prose into lines.
