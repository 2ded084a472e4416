//! Every route. The spec lists them in this order, in which their examples can be run one after another.

mod ag_ui;
mod context;
mod edits;
mod events;
mod export;
mod health;
mod hooks;
mod jobs;
mod list;
mod me;
mod messages;
mod pings;
mod reports;
mod rows;
mod stream;
mod summaries;
mod tasks;
mod turns;
mod users;

use super::registry::{Route, route};

pub fn all() -> Vec<Route> {
    vec![
        // Events
        route!(events::post_events),
        route!(events::post_metadata),
        // Conversations
        route!(list::list_conversations),
        route!(rows::get_conversation),
        route!(edits::edit_conversation),
        route!(edits::delete_conversation),
        route!(edits::mark_read),
        route!(messages::list_messages),
        route!(rows::get_durations),
        route!(stream::get_stream),
        // Turns
        route!(turns::list_turns),
        route!(turns::get_turn),
        route!(turns::list_headlines),
        // Summaries
        route!(summaries::list_summaries),
        route!(context::get_context),
        route!(summaries::get_summary),
        route!(summaries::edit_summary),
        route!(summaries::delete_summary),
        // Reports
        route!(reports::list_projects),
        route!(reports::get_counts),
        route!(reports::get_stats),
        // Tasks
        route!(tasks::set_schedule),
        route!(pings::ping_success),
        route!(pings::ping_signal),
        route!(tasks::list_tasks),
        route!(tasks::remove_schedule),
        // Hosts
        route!(hooks::post_reports),
        route!(hooks::post_claude_code),
        route!(hooks::post_codex),
        route!(ag_ui::post_ag_ui),
        // Jobs
        route!(jobs::list_jobs),
        route!(jobs::retry_job),
        route!(jobs::retry_jobs),
        route!(jobs::list_usage),
        // Data
        route!(export::export),
        route!(users::erase_user),
        // Service
        route!(me::get_me),
        route!(health::get_health),
        route!(health::get_readiness),
        route!(health::get_metrics),
    ]
}
