//! Work on a whole database: backups, copies, and giving space back.

mod backup;
mod copy;
mod prune;
mod scrub;

pub use copy::CopiedTable;
