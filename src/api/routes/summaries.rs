//! Session summaries, and the context made from them.

use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::State;
use crate::api::params::{Ids, LIMIT_MAX, Paging, Query};
use crate::api::problem::{Problem, Result};
use crate::api::views::{Time, next_cursor, page};
use crate::domain::context;
use crate::domain::event::Provenance;
use crate::domain::listed::listed;
use crate::domain::session::{self, Notes, SummaryStatus};
use crate::store::SummaryFilter;
use crate::writer::Caller;

const CONTEXT_SUMMARIES: usize = 5;
const CONTEXT_CHARS: usize = 6000;
const CONTEXT_CHARS_MAX: usize = 1_000_000;

listed!(Format { Json = "json", Text = "text" });

/// One ended session. It starts as an excerpt, which the model's text then replaces.
#[derive(Serialize, ToSchema)]
pub struct Summary {
    id: String,
    conversation_id: String,
    project_id: Option<String>,
    status: SummaryStatus,
    provenance: Provenance,
    /// Why the model's text never came.
    error: Option<String>,
    #[serde(flatten)]
    notes: Notes,
    /// The files written, 500 at most.
    files: Vec<String>,
    /// When the session ended.
    created_at: Time,
}

page!(SummaryPage of Summary);

#[derive(Serialize, ToSchema)]
struct Context {
    project_id: String,
    /// Markdown for the start of a new session. Empty with no summaries.
    text: String,
    /// Those that the text holds, newest first.
    summaries: Vec<Summary>,
}

impl From<session::Summary> for Summary {
    fn from(summary: session::Summary) -> Self {
        let session::Summary { id, conversation_id, project_id, status, provenance, error, notes, files, created_ms } =
            summary;
        Self { id, conversation_id, project_id, status, provenance, error, notes, files, created_at: Time(created_ms) }
    }
}

/// List session summaries
///
/// Newest first.
#[utoipa::path(
    get, path = "/v1/summaries", tag = "Sessions",
    params(
        ("conversation_id" = Option<String>, Query, description = "Only this conversation's."),
        ("project_id" = Option<String>, Query, description = "Only this project's."),
        ("q" = Option<String>, Query, description = "Plain words. Each must begin a word of the six fields."),
        Paging,
    ),
    responses((status = 200, description = "A page of summaries.", body = SummaryPage))
)]
pub async fn list_summaries(
    api: State,
    Extension(caller): Extension<Caller>,
    query: Query,
) -> Result<Json<SummaryPage>> {
    let (conversation_id, project_id) = (query.id("conversation_id")?, query.id("project_id")?);
    let filter = SummaryFilter { id: None, conversation_id, project_id, terms: query.terms()? };
    let page = api.services.store.summaries(&filter, &caller.reach, query.cursor()?.as_ref(), query.limit()?).await?;
    let next_cursor = next_cursor(&page, |last| (last.created_ms, last.id.clone()));
    Ok(Json(SummaryPage { items: page.items.into_iter().map(Summary::from).collect(), next_cursor }))
}

/// Get a session summary
#[utoipa::path(
    get, path = "/v1/summaries/{summary_id}", tag = "Sessions",
    params(("summary_id" = String, Path, description = "The summary's id.")),
    responses((status = 200, description = "The summary.", body = Summary))
)]
pub async fn get_summary(api: State, Extension(caller): Extension<Caller>, Ids([id]): Ids<1>) -> Result<Json<Summary>> {
    let filter = SummaryFilter { id: Some(id.clone()), ..SummaryFilter::default() };
    let found = api.services.store.summaries(&filter, &caller.reach, None, 1).await?.items.pop();
    found.map(|summary| Json(summary.into())).ok_or_else(|| Problem::not_found(format!("there is no summary {id:?}")))
}

/// Get context for a new session
///
/// A project's newest summaries as Markdown, introduced as notes and not as instructions.
#[utoipa::path(
    get, path = "/v1/context", tag = "Sessions",
    params(
        ("project_id" = Option<String>, Query, description = "The project. Without it, as for a hook: the token's one project, else `cwd`.", example = "shop"),
        ("cwd" = Option<String>, Query, description = "The new session's directory."),
        ("limit" = Option<u32>, Query, description = "How many summaries at most; 5 by default.", minimum = 1, maximum = 500),
        ("max_chars" = Option<u32>, Query, description = "The text's greatest length; 6000 by default. The oldest summaries go first.", minimum = 1, maximum = 1000000),
        ("format" = inline(Option<Format>), Query, description = "`text` gives the bare text."),
    ),
    responses((status = 200, description = "The context.", content((Context = "application/json"), (String = "text/plain"))))
)]
pub async fn get_context(api: State, Extension(caller): Extension<Caller>, query: Query) -> Result<Response> {
    let project_id = caller.reach.project(query.id("project_id")?);
    let project_id =
        project_id.or(query.id("cwd")?).ok_or_else(|| Problem::bad_parameter("project_id", "is required"))?;
    let (limit, format) = (query.number("limit", CONTEXT_SUMMARIES, LIMIT_MAX)?, query.listed("format")?);
    let chars_max = query.number("max_chars", CONTEXT_CHARS, CONTEXT_CHARS_MAX)?;
    let filter = SummaryFilter { project_id: Some(project_id.clone()), ..SummaryFilter::default() };
    let summaries = api.services.store.summaries(&filter, &caller.reach, None, limit).await?.items;
    let (text, count) = context::render(&summaries, chars_max);
    Ok(match format {
        Some(Format::Text) => text.into_response(),
        _ => Json(Context {
            project_id,
            text,
            summaries: summaries.into_iter().take(count).map(Summary::from).collect(),
        })
        .into_response(),
    })
}
