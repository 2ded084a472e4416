//! A row leaving its owner. Streams tell of it, and a deletion makes late events be ignored.

use serde::{Deserialize, Serialize};

use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::domain::document::is_default;
use crate::domain::owner::Owner;

/// Deleted conversations refuse events, and stream cursors stay good, for this long.
pub const DEPARTURE_KEPT_MS: i64 = 7 * 86_400_000;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Departure {
    pub id: ConversationId,
    pub from: Owner,
    /// `None` if the row is gone.
    pub to: Option<Owner>,
    /// Set when a caller deleted it, and not when retention removed it.
    #[serde(rename = "deleted_ms")]
    pub deleted_at: Option<Instant>,
}
