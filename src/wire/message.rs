//! A conversation's messages.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::time::Time;
use crate::base::id::MessageId;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Message {
    pub message_id: MessageId,
    #[schema(example = "user")]
    pub role: String,
    /// Any JSON, as it was sent. Null once retention has removed it.
    #[schema(required, value_type = Value)]
    pub content: Option<Box<RawValue>>,
    /// Any JSON, as it was sent.
    #[schema(required, value_type = Value)]
    pub metadata: Option<Box<RawValue>>,
    pub streaming: bool,
    pub at: Time,
}
