//! Backups, copies and giving space back.
