//! Tests of the API, through the real router, writer and store, in this process and on a clock that they move.

mod ag_ui;
mod hook_replays;
mod hooks;
mod jobs;
mod model_summaries;
mod personal_data;
mod postgres_upgrade;
mod report_property;
mod reports;
mod retention;
mod search;
mod summaries;
mod support;
mod webhooks;
