//! Rows, their messages and their totals.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::body::work_on;
use crate::api::params::{self, ConversationPath, Ids, LIMIT_MAX, Language, Owners, Paging, Query, Visible};
use crate::api::problem::{Problem, Result};
use crate::api::views::{Durations, MessagePage, Row, json_reply, write_json};
use crate::api::{State, stream};
use crate::domain::listed::listed;
use crate::domain::tally::Account;
use crate::store::{Filter, Position};
use crate::writer::{Caller, Operation};

const ROW_BYTES_GUESS: usize = 1024;

listed!(Archived { False = "false", True = "true", Any = "any" });
listed!(Sort { Updated = "updated", Attention = "attention" });

#[derive(Serialize, ToSchema)]
struct RowPage<'a> {
    items: Vec<Row<'a>>,
    /// Pass it as `cursor` for the next page. Null on the last.
    next_cursor: Option<String>,
    /// Pass the first page's to `/v1/stream` as `cursor`, and no later change is missed.
    stream_cursor: String,
}

/// List conversations
///
/// Newest first, by `updated_at`. No message body is read unless `detail_id` asks for it.
#[utoipa::path(
    get, path = "/v1/conversations", tag = "Conversations",
    params(
        Owners,
        ("task_id" = Option<String>, Query, description = "Only conversations with a turn of this task."),
        ("state" = Option<String>, Query, description = "A comma list of states.", example = "running,waiting"),
        ("origin" = Option<String>, Query, description = "A comma list of origins.", example = "web,hook"),
        ("archived" = inline(Option<Archived>), Query, description = "Whether to list archived rows; false by default."),
        ("q" = Option<String>, Query, description = "Plain words. Each must begin a word of the title, a request or an outcome."),
        ("sort" = inline(Option<Sort>), Query, description = "`attention` puts waiting rows first, the longest wait on top, then failed and interrupted ones."),
        ("detail_id" = Option<Vec<String>>, Query, description = "Up to 20 rows that also get their first 500 messages."),
        Paging, Language,
    ),
    responses((status = 200, description = "A page of rows.", body = RowPage))
)]
pub async fn list_conversations(api: State, Extension(caller): Extension<Caller>, query: Query) -> Result<Response> {
    let filter = Filter {
        project_id: query.id("project_id")?,
        user_id: query.id("user_id")?,
        task_id: query.id("task_id")?,
        states: query.words("state")?.iter().map(|word| params::listed("state", word)).collect::<Result<_>>()?,
        origins: query.words("origin")?,
        archived: Some(query.listed("archived")?.unwrap_or(Archived::False))
            .filter(|it| *it != Archived::Any)
            .map(|it| it == Archived::True),
        terms: query.terms()?,
        by_attention: query.listed("sort")? == Some(Sort::Attention),
    };
    let (after, limit, detail_ids) = (query.cursor::<Position>()?, query.limit()?, query.ids("detail_id")?);
    if after.as_ref().is_some_and(|after| !filter.takes(after)) {
        return Err(params::bad_cursor());
    }
    let store = &api.services.store;
    // Before the rows, so that the stream repeats a change rather than misses it.
    let stream_cursor = stream::cursor(store, store.version().await?);
    let (rows, next) = store.list(&filter, &caller.reach, after.as_ref(), limit).await?;
    let mut body = Vec::with_capacity((rows.len() + 1) * ROW_BYTES_GUESS);
    write_json(
        &mut body,
        &RowPage { items: Vec::new(), next_cursor: next.map(|next| params::cursor(&next)), stream_cursor },
    );
    let closing = body.split_off(r#"{"items":["#.len());
    let (voice, mut spent_bytes) = (query.voice(), 0);
    for (index, row) in rows.iter().enumerate() {
        body.extend((index > 0).then_some(b','));
        if detail_ids.contains(&row.id) {
            let (stored, messages) = (row.parse()?, store.messages(&row.id, None, LIMIT_MAX, &mut spent_bytes).await?);
            let mut item = Row::of(&stored, voice);
            work_on(spent_bytes as usize, || {
                item.messages = Some(MessagePage::of(messages));
                write_json(&mut body, &item);
            });
        } else {
            api.rows.write(&mut body, &row.json, voice)?;
        }
    }
    body.extend(closing);
    Ok(json_reply(body))
}

/// Get a conversation's row
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}", tag = "Conversations", params(ConversationPath, Language),
    responses((status = 200, description = "The row.", body = Row))
)]
pub async fn get_conversation(query: Query, Visible(row): Visible) -> Response {
    Json(Row::of(&row, query.voice())).into_response()
}

/// Delete a conversation
///
/// Its turns, messages, summaries, jobs and share of the totals go too. Its late events are ignored for 7 days, unless
/// a start, a posted outcome or a `conversation.updated` dated after the deletion begins it afresh.
#[utoipa::path(
    delete, path = "/v1/conversations/{conversation_id}", tag = "Conversations", params(ConversationPath),
    responses((status = 204, description = "Deleted."))
)]
pub async fn delete_conversation(
    api: State,
    Extension(caller): Extension<Caller>,
    _: Visible,
    Ids([id]): Ids<1>,
) -> Result<StatusCode> {
    let ignored = api.services.writer.submit(vec![Operation::Delete(id.clone())], caller, None).await?;
    if ignored == [None] { Ok(StatusCode::NO_CONTENT) } else { Err(params::no_conversation(&id)) }
}

/// List a conversation's messages
///
/// Oldest first, by `at` and then by receipt. A page ends early once its bodies reach 64 MiB.
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}/messages", tag = "Conversations", params(ConversationPath, Paging),
    responses((status = 200, description = "A page of messages.", body = MessagePage))
)]
pub async fn list_messages(api: State, query: Query, Visible(row): Visible) -> Result<Response> {
    let mut bytes = 0;
    let page = api.services.store.messages(&row.id, query.cursor()?, query.limit()?, &mut bytes).await?;
    Ok(work_on(bytes as usize, || Json(MessagePage::of(page)).into_response()))
}

/// Get a total
///
/// For exactly one of `conversation_id` and `project_id`. An unknown one is a complete zero.
#[utoipa::path(
    get, path = "/v1/durations", tag = "Conversations",
    params(
        ("conversation_id" = Option<String>, Query, description = "The conversation to total."),
        ("project_id" = Option<String>, Query, description = "The project to total.", example = "shop"),
        Paging, Language,
    ),
    responses((status = 200, description = "The total, and a page of its tasks.", body = Durations))
)]
pub async fn get_durations(api: State, Extension(caller): Extension<Caller>, query: Query) -> Result<Json<Durations>> {
    let account = match (query.id("conversation_id")?, query.id("project_id")?) {
        (Some(id), None) => Account::Conversation(id),
        (None, Some(id)) => Account::Project(id),
        _ => return Err(Problem::bad_parameter("give", "exactly one of conversation_id and project_id")),
    };
    let after = query.cursor::<(String,)>()?.map(|after| after.0);
    let totals = api.services.store.durations(&account, &caller.reach, after.as_deref(), query.limit()?).await?;
    Ok(Json(Durations::of(totals, query.voice())))
}
