//! Changes to a conversation's own fields: the body of a `PATCH`, and the event `conversation.updated`.

use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::input::fields::Fields;
use super::input::json;
use super::input::limits::TITLE_CHARS_MAX;
use crate::base::id::Id;
use crate::base::redacted::Redacted;
use crate::domain::event::{METADATA_BYTES_MAX, Update};

// Every read of a row carries all of these.
const TAGS_MAX: usize = 20;
const TAG_CHARS_MAX: usize = 100;
const URL_CHARS_MAX: usize = 2048;
/// Metadata travels inside rows and pages, which must stay shallow enough for every JSON reader.
const METADATA_DEPTH_MAX: usize = 32;

/// A field that is left out, or null, stays as it is.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Edit {
    /// The row's name. An empty string clears it.
    pub title: Option<String>,
    /// Hides the row from the default list.
    pub archived: Option<bool>,
    /// Marks the row, for the filter `pinned`.
    pub pinned: Option<bool>,
    /// Replaces the tags: up to 20, of up to 100 characters each.
    pub tags: Option<Vec<String>>,
    /// The host's own data, up to 4 KiB. It is merged by key, and null removes a key.
    #[schema(value_type = Option<std::collections::BTreeMap<String, Value>>)]
    pub metadata: Option<Box<RawValue>>,
    /// An http or https link back to the host. An empty string clears it.
    pub url: Option<String>,
    /// Clears the row's attention, unless it is for an open wait.
    pub acknowledge: Option<bool>,
    /// Moves the conversation and its time to this project. An empty string clears it.
    #[schema(value_type = Option<String>)]
    pub project_id: Option<IdOrEmpty>,
    /// Gives the conversation to this user. An empty string clears it.
    #[schema(value_type = Option<String>)]
    pub user_id: Option<IdOrEmpty>,
    /// The conversation has turns from before timing began, so its total is incomplete.
    pub untimed_history: Option<bool>,
}

/// The lenient reader knows this type by its name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IdOrEmpty(pub String);

impl IdOrEmpty {
    fn into_id<Kind>(self) -> Option<Id<Kind>> {
        Id::checked(self.0)
    }
}

impl Edit {
    /// Faults are recorded in `fields`, and the update is only good if none was.
    pub fn into_update(self, fields: &mut Fields) -> Update {
        Update {
            title: self.title.map(|title| fields.reading().line(&title, TITLE_CHARS_MAX)),
            project_id: self.project_id.map(IdOrEmpty::into_id),
            user_id: self.user_id.map(IdOrEmpty::into_id),
            archived: self.archived,
            pinned: self.pinned,
            tags: self.tags.map(|sent| tags(&sent, fields)),
            metadata: self.metadata.map(|sent| Some(metadata(&sent, fields))),
            url: self.url.map(|sent| url(&sent, fields)),
            acknowledge: self.acknowledge.unwrap_or(false),
            untimed_history: self.untimed_history,
        }
    }
}

/// Blank and repeated tags are dropped.
fn tags(sent: &[String], fields: &mut Fields) -> Vec<Redacted> {
    let mut tags = Vec::new();
    for tag in sent {
        let Some(tag) = fields.reading().text(tag.trim()) else { continue };
        if !tags.contains(&tag) {
            tags.push(tag.clone());
        }
        if tags.len() > TAGS_MAX || tag.chars().count() > TAG_CHARS_MAX || tag.contains(char::is_control) {
            let rule = format!("must be at most {TAGS_MAX} strings, each one line of up to {TAG_CHARS_MAX} characters");
            fields.error("tags", rule);
            break;
        }
    }
    tags
}

/// The fold checks the size again, once this is merged with what is stored.
fn metadata(sent: &RawValue, fields: &mut Fields) -> Map<String, Value> {
    let too_large = format!("must be at most {METADATA_BYTES_MAX} bytes as JSON");
    // White space, escapes and keys to remove make the text longer than what is stored, though not without end.
    if sent.get().len() > METADATA_BYTES_MAX * 16 {
        fields.error("metadata", too_large);
        return Map::new();
    }
    let Ok(object @ Value::Object(_)) = serde_json::from_str(&json::safe_value(sent, fields.reading().secrets)) else {
        fields.mismatch("metadata", "an object", sent);
        return Map::new();
    };
    if depth(&object) > METADATA_DEPTH_MAX {
        fields.error("metadata", format!("must be nested at most {METADATA_DEPTH_MAX} deep"));
    }
    let members = object.as_object().cloned().unwrap_or_default();
    let mut kept = members.clone();
    kept.retain(|_, value| !value.is_null());
    if Value::Object(kept).to_string().len() > METADATA_BYTES_MAX {
        fields.error("metadata", too_large);
    }
    members
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn url(sent: &str, fields: &mut Fields) -> Option<Redacted> {
    let sent = sent.trim();
    if sent.is_empty() {
        return None;
    }
    let scheme = sent.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    let is_web = matches!(scheme.as_deref(), Some("http" | "https"));
    let is_plain = sent.chars().count() <= URL_CHARS_MAX && !sent.contains(char::is_control);
    if !is_web || !is_plain || Url::parse(sent).is_err() {
        fields.error("url", format!("must be an http or https address of up to {URL_CHARS_MAX} characters"));
    }
    fields.reading().text(sent)
}
