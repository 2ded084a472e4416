//! Time and usage as callers read them: in a language, at a moment.

use std::fmt;

use rust_decimal::Decimal;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::time::Time;
use crate::base::id::{ConversationId, ProjectId, TaskId, UserId};
use crate::base::time::Instant;
use crate::domain::totals::{Part, RUNNING, Totals, WAITING};
use crate::domain::words::locale::Locale;

pub const NANO_USD_PER_USD: f64 = 1e9;

/// What a reply depends on besides what is stored.
#[derive(Clone, Copy)]
pub struct RenderContext<'a> {
    pub locale: &'static Locale,
    pub now: Instant,
    /// Whose read marks rows show.
    pub reader: Option<&'a UserId>,
}

/// Time spent. To make it tick, add the time since the reply arrived, times `running_count` or `waiting_count`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Timing {
    /// Running time up to `as_of`, without waits.
    #[schema(example = 9000)]
    pub duration_ms: i64,
    /// Time with at least one wait open, up to `as_of`.
    #[schema(example = 150_000)]
    pub waiting_ms: i64,
    /// Clocks that are running now.
    pub running_count: i64,
    /// Turns that are waiting now.
    pub waiting_count: i64,
    /// Some running time is unknown, so `duration_ms` is a lower bound.
    pub incomplete: bool,
    pub as_of: Time,
    #[schema(example = "9s")]
    pub display: String,
}

impl Timing {
    pub fn of(totals: &Totals, context: RenderContext) -> Self {
        let duration_ms = totals.read_ms(RUNNING, context.now);
        Self {
            duration_ms,
            waiting_ms: totals.read_ms(WAITING, context.now),
            running_count: totals.open_count(RUNNING),
            waiting_count: totals.open_count(WAITING),
            incomplete: totals.is_incomplete(),
            as_of: Time(context.now),
            display: context.locale.duration(duration_ms, totals.is_incomplete()),
        }
    }
}

/// What the host's own model calls used, as far as it has reported them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cached_tokens: i64,
    /// In US dollars. Null unless a host has reported a cost.
    #[schema(required, value_type = Option<f64>, example = 0.042)]
    pub cost_usd: Option<Money>,
}

impl Usage {
    pub fn of(totals: &Totals) -> Self {
        Self {
            input_tokens: totals.get(Part::InputTokens),
            output_tokens: totals.get(Part::OutputTokens),
            cached_tokens: totals.get(Part::CachedTokens),
            cost_usd: totals.cost_nano_usd().map(|nano_usd| Money { nano_usd }),
        }
    }

    pub fn sum<'a>(usages: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for usage in usages {
            sum.input_tokens = sum.input_tokens.saturating_add(usage.input_tokens);
            sum.output_tokens = sum.output_tokens.saturating_add(usage.output_tokens);
            sum.cached_tokens = sum.cached_tokens.saturating_add(usage.cached_tokens);
            if let Some(cost) = usage.cost_usd {
                let so_far = sum.cost_usd.map_or(0, |so_far| so_far.nano_usd);
                sum.cost_usd = Some(Money { nano_usd: so_far.saturating_add(cost.nano_usd) });
            }
        }
        sum
    }
}

/// It is written as an exact decimal number of dollars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money {
    pub nano_usd: i64,
}

impl fmt::Display for Money {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Decimal::new(self.nano_usd, 9).normalize().fmt(formatter)
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_string()).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { nano_usd: (f64::deserialize(deserializer)? * NANO_USD_PER_USD).round() as i64 })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DurationsQuery {
    /// The conversation to total.
    pub conversation_id: Option<ConversationId>,
    /// The project to total.
    #[param(example = "shop")]
    pub project_id: Option<ProjectId>,
}

/// A total, and its tasks in the order of their ids.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Durations {
    pub timing: Timing,
    pub usage: Usage,
    pub tasks: Vec<TaskDuration>,
    /// Pass it as `cursor` for more tasks.
    #[schema(required)]
    pub next_cursor: Option<String>,
    /// Names the parameters that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskDuration {
    pub task_id: TaskId,
    pub timing: Timing,
    pub usage: Usage,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_is_written_with_every_digit() {
        let written = [300_000_000, 15, 0, 123_456_789_123_456_789].map(|nano_usd| Money { nano_usd });
        assert_eq!(serde_json::to_string(&written).unwrap(), "[0.3,0.000000015,0,123456789.123456789]");
    }
}
