//! Turns and their trails.

use axum::Json;
use axum::response::Response;

use crate::api::extract::{ConversationPath, Path, Permit, Query, TurnPath, need};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::domain::owner::Reach;
use crate::domain::turn::clock;
use crate::store::{ListedTurn, TurnRecord};
use crate::wire::figures::RenderContext;
use crate::wire::page::{self, Language, Page, Paging};
use crate::wire::problem::Problem;
use crate::wire::turn::{Headline, Turn};

/// The texts of one page. JSON can make a text six times as long, and a reply should stay within 64 MiB.
const PAGE_BYTES_MAX: usize = 10 << 20;

/// List a conversation's turns
///
/// Newest first, by when each left the queue. A page ends early once its texts reach 10 MiB.
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}/turns", tag = "Turns", params(ConversationPath, Paging, Language),
    responses((status = 200, description = "A page of turns.", body = Page<Turn>))
)]
pub async fn list_turns(
    permit: Permit<need::Read>,
    api: State,
    Path(ConversationPath { conversation_id }): Path<ConversationPath>,
    query: Query,
) -> Result<Response> {
    api.visible_owner(&conversation_id, permit.reach()).await?;
    let store = &api.services.store;
    let after = query.paging.position()?;
    let listed = store.turns(&conversation_id, after.as_ref(), query.paging.limit()?, PAGE_BYTES_MAX).await?;
    let room = api.reply_room(&permit.grant, listed.turns.iter().map(|turn| turn.bytes).sum()).await?;
    let records = store.turn_records(&conversation_id, listed.turns).await?;
    let context = query.context();
    let turns = records.into_iter().map(|record| Turn { reply: None, ..turn(record, context) }).collect();
    Ok(room.json(|| Page::new(turns, listed.next.as_ref().map(page::cursor)).with_warnings(query.warnings.clone())))
}

/// Get a turn, with its reply and its timeline
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}/turns/{turn_id}", tag = "Turns", params(TurnPath, Language),
    responses((status = 200, description = "The turn.", body = Turn))
)]
pub async fn get_turn(
    permit: Permit<need::Read>,
    api: State,
    Path(path): Path<TurnPath>,
    query: Query,
) -> Result<Response> {
    let store = &api.services.store;
    let listed = visible_turn(&api, &path, permit.reach()).await?;
    let room = api.reply_room(&permit.grant, listed.bytes).await?;
    let marks = store.marks(&path.conversation_id, &listed.stored).await?;
    let record = store.turn_records(&path.conversation_id, vec![listed]).await?.pop().ok_or_else(|| no_turn(&path))?;
    Ok(room.json(|| Turn {
        intervals: Some(clock::intervals(&marks).into_iter().map(Into::into).collect()),
        warnings: query.warnings.clone(),
        ..turn(record, query.context())
    }))
}

/// List a turn's headlines
///
/// The last `limit` that the row showed, oldest first: no pins, and no line twice in a row.
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}/turns/{turn_id}/headlines", tag = "Turns",
    params(
        TurnPath,
        ("limit" = Option<u32>, Query, description = "How many of the latest; 50 by default.", minimum = 1, maximum = 500),
    ),
    responses((status = 200, description = "The trail.", body = Page<Headline>))
)]
pub async fn list_headlines(
    permit: Permit<need::Read>,
    api: State,
    Path(path): Path<TurnPath>,
    query: Query,
) -> Result<Json<Page<Headline>>> {
    let limit = query.paging.limit()?;
    let listed = visible_turn(&api, &path, permit.reach()).await?;
    let trail = api.services.store.trail(&path.conversation_id, &listed.stored, limit).await?;
    Ok(Json(Page::new(trail.into_iter().map(Into::into).collect(), None).with_warnings(query.warnings)))
}

pub fn turn(record: TurnRecord, context: RenderContext) -> Turn {
    let TurnRecord { stored, request, reply, output, files } = record;
    Turn { request, reply, output_tail: output, files, ..Turn::of(&stored.turn, context) }
}

async fn visible_turn(api: &Api, path: &TurnPath, reach: &Reach) -> Result<ListedTurn> {
    api.visible_owner(&path.conversation_id, reach).await?;
    api.services.store.turn(&path.conversation_id, &path.turn_id).await?.ok_or_else(|| no_turn(path))
}

fn no_turn(path: &TurnPath) -> Problem {
    Problem::not_found(format!("the conversation has no turn {:?}", path.turn_id))
}
