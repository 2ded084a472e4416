//! The list of conversations.

use std::collections::HashMap;

use axum::response::Response;

use super::messages::{MESSAGE_BYTES_MAX, message_page};
use crate::api::extract::{Permit, Query, need};
use crate::api::reply::Result;
use crate::api::shared_pages::WantedPage;
use crate::api::state::{Api, State};
use crate::api::stream::Cursor;
use crate::base::id::ConversationId;
use crate::base::named::Named;
use crate::domain::owner::Owner;
use crate::domain::search::Terms;
use crate::domain::state;
use crate::store::{ListFilter, ListPosition, ListedRow, MessageSpan, UnreadFilter};
use crate::wire::figures::RenderContext;
use crate::wire::list::{Archived, ListQuery, RowPage, Sort};
use crate::wire::output::write_json;
use crate::wire::page::{self, LIMIT_MAX, Language, Paging, Reader};
use crate::wire::problem::Problem;
use crate::wire::query::{bounded, comma_list};
use crate::wire::row::Row;

/// What a row's JSON holds beyond its stored text.
const ROW_EXTRA_BYTES: usize = 1024;

/// List conversations
///
/// Newest first, by `updated_at`. No message body is read unless `detail_id` asks for it. Those bodies share a bound of
/// 64 MiB, beyond which a row's `messages` has a `next_cursor` for the messages route.
#[utoipa::path(
    get, path = "/v1/conversations", tag = "Conversations", params(ListQuery, Reader, Paging, Language),
    responses((status = 200, description = "A page of rows.", body = RowPage))
)]
pub async fn list_conversations(permit: Permit<need::Read>, api: State, query: Query<ListQuery>) -> Result<Response> {
    let filter = filter(&query)?;
    let detail_ids = bounded("detail_id", query.detail_id.clone().unwrap_or_default())?;
    let after = query.paging.position::<ListPosition>()?;
    if after.as_ref().is_some_and(|after| !filter.takes(after)) {
        return Err(page::bad_cursor());
    }
    let store = &api.services.store;
    // It is taken before the rows, so that the stream repeats a change rather than misses it.
    let stream_cursor = Cursor::from(store.head().await?).to_string();
    let wanted = WantedPage { filter, reach: permit.reach().clone(), after, limit: query.paging.limit()? };
    let listed = api.shared_pages.get(store, &wanted).await?;
    let next_cursor = listed.next.as_ref().map(page::cursor);
    let mut page = RowPage { items: Vec::new(), next_cursor, stream_cursor, warnings: query.warnings.clone() };

    let spans = message_spans(&api, &listed.rows, &detail_ids).await?;
    let row_bytes: usize = listed.rows.iter().map(|row| row.json.len() + ROW_EXTRA_BYTES).sum();
    let message_bytes: usize = spans.values().map(|span| span.bytes).sum();
    let room = api.reply_room(&permit.grant, row_bytes + message_bytes).await?;
    let context = query.context();
    if wanted.filter.terms.is_none() && spans.is_empty() {
        return Ok(room.write_json(|body| write_plain_page(body, &api, &page, &listed.rows, context)));
    }

    let rows: Vec<_> = listed.rows.iter().filter_map(ListedRow::parse).collect();
    let mut matches = match &wanted.filter.terms {
        Some(terms) => store.matches(&rows, terms, &api.services.vault.current()).await?,
        None => Default::default(),
    };
    for row in &rows {
        let mut item = Row::of(row, context);
        item.search_match = matches.remove(&row.id).map(Into::into);
        if let Some(span) = spans.get(&row.id) {
            item.messages = Some(message_page(store.messages(&row.id, span).await?, span));
        }
        page.items.push(item);
    }
    Ok(room.json(|| page))
}

/// Writes a page that has no items yet, with these rows as its items.
fn write_plain_page(body: &mut Vec<u8>, api: &Api, page: &RowPage, rows: &[ListedRow], context: RenderContext) {
    write_json(body, page);
    let closing = body.split_off(r#"{"items":["#.len());
    api.rendered_rows.write(body, rows, context);
    body.extend(closing);
}

/// Which messages each of the rows that `detail_id` names will get. Earlier rows are served first.
async fn message_spans(
    api: &Api,
    rows: &[ListedRow],
    detail_ids: &[ConversationId],
) -> Result<HashMap<ConversationId, MessageSpan>> {
    let mut spans = HashMap::new();
    let mut bytes_left = MESSAGE_BYTES_MAX;
    for row in rows.iter().filter(|row| detail_ids.contains(&row.id)) {
        let span = api.services.store.message_span(&row.id, Default::default(), LIMIT_MAX, bytes_left).await?;
        bytes_left -= span.bytes;
        spans.insert(row.id.clone(), span);
    }
    Ok(spans)
}

fn filter(query: &Query<ListQuery>) -> Result<ListFilter> {
    let archived = match query.archived {
        Some(Archived::True) => Some(true),
        Some(Archived::Any) => None,
        // A row that needs a person should not stay hidden for having been archived.
        None if query.attention == Some(true) => None,
        None | Some(Archived::False) => Some(false),
    };
    let unread = match (query.unread, &query.reader) {
        (None, _) => None,
        (Some(is_unread), Some(reader)) => Some(UnreadFilter { reader: reader.clone(), is_unread }),
        (Some(_), None) => return Err(Problem::bad_parameter("unread", "needs reader, or a viewer token with a user")),
    };
    let terms = Terms::parse(query.q.as_deref().unwrap_or_default());
    Ok(ListFilter {
        owner: Owner { project_id: query.project_id.clone(), user_id: query.user_id.clone() },
        task_id: query.task_id.clone(),
        states: states(query.state.as_deref().unwrap_or_default())?,
        origins: comma_list("origin", query.origin.as_deref().unwrap_or_default())?,
        tags: tags(query.tag.as_deref().unwrap_or_default())?,
        archived,
        pinned: query.pinned,
        attention: query.attention,
        unread,
        since: query.since.map(|since| since.0),
        until: query.until.map(|until| until.0),
        terms: terms.map_err(|error| Problem::bad_parameter("q", error))?,
        by_attention: query.sort == Some(Sort::Attention),
    })
}

fn states(sent: &[String]) -> Result<Vec<state::State>> {
    let unknown = || Problem::bad_parameter("state", format!("must be one of {}", state::State::list()));
    let mut states = Vec::new();
    for word in comma_list("state", sent)? {
        states.push(state::State::parse(&word).ok_or_else(unknown)?);
    }
    // Two spellings may name one state.
    states.sort();
    states.dedup();
    Ok(states)
}

fn tags(sent: &[String]) -> Result<Vec<String>> {
    if sent.iter().any(|tag| tag.contains(char::is_control)) {
        return Err(Problem::bad_parameter("tag", "may hold no control character"));
    }
    bounded("tag", sent.iter().map(|tag| tag.trim().to_owned()).collect())
}
