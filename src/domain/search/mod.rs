//! Search: which texts it covers, how they are split into terms, and the snippet that shows why a row was found.

mod snippet;
mod subject;
mod terms;

pub use snippet::Match;
pub use subject::{Subject, titles};
pub use terms::{Terms, index_terms};
