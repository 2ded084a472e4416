//! Session summaries: reading, correcting and removing them.

use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::api::extract::{Path, Permit, Query, Upload, need};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::base::id::SummaryId;
use crate::domain::fold::Input;
use crate::domain::owner::Reach;
use crate::domain::search::{Match, Subject, Terms};
use crate::domain::session::summary as stored;
use crate::store::{SummaryFilter, SummaryPlace};
use crate::wire::input::lenient;
use crate::wire::page::{self, Page, Paging};
use crate::wire::problem::Problem;
use crate::wire::summary::{Summary, SummaryEdit, SummaryQuery};
use crate::writer::{Caller, Operation};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct SummaryPath {
    /// The summary's id, from the list of summaries.
    #[param(example = "SUMMARY_ID")]
    summary_id: SummaryId,
}

/// List session summaries
///
/// Newest first.
#[utoipa::path(
    get, path = "/v1/summaries", tag = "Sessions", params(SummaryQuery, Paging),
    responses((status = 200, description = "A page of summaries.", body = Page<Summary>))
)]
pub async fn list_summaries(permit: Permit<need::Read>, api: State, query: Query<SummaryQuery>) -> Result<Response> {
    let filter = SummaryFilter {
        conversation_id: query.conversation_id.clone(),
        project_id: query.project_id.clone(),
        user_id: query.user_id.clone(),
        terms: terms(query.q.as_deref())?,
        needs_work: false,
    };
    let after = query.paging.position::<SummaryPlace>()?;
    let listed = api.services.store.summaries(&filter, permit.reach(), after.as_ref(), query.paging.limit()?).await?;
    let last = if listed.more { listed.items.last() } else { None };
    let next_cursor = last.map(|last| page::cursor(&SummaryPlace { created_at: last.created_at, id: last.id.clone() }));
    let room = api.reply_room(&permit.grant, listed.items.iter().map(text_bytes).sum()).await?;

    let secrets = api.services.vault.current();
    let shown = |summary: stored::Summary| {
        let subject = Subject::Summary(summary.id.clone());
        let found = filter.terms.as_ref().map(|terms| Match::new(&subject, &summary.notes.text(), terms, &secrets));
        Summary { search_match: found.map(Into::into), ..summary.into() }
    };
    Ok(room
        .json(|| Page::new(listed.items.into_iter().map(shown).collect(), next_cursor).with_warnings(query.warnings)))
}

pub(super) fn terms(q: Option<&str>) -> Result<Option<Terms>> {
    Terms::parse(q.unwrap_or_default()).map_err(|error| Problem::bad_parameter("q", error))
}

fn text_bytes(summary: &stored::Summary) -> usize {
    summary.notes.text().len() + summary.files.iter().map(String::len).sum::<usize>()
}

/// Get a session summary
#[utoipa::path(
    get, path = "/v1/summaries/{summary_id}", tag = "Sessions", params(SummaryPath),
    responses((status = 200, description = "The summary.", body = Summary))
)]
pub async fn get_summary(
    permit: Permit<need::Read>,
    api: State,
    Path(SummaryPath { summary_id }): Path<SummaryPath>,
) -> Result<Json<Summary>> {
    Ok(Json(visible_summary(&api, &summary_id, permit.reach()).await?.into()))
}

/// Correct a session summary
///
/// Changes the fields that are given. The provenance becomes `edited`, and no model overwrites it afterwards.
#[utoipa::path(
    patch, path = "/v1/summaries/{summary_id}", tag = "Sessions", params(SummaryPath),
    request_body(content = SummaryEdit, example = json!({"learned": "Staging listens on port 9090."})),
    responses((status = 200, description = "The summary as it now stands.", body = Summary))
)]
pub async fn edit_summary(
    permit: Permit<need::Admin>,
    api: State,
    Path(SummaryPath { summary_id }): Path<SummaryPath>,
    upload: Upload,
) -> Result<Json<Summary>> {
    let summary = visible_summary(&api, &summary_id, permit.reach()).await?;
    let body = upload.read_object(&api, |fields| Some(lenient::read::<SummaryEdit>(fields)?.into_edit(fields)))?;
    // A misspelt field must not pass for a correction, and leave the wrong note in place for good.
    if body.value.changes.is_empty() {
        let rule = "must hold at least one of request, investigated, learned, completed, next_steps and notes";
        return Err(Problem::invalid_field("body", rule));
    }
    let input = Input::EditSummary { id: summary_id.clone(), edit: Box::new(body.value) };
    change(&api, &summary, input, permit.caller.clone()).await?;
    let edited = visible_summary(&api, &summary_id, permit.reach()).await?;
    Ok(Json(Summary { warnings: body.warnings, ..edited.into() }))
}

/// Delete a session summary
///
/// Its conversation stays. Its turns still count as covered, so they appear in no context and in no later summary.
#[utoipa::path(
    delete, path = "/v1/summaries/{summary_id}", tag = "Sessions", params(SummaryPath),
    responses((status = 204, description = "Deleted."))
)]
pub async fn delete_summary(
    permit: Permit<need::Admin>,
    api: State,
    Path(SummaryPath { summary_id }): Path<SummaryPath>,
) -> Result<StatusCode> {
    let summary = visible_summary(&api, &summary_id, permit.reach()).await?;
    change(&api, &summary, Input::DeleteSummary(summary_id), permit.caller).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// One that is out of reach does not exist for the caller.
async fn visible_summary(api: &Api, id: &SummaryId, reach: &Reach) -> Result<stored::Summary> {
    let summary = api.services.store.summary(id).await?;
    let summary = summary.filter(|summary| reach.covers(&summary.owner));
    summary.ok_or_else(|| Problem::not_found(format!("there is no summary {id:?}")))
}

async fn change(api: &Api, summary: &stored::Summary, input: Input, caller: Caller) -> Result<()> {
    let operation = Operation { conversation_id: summary.conversation_id.clone(), input };
    api.services.ingest(vec![operation], caller, None).await?;
    Ok(())
}
