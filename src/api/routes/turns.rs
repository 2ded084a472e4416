//! Turns and their trails.

use std::collections::BTreeMap;

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::State;
use crate::api::params::{ConversationPath, Ids, Language, Paging, Query, TurnPath, Visible};
use crate::api::problem::{Problem, Result};
use crate::api::views::{Time, Timing, Voice, next_cursor, page};
use crate::config::Settings;
use crate::domain::clock::{self, Phase};
use crate::domain::event::Provenance;
use crate::domain::outcome::{OutcomeLine, OutcomeStatus};
use crate::store::TurnRecord;

/// One request and its reply.
#[derive(Serialize, ToSchema)]
pub struct Turn {
    #[schema(example = "t1")]
    turn_id: String,
    state: clock::State,
    #[schema(example = "web")]
    origin: String,
    /// The whole request.
    request: Option<String>,
    timing: Timing,
    #[schema(example = json!({"files_changed": 1}))]
    facts: BTreeMap<String, i64>,
    /// The files written, relative to the turn's `cwd` if they lie under it.
    #[schema(example = json!(["src/export.py"]))]
    files: Vec<String>,
    outcome: Option<OutcomeLine>,
    outcome_status: Option<OutcomeStatus>,
    /// The status in a sentence.
    outcome_detail: Option<String>,
    /// What the host reported with the end.
    error: Option<String>,
    task_id: Option<String>,
    /// The start, or the earliest event of a turn with no known start.
    started_at: Option<Time>,
    ended_at: Option<Time>,
    /// The timeline. Only when one turn is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    intervals: Option<Vec<Interval>>,
}

#[derive(Serialize, ToSchema)]
struct Interval {
    state: Phase,
    from: Time,
    /// Null while it lasts.
    to: Option<Time>,
}

#[derive(Serialize, ToSchema)]
struct Headline {
    #[schema(example = "Reading the parser")]
    text: String,
    provenance: Provenance,
    /// A subagent's role.
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    at: Time,
}

page!(TurnPage of Turn);
page!(HeadlinePage of Headline);

impl Turn {
    fn of(TurnRecord { stored, request, files }: TurnRecord, settings: &Settings, voice: Voice) -> Self {
        let turn = stored.turn;
        Self {
            state: turn.state(),
            origin: turn.origin().into(),
            request,
            timing: Timing::of(turn.tally(), voice),
            facts: turn.facts(settings),
            files: if settings.is_quiet(turn.origin()) { Vec::new() } else { files },
            outcome_status: turn.outcome.status,
            outcome_detail: turn.outcome.detail().map(String::from),
            started_at: turn.opened().map(|moment| Time(moment.0)),
            ended_at: turn.ended().map(|moment| Time(moment.0)),
            outcome: turn.outcome.line,
            error: turn.error,
            task_id: turn.task_id,
            turn_id: turn.id,
            intervals: None,
        }
    }
}

fn no_turn(id: &str) -> Problem {
    Problem::not_found(format!("the conversation has no turn {id:?}"))
}

/// List a conversation's turns
///
/// Newest first, by when each left the queue.
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}/turns", tag = "Turns", params(ConversationPath, Paging, Language),
    responses((status = 200, description = "A page of turns.", body = TurnPage))
)]
pub async fn list_turns(api: State, query: Query, Visible(row): Visible) -> Result<Json<TurnPage>> {
    let page = api.services.store.turns(&row.id, query.cursor()?.as_ref(), query.limit()?).await?;
    let next_cursor = next_cursor(&page, |last| {
        last.stored.turn.place().map(|place| (place.moment.0, place.moment.1, place.turn_id))
    });
    let voice = query.voice();
    let items = page.items.into_iter().map(|record| Turn::of(record, &api.services.settings, voice)).collect();
    Ok(Json(TurnPage { items, next_cursor }))
}

/// Get a turn, with its timeline
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}/turns/{turn_id}", tag = "Turns",
    params(ConversationPath, TurnPath, Language),
    responses((status = 200, description = "The turn.", body = Turn))
)]
pub async fn get_turn(api: State, query: Query, _: Visible, Ids([id, turn_id]): Ids<2>) -> Result<Json<Turn>> {
    let store = &api.services.store;
    let record = store.turn_record(&id, &turn_id).await?.ok_or_else(|| no_turn(&turn_id))?;
    let marks = store.marks(&id, &record.stored).await?;
    let view =
        |part: clock::Interval| Interval { state: part.phase, from: Time(part.from_ms), to: part.to_ms.map(Time) };
    let intervals = Some(clock::intervals(&marks).into_iter().map(view).collect());
    Ok(Json(Turn { intervals, ..Turn::of(record, &api.services.settings, query.voice()) }))
}

/// List a turn's headlines
///
/// The last `limit` that the row showed, oldest first: no pins, and no line twice in a row.
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}/turns/{turn_id}/headlines", tag = "Turns",
    params(
        ConversationPath, TurnPath,
        ("limit" = Option<u32>, Query, description = "How many of the latest; 50 by default.", minimum = 1, maximum = 500),
    ),
    responses((status = 200, description = "The trail.", body = HeadlinePage))
)]
pub async fn list_headlines(
    api: State,
    query: Query,
    _: Visible,
    Ids([id, turn_id]): Ids<2>,
) -> Result<Json<HeadlinePage>> {
    let (store, limit) = (&api.services.store, query.limit()?);
    let stored = store.turn(&id, &turn_id).await?.ok_or_else(|| no_turn(&turn_id))?;
    let trail = store.trail(&id, &stored, limit).await?.into_iter();
    let items = trail.map(|line| Headline {
        text: line.text,
        provenance: line.provenance,
        agent: line.agent,
        at: Time(line.at_ms),
    });
    Ok(Json(HeadlinePage { items: items.collect(), next_cursor: None }))
}
