//! What a request of events is asked with, and what it answers.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::base::named::Named;
use crate::domain::verdict::{Reason, Verdict};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventsQuery {
    /// Stores the events as history, with no model call, attention, unread mark or webhook.
    pub backfill: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Results {
    /// One for each event, in order.
    pub results: Vec<EventResult>,
    /// Names the parameters that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EventResult {
    pub status: EventStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Reason>, nullable = false)]
    pub reason: Option<String>,
    /// Unknown fields, and values that were not taken as they were sent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventStatus {
    Applied,
    Ignored,
}

impl EventResult {
    pub fn of(verdict: Verdict, mut warnings: Vec<String>) -> Self {
        if let Verdict::AppliedWith(warning) = verdict {
            warnings.push(warning.message().to_owned());
        }
        match verdict {
            Verdict::Ignored(reason) => {
                Self { status: EventStatus::Ignored, reason: Some(reason.as_str().to_owned()), warnings }
            }
            _ => Self { status: EventStatus::Applied, reason: None, warnings },
        }
    }
}

/// The reply to an AG-UI body.
#[derive(Debug, Serialize, ToSchema)]
pub struct Taken {
    /// How many AG-UI events were read.
    #[schema(example = 3)]
    pub events: usize,
}
