//! Every route, in the order that the spec lists them.

mod ag_ui;
mod conversations;
mod events;
mod hooks;
mod jobs;
mod service;
mod summaries;
mod turns;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Api, stream};

pub fn all() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new()
        .routes(routes!(events::post_events))
        .routes(routes!(events::post_metadata))
        .routes(routes!(conversations::list_conversations))
        .routes(routes!(conversations::get_conversation, conversations::delete_conversation))
        .routes(routes!(turns::list_turns))
        .routes(routes!(turns::get_turn))
        .routes(routes!(turns::list_headlines))
        .routes(routes!(conversations::list_messages))
        .routes(routes!(conversations::get_durations))
        .routes(routes!(stream::get_stream))
        .routes(routes!(summaries::list_summaries))
        .routes(routes!(summaries::get_summary))
        .routes(routes!(summaries::get_context))
        .routes(routes!(hooks::post_claude_code))
        .routes(routes!(hooks::post_codex))
        .routes(routes!(ag_ui::post_ag_ui))
        .routes(routes!(jobs::list_jobs))
        .routes(routes!(jobs::retry_job))
        .routes(routes!(jobs::list_usage))
        .routes(routes!(service::get_health))
        .routes(routes!(service::get_readiness))
        .routes(routes!(service::get_metrics))
        .routes(routes!(service::get_spec))
        .routes(routes!(service::get_spec_json))
}
