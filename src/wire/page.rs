//! Pages, their cursors, and the parameters that several routes share.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::input::time;
use super::problem::Problem;
use crate::base::id::{ProjectId, UserId};
use crate::base::time::Instant;

pub const LIMIT_DEFAULT: usize = 50;
/// Bounds the rows that one read holds in memory.
pub const LIMIT_MAX: usize = 500;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` for the next page. Null on the last.
    #[schema(required)]
    pub next_cursor: Option<String>,
    /// Names the parameters that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl<T> Page<T> {
    pub fn new(items: Vec<T>, next_cursor: Option<String>) -> Self {
        Self { items, next_cursor, warnings: Vec::new() }
    }

    pub fn with_warnings(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many items at most.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 500, default = 50)]
    pub limit: Option<String>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

impl Paging {
    pub fn limit(&self) -> Result<usize, Problem> {
        let Some(sent) = &self.limit else { return Ok(LIMIT_DEFAULT) };
        match sent.parse() {
            Ok(limit @ 1..=LIMIT_MAX) => Ok(limit),
            _ => Err(Problem::bad_parameter("limit", format!("must be a whole number from 1 to {LIMIT_MAX}"))),
        }
    }

    /// The position that [`cursor`] was given.
    pub fn position<T: DeserializeOwned>(&self) -> Result<Option<T>, Problem> {
        let Some(sent) = &self.cursor else { return Ok(None) };
        let json = BASE64_URL_SAFE_NO_PAD.decode(sent).map_err(|_| bad_cursor())?;
        // No stored id holds NUL, and PostgreSQL refuses one in a parameter.
        let value: serde_json::Value = serde_json::from_slice(&json).map_err(|_| bad_cursor())?;
        if holds_nul(&value) {
            return Err(bad_cursor());
        }
        serde_json::from_value(value).map(Some).map_err(|_| bad_cursor())
    }
}

fn holds_nul(value: &serde_json::Value) -> bool {
    match value {
        serde_json::Value::String(text) => text.contains('\0'),
        serde_json::Value::Array(items) => items.iter().any(holds_nul),
        serde_json::Value::Object(members) => members.values().any(holds_nul),
        _ => false,
    }
}

/// Names the position of a page's last item, in a form that callers do not look into.
pub fn cursor(position: &impl Serialize) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(position).unwrap_or_default())
}

pub fn bad_cursor() -> Problem {
    Problem::bad_parameter("cursor", "must be a cursor that this route gave, with the same sort")
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Language {
    /// The language of `subtitle`, `meta` and `display`, such as en, hu or zh. It beats `Accept-Language`.
    pub locale: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Reader {
    /// The user whose read marks count. A viewer token always has its own user's.
    pub reader: Option<UserId>,
}

/// Who owns what a host posts.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Owners {
    /// The project of a conversation that has none yet.
    pub project_id: Option<ProjectId>,
    /// The user of a conversation that has none yet.
    pub user_id: Option<UserId>,
}

#[derive(Clone, Debug, Default, IntoParams)]
#[into_params(parameter_in = Header)]
pub struct Dated {
    /// Replaces the time of receipt, for replays. RFC 3339, or Unix seconds or milliseconds.
    #[param(rename = "Turnline-At", nullable = false)]
    pub at: Option<String>,
}

impl Dated {
    pub fn instant(&self, now: Instant) -> Result<Option<Instant>, Problem> {
        let Some(sent) = &self.at else { return Ok(None) };
        time::parse(sent, now).map(Some).map_err(|fault| Problem::bad_parameter("Turnline-At", fault))
    }
}
