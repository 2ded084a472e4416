//! Native events: their fields, how they are read, and what they mean to the fold.

mod assemble;
mod convert;
mod fields;
#[cfg(test)]
mod fuzz;
mod read;

pub use assemble::{PartSource, metadata_parts, parts};
pub use fields::*;
pub use read::{Read, read_event, read_metadata};
