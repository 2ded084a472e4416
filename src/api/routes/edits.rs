//! What a person does to a row: editing it, marking it read and deleting it.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;

use super::rows::row_reply;
use crate::api::extract::{ConversationPath, Path, Permit, Query, Upload, need, no_conversation};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::base::id::ConversationId;
use crate::domain::fold::Input;
use crate::domain::owner::Reach;
use crate::domain::verdict::Verdict;
use crate::wire::edit::Edit;
use crate::wire::input::lenient;
use crate::wire::page::{Language, Reader};
use crate::wire::problem::Problem;
use crate::wire::row::Row;
use crate::writer::{Caller, Operation};

/// Edit a conversation
///
/// Changes the fields that are given, and answers with the row. A viewer token with the claim `edit` may edit the rows
/// of its own user, but not move them.
#[utoipa::path(
    patch, path = "/v1/conversations/{conversation_id}", tag = "Conversations", params(ConversationPath, Reader, Language),
    request_body(content = Edit, example = json!({"title": "VAT export", "pinned": true, "tags": ["billing"]})),
    responses((status = 200, description = "The row as it now stands.", body = Row))
)]
pub async fn edit_conversation(
    permit: Permit<need::Edit>,
    api: State,
    Path(ConversationPath { conversation_id }): Path<ConversationPath>,
    mut query: Query,
    upload: Upload,
) -> Result<Json<Row>> {
    let caller = changing_caller(&api, &permit, &conversation_id).await?;
    let body = upload.read_object(&api, |fields| Some(lenient::read::<Edit>(fields)?.into_update(fields)))?;
    query.warnings.extend(body.warnings);
    change(&api, &conversation_id, Input::Edit(Box::new(body.value)), caller).await?;
    row_reply(&api, &conversation_id, permit.reach(), query).await
}

/// Delete a conversation
///
/// Its turns, messages, summaries, jobs and share of the totals go too. Its late events are ignored for 7 days, unless
/// a start, a posted outcome or a `conversation.updated` dated after the deletion begins it afresh. A viewer token with
/// the claim `edit` may delete the rows of its own user.
#[utoipa::path(
    delete, path = "/v1/conversations/{conversation_id}", tag = "Conversations",
    params(("conversation_id" = ConversationId, Path, description = "The conversation's id, percent-encoded.", example = "c2")),
    responses((status = 204, description = "Deleted."))
)]
pub async fn delete_conversation(
    permit: Permit<need::Delete>,
    api: State,
    Path(ConversationPath { conversation_id }): Path<ConversationPath>,
) -> Result<StatusCode> {
    let caller = changing_caller(&api, &permit, &conversation_id).await?;
    if change(&api, &conversation_id, Input::Delete, caller).await?.is_applied() {
        return Ok(StatusCode::NO_CONTENT);
    }
    Err(no_conversation(&conversation_id))
}

/// Mark a conversation read
///
/// Marks the row read as it stands, for a viewer token's user or else for `reader`. It turns unread again when a wait
/// opens, a turn ends or an outcome arrives.
#[utoipa::path(
    post, path = "/v1/conversations/{conversation_id}/read", tag = "Conversations",
    params(
        ConversationPath,
        ("reader" = Option<String>, Query, description = "Who has read it. A viewer token always reads as its own user.", example = "u1"),
        Language,
    ),
    responses((status = 200, description = "The row as it now stands.", body = Row))
)]
pub async fn mark_read(
    permit: Permit<need::Read>,
    api: State,
    Path(ConversationPath { conversation_id }): Path<ConversationPath>,
    query: Query,
) -> Result<Json<Row>> {
    api.visible_owner(&conversation_id, permit.reach()).await?;
    let Some(reader) = query.reader.clone() else {
        return Err(Problem::bad_parameter("reader", "is required, or a viewer token that has a user"));
    };
    change(&api, &conversation_id, Input::MarkRead(reader), permit.caller.clone()).await?;
    row_reply(&api, &conversation_id, permit.reach(), query).await
}

/// The caller as the fold is to judge it. A viewer changes only their own rows, whatever projects they can read.
async fn changing_caller<P>(api: &Api, permit: &Permit<P>, id: &ConversationId) -> Result<Caller> {
    let owner = api.visible_owner(id, permit.reach()).await?;
    let mut caller = permit.caller.clone();
    if permit.grant.is_viewer() {
        caller.reach = Arc::new(Reach::Only { projects: Vec::new(), user_id: permit.grant.user_id().cloned() });
        if !caller.reach.covers(&owner) {
            return Err(Problem::forbidden("a viewer token may change only the conversations of its own user"));
        }
    }
    Ok(caller)
}

async fn change(api: &Api, id: &ConversationId, input: Input, caller: Caller) -> Result<Verdict> {
    let operation = Operation { conversation_id: id.clone(), input };
    let receipt = api.services.ingest(vec![operation], caller, None).await?;
    receipt.verdicts.first().copied().ok_or_else(|| Problem::internal("the writer gave no verdict"))
}
