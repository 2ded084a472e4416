//! Figures over many conversations.

use axum::Json;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use crate::api::extract::{Permit, Query, need};
use crate::api::reply::Result;
use crate::api::state::State;
use crate::domain::owner::Owner;
use crate::domain::totals::Part;
use crate::service::stats::Report;
use crate::store::ProjectRange;
use crate::wire::figures::{Timing, Usage};
use crate::wire::page::{self, Language, Page, Paging};
use crate::wire::problem::Problem;
use crate::wire::reports::{Counts, CountsQuery, Project, ProjectsQuery, Stats, StatsFormat, StatsQuery};
use crate::wire::time::Time;

/// List projects
///
/// Those that have a conversation, in the order of their ids. A viewer sees their own part of a project, unless the
/// token grants all of it.
#[utoipa::path(
    get, path = "/v1/projects", tag = "Reports", params(ProjectsQuery, Paging, Language),
    responses((status = 200, description = "A page of projects.", body = Page<Project>))
)]
pub async fn list_projects(
    permit: Permit<need::Read>,
    api: State,
    query: Query<ProjectsQuery>,
) -> Result<Json<Page<Project>>> {
    let part = query.q.as_deref().unwrap_or_default().trim();
    let after = query.paging.position()?.unwrap_or_default();
    let range = ProjectRange { part, after: &after, limit: query.paging.limit()? };
    let found = api.services.store.projects(permit.reach(), range).await?;
    let next_cursor = if found.more { found.items.last().map(|last| page::cursor(&last.id)) } else { None };
    let context = query.context();
    let mut items = Vec::new();
    for project in found.items {
        items.push(Project {
            project_id: project.id,
            conversations: project.totals.get(Part::Conversations),
            attention: project.totals.get(Part::Attention),
            timing: Timing::of(&project.totals, context),
            usage: Usage::of(&project.totals),
            updated_at: project.updated_at.map(Time),
        });
    }
    Ok(Json(Page::new(items, next_cursor).with_warnings(query.warnings)))
}

/// Count conversations
///
/// In all, by state, and those that need a person. It costs the same however many there are.
#[utoipa::path(
    get, path = "/v1/counts", tag = "Reports", params(CountsQuery),
    responses((status = 200, description = "The counts.", body = Counts))
)]
pub async fn get_counts(permit: Permit<need::Read>, api: State, query: Query<CountsQuery>) -> Result<Json<Counts>> {
    let filter = Owner { project_id: query.own.project_id, user_id: query.own.user_id };
    let totals = api.services.store.counts(&filter, permit.reach()).await?;
    Ok(Json(Counts::of(&totals, query.warnings)))
}

/// Report time, turns and usage
///
/// Time is split exactly at midnight in `tz`. A turn, with its usage, counts on the day it started.
#[utoipa::path(
    get, path = "/v1/stats", tag = "Reports", params(StatsQuery),
    responses((status = 200, description = "The report.", content((Stats = "application/json"), (String = "text/csv"))))
)]
pub async fn get_stats(permit: Permit<need::Read>, api: State, query: Query<StatsQuery>) -> Result<Response> {
    let format = query.format;
    let report = Report::new(query.own, api.services.clock.now())?;
    let stats = Stats { warnings: query.warnings, ..report.read(&api.services.store, permit.reach()).await? };
    if format != Some(StatsFormat::Csv) {
        return Ok(Json(stats).into_response());
    }
    let sheet = stats.to_csv().map_err(|error| Problem::internal(error.to_string()))?;
    let disposition = format!("attachment; filename=\"turnline-{}-to-{}.csv\"", stats.from, stats.to);
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &disposition)], sheet).into_response())
}
