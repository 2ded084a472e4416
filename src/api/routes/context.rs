//! The notes that a new session starts with.

use axum::Json;
use axum::response::{IntoResponse, Response};

use super::summaries::terms;
use crate::api::extract::{Permit, Query, need};
use crate::api::reply::Result;
use crate::api::state::State;
use crate::base::id::ProjectId;
use crate::domain::session::context;
use crate::hosts::directory_id;
use crate::service::sessions::{EarlierSession, SessionFilter};
use crate::wire::page::LIMIT_MAX;
use crate::wire::problem::Problem;
use crate::wire::summary::{Context, ContextFormat, ContextQuery, OpenSession};
use crate::wire::time::Time;

const SESSIONS_DEFAULT: usize = 5;
const CHARS_DEFAULT: usize = 6000;
const CHARS_MAX: usize = 1_000_000;

/// Get context for a new session
///
/// A project's latest sessions as Markdown, introduced as notes and not as instructions. Sessions that have not ended
/// are marked as still open, and those in which nothing was done or learned are left out.
#[utoipa::path(
    get, path = "/v1/context", tag = "Sessions", params(ContextQuery),
    responses((status = 200, description = "The context.", content((Context = "application/json"), (String = "text/plain"))))
)]
pub async fn get_context(permit: Permit<need::Read>, api: State, query: Query<ContextQuery>) -> Result<Response> {
    let of_directory = || ProjectId::checked(directory_id(query.cwd.as_deref()?)?.to_string());
    let project_id = permit.reach().project(query.project_id.clone());
    let Some(project_id) = project_id.or_else(of_directory) else {
        return Err(Problem::bad_parameter("project_id", "is required"));
    };
    let chars_max = count("max_chars", query.max_chars, CHARS_DEFAULT, CHARS_MAX)?;
    let filter = SessionFilter {
        project_id: &project_id,
        user_id: query.user_id.as_ref(),
        reach: permit.reach(),
        exclude: query.exclude.as_ref(),
        limit: count("limit", query.limit, SESSIONS_DEFAULT, LIMIT_MAX)?,
    };
    let sessions = api.services.earlier_sessions(&filter, terms(query.q.as_deref())?.as_ref()).await?;
    let rendered = context::render(&sessions.iter().map(EarlierSession::view).collect::<Vec<_>>(), chars_max);
    // A secret may have been registered since these notes were stored, and from here they go to a model.
    let text = api.services.vault.current().hide(&rendered.text).cut(chars_max).into_string();
    if query.format == Some(ContextFormat::Text) {
        return Ok(text.into_response());
    }

    let mut reply = Context { project_id, text, summaries: vec![], open_sessions: vec![], warnings: query.warnings };
    for session in sessions.into_iter().take(rendered.session_count) {
        match session {
            EarlierSession::Ended(summary) => reply.summaries.push(summary.into()),
            EarlierSession::Open(open) => reply.open_sessions.push(OpenSession {
                conversation_id: open.conversation_id,
                notes: open.notes.into(),
                files: open.files,
                updated_at: Time(open.updated_at),
            }),
        }
    }
    Ok(Json(reply).into_response())
}

fn count(name: &str, sent: Option<u32>, default: usize, most: usize) -> Result<usize> {
    let count = sent.map_or(default, |sent| sent as usize);
    if !(1..=most).contains(&count) {
        return Err(Problem::bad_parameter(name, format!("must be a whole number from 1 to {most}")));
    }
    Ok(count)
}
