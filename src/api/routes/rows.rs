//! One row, and totals.

use axum::Json;

use crate::api::extract::{ConversationPath, Path, Permit, Query, need, no_conversation};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::api::stream::durations_reply;
use crate::base::id::{ConversationId, TaskId};
use crate::domain::owner::Reach;
use crate::domain::totals::Account;
use crate::wire::figures::{Durations, DurationsQuery};
use crate::wire::page::{Language, Paging, Reader};
use crate::wire::problem::Problem;
use crate::wire::row::Row;

/// Get a conversation's row
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}", tag = "Conversations", params(ConversationPath, Reader, Language),
    responses((status = 200, description = "The row.", body = Row))
)]
pub async fn get_conversation(
    permit: Permit<need::Read>,
    api: State,
    Path(path): Path<ConversationPath>,
    query: Query,
) -> Result<Json<Row>> {
    row_reply(&api, &path.conversation_id, permit.reach(), query).await
}

pub async fn row_reply(api: &Api, id: &ConversationId, reach: &Reach, query: Query) -> Result<Json<Row>> {
    let stored = api.services.store.row(id, reach).await?.ok_or_else(|| no_conversation(id))?;
    let row = Row::of(&stored, query.context());
    Ok(Json(Row { warnings: query.warnings, ..row }))
}

/// Get a total
///
/// For exactly one of `conversation_id` and `project_id`. An unknown one is a complete zero.
#[utoipa::path(
    get, path = "/v1/durations", tag = "Conversations", params(DurationsQuery, Paging, Language),
    responses((status = 200, description = "The total, and a page of its tasks.", body = Durations))
)]
pub async fn get_durations(
    permit: Permit<need::Read>,
    api: State,
    query: Query<DurationsQuery>,
) -> Result<Json<Durations>> {
    let account = match (query.conversation_id.clone(), query.project_id.clone()) {
        (Some(conversation_id), None) => Account::Conversation(conversation_id),
        (None, Some(project_id)) => Account::Project(project_id),
        _ => return Err(Problem::bad_parameter("give", "exactly one of conversation_id and project_id")),
    };
    let after = query.paging.position::<[TaskId; 1]>()?.map(|[task_id]| task_id);
    let totals = api.services.store.durations(&account, permit.reach(), after, query.paging.limit()?).await?;
    let durations = durations_reply(totals, query.context());
    Ok(Json(Durations { warnings: query.warnings, ..durations }))
}
