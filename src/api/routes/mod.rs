//! Every route. The spec lists them in this order, in which their examples can be run one after another.

mod edits;
mod events;
mod health;
mod hooks;
mod list;
mod me;
mod messages;
mod rows;
mod stream;
mod turns;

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
        //
        // Reports
        //
        // Tasks
        //
        // Hosts
        route!(hooks::post_reports),
        route!(hooks::post_claude_code),
        route!(hooks::post_codex),
        // Jobs
        //
        // Data
        //
        // Service
        route!(me::get_me),
        route!(health::get_health),
        route!(health::get_readiness),
        route!(health::get_metrics),
    ]
}
