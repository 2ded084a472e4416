//! How types of the lower layers appear in the spec.

use std::borrow::Cow;

use serde_json::{Value, json};
use utoipa::openapi::RefOr;
use utoipa::openapi::schema::Schema;
use utoipa::{PartialSchema, ToSchema};

use super::time::At;
use crate::base::id::{ID_CHARS_MAX, ID_RULE, Id};
use crate::base::named::Named;
use crate::base::redacted::Redacted;
use crate::domain::attention::AttentionReason;
use crate::domain::conversation::TitleSource;
use crate::domain::event::{Provenance, WaitKind};
use crate::domain::job::JobStatus;
use crate::domain::session::summary::SummaryStatus;
use crate::domain::state::State;
use crate::domain::turn::outcome::OutcomeStatus;
use crate::domain::turn::run::Phase;
use crate::domain::verdict::Reason;

/// The schemas here are literals, and the spec's test builds each one.
pub fn from_json(schema: Value) -> RefOr<Schema> {
    serde_json::from_value(schema).expect("a literal schema is valid")
}

/// A list of values that later releases may extend. It is no `enum`, so that generated clients survive additions.
pub fn open_list(description: &str, words: &[&str]) -> RefOr<Schema> {
    from_json(json!({
        "type": "string",
        "description": format!("{description} One of {}; later releases may add values.", words.join(", ")),
        "examples": words,
    }))
}

/// Describes each of these enums as an [`open_list`].
macro_rules! open_lists {
    ($($name:ty: $description:literal,)*) => {
        $(
            impl PartialSchema for $name {
                fn schema() -> RefOr<Schema> {
                    open_list($description, &Self::known().map(Named::as_str).collect::<Vec<_>>())
                }
            }

            impl ToSchema for $name {}
        )*
    };
}

open_lists! {
    AttentionReason: "Why a row needs a person.",
    JobStatus: "Where a job stands.",
    OutcomeStatus: "Where the outcome line is, or why there is none.",
    Phase: "What a turn's clock was doing.",
    Provenance: "Where a text came from.",
    Reason: "Why an event was ignored.",
    State: "The state of a turn, and of the row that shows it.",
    SummaryStatus: "Whether a model has yet to write a summary.",
    TitleSource: "Where a row's name came from.",
    WaitKind: "What a person is asked for.",
}

impl<Kind> PartialSchema for Id<Kind> {
    fn schema() -> RefOr<Schema> {
        let description = format!("An id: {ID_RULE}, which is read as its digits.");
        from_json(json!({"type": "string", "minLength": 1, "maxLength": ID_CHARS_MAX, "description": description}))
    }
}

impl<Kind> ToSchema for Id<Kind> {
    fn name() -> Cow<'static, str> {
        "Id".into()
    }
}

impl PartialSchema for Redacted {
    fn schema() -> RefOr<Schema> {
        from_json(json!({"type": "string", "description": "Text in which secrets read `[secret]`."}))
    }
}

impl ToSchema for Redacted {
    fn name() -> Cow<'static, str> {
        "Text".into()
    }
}

impl PartialSchema for At {
    fn schema() -> RefOr<Schema> {
        let description = "RFC 3339 with an offset, or Unix seconds or milliseconds. At most 5 minutes ahead.";
        from_json(json!({"type": ["string", "number"], "description": description}))
    }
}

impl ToSchema for At {}
