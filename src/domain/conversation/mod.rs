//! A conversation as it is stored: the row that readers get, and the ledger that only the fold needs.

mod departure;
pub mod ledger;
mod record;
mod row;
mod shown;
mod task;
mod troubles;

pub use departure::{DEPARTURE_KEPT_MS, Departure};
pub use record::Conversation;
pub use row::{PreviousOutcome, Row, RowWait, TaskSpread, TitleSource, UNNUMBERED, WAITS_SHOWN_MAX, reader_key};
pub use shown::{Activity, Shown};
pub use task::Task;
