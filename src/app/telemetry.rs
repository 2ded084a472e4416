//! Sets up the log and the metrics, once for the process.

use std::io::IsTerminal;
use std::sync::LazyLock;
use std::time::Duration;

use metrics::{describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config::{Log, LogFormat};

const BUCKETS_SECONDS: [f64; 14] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0];
/// Samples are held singly until they are put in their buckets.
const UPKEEP: Duration = Duration::from_secs(1);

/// Text from outside is logged as string fields, which both formats quote and escape.
pub fn log(settings: &Log) {
    let level = settings.level.parse().unwrap_or(Level::INFO);
    // Libraries log statements and headers at the finer levels.
    let filter = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level).with_default(level.min(Level::WARN));
    let lines =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let lines = match settings.format {
        LogFormat::Text => {
            lines.with_ansi(std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()).boxed()
        }
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(filter).init();
}

/// The process's one recorder, which the first call installs.
pub fn metrics() -> PrometheusHandle {
    static HANDLE: LazyLock<PrometheusHandle> = LazyLock::new(|| {
        let builder = PrometheusBuilder::new().set_buckets(&BUCKETS_SECONDS).expect("there are buckets");
        let handle = builder.install_recorder().expect("nothing else installs a recorder");
        describe_metrics();
        handle
    });
    HANDLE.clone()
}

pub async fn keep_metrics_small(handle: PrometheusHandle) {
    loop {
        tokio::time::sleep(UPKEEP).await;
        handle.run_upkeep();
    }
}

fn describe_metrics() {
    describe_counter!("turnline_events_total", "Events by type, and by whether they were applied or why not.");
    describe_counter!("turnline_leases_lost_total", "Leases given up, by cause.");
    describe_counter!("turnline_job_attempts_total", "Attempts at model jobs, by kind and result.");
    describe_counter!("turnline_model_prompt_tokens_total", "Tokens sent to models.");
    describe_counter!("turnline_model_completion_tokens_total", "Tokens that models wrote, reasoning included.");
    describe_counter!("turnline_webhook_overflow_total", "Deliveries given up because too many were waiting.");
    describe_histogram!("turnline_request_seconds", "Time to the response headers, by route and status class.");
    describe_histogram!("turnline_commit_seconds", "Time to load, fold, save and commit one batch.");
    describe_histogram!("turnline_model_seconds", "Time of one attempt's model calls.");
    describe_gauge!("turnline_write_queue_depth", "Requests waiting for the writer.");
    describe_gauge!("turnline_stream_clients", "Open streams.");
    describe_gauge!("turnline_jobs", "Stored jobs by kind and status, across all replicas.");
    describe_gauge!("turnline_database_up", "Whether the database answered this scrape.");
    describe_gauge!("turnline_model_up", "Whether a role's model answered its latest call.");
    describe_gauge!("turnline_stalled_loops", "Background loops that have stopped making progress.");
}
