//! The list of conversations: what it can be asked, and what it answers.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::{IntoParams, ToSchema};

use super::row::Row;
use super::time::Bound;
use crate::base::id::{ConversationId, ProjectId, TaskId, UserId};

/// Write it with `serde_html_form`, which repeats a parameter for each value of a list.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// Only this project's rows.
    pub project_id: Option<ProjectId>,
    /// Only this user's rows.
    pub user_id: Option<UserId>,
    /// Only conversations with a turn of this task.
    pub task_id: Option<TaskId>,
    /// A comma list of states, such as `running,waiting`.
    #[param(value_type = Option<String>)]
    pub state: Option<Vec<String>>,
    /// A comma list of origins, such as `web,hook`.
    #[param(value_type = Option<String>)]
    pub origin: Option<Vec<String>>,
    /// Whether to list archived rows. The default is false, or any with `attention=true`.
    #[param(inline)]
    pub archived: Option<Archived>,
    /// Only rows that need a person, or only those that do not.
    pub attention: Option<bool>,
    /// Only pinned rows, or only the others.
    pub pinned: Option<bool>,
    /// Only rows with this tag. Repeat it for rows that have all of several.
    pub tag: Option<Vec<String>>,
    /// Only rows that the reader has not read, or only the others. It needs a viewer token or `reader`.
    pub unread: Option<bool>,
    /// Only rows whose `updated_at` is this or later.
    #[param(value_type = Option<String>)]
    pub since: Option<Bound>,
    /// Only rows whose `updated_at` is before this.
    #[param(value_type = Option<String>)]
    pub until: Option<Bound>,
    /// Plain words. Each must begin a word of a title, an id, a request, a reply or an outcome.
    pub q: Option<String>,
    /// `attention` puts the rows that need a person first, the most urgent on top.
    #[param(inline)]
    pub sort: Option<Sort>,
    /// Up to 20 rows that also get their first 500 messages.
    #[param(value_type = Option<Vec<String>>)]
    pub detail_id: Option<Vec<ConversationId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Archived {
    False,
    True,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    Updated,
    Attention,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct RowPage {
    pub items: Vec<Row>,
    /// Pass it as `cursor` for the next page. Null on the last.
    #[schema(required)]
    pub next_cursor: Option<String>,
    /// Pass the first page's to `/v1/stream` as `cursor`, and no later change is missed.
    pub stream_cursor: String,
    /// Names the parameters that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}
