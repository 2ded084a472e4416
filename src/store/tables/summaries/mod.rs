//! The table `summaries`, and the turns that a summary is made from.

mod list;
mod material;
mod record;

pub use list::{SummaryFilter, SummaryPlace};
pub use record::{plan_delete, plan_save};
