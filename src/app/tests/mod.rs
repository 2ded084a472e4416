//! Tests of the API, through the real router, writer and store, in this process and on a clock that they move.

mod access;
mod ag_ui;
mod bodies;
mod edits;
mod events;
mod guard;
mod hook_replays;
mod hooks;
mod jobs;
mod large_requests;
mod lines;
mod lists;
mod model_summaries;
mod personal_data;
mod pings;
mod postgres_upgrade;
mod report_property;
mod reports;
mod retention;
mod schedules;
mod search;
mod spec;
mod stream;
mod summaries;
mod support;
mod webhooks;
