//! Delivers a spool's outbox, in order. What cannot be delivered now stays; what never can is set aside.

use anyhow::{Result, bail};
use reqwest::{Method, StatusCode};
use serde_json::json;

use super::client::{self, Client};
use super::queue::{Lock, Queue};
use super::spool::{Health, Parcel, Spool};
use crate::base::time::Clock;
use crate::hosts::Report;

/// A request is one commit, so these keep a backlog from holding up the service's other writers.
const BATCH_REPORTS_MAX: usize = 100;
const BATCH_BYTES_MAX: usize = 1 << 20;
/// A service whose database is away answers 503. A parcel that gets this many 500s in a row is itself the cause.
const SERVER_ERRORS_MAX: u32 = 10;

/// Lines taken from the outbox. Those that were not delivered go back, also when a delivery is cut off.
struct Taken<'a> {
    outbox: &'a Queue,
    lines: Vec<String>,
    done: usize,
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        if self.done > 0 {
            // If this fails the lines are delivered again, and the service knows them for repeats.
            self.outbox.keep_only(&self.lines[self.done..]).ok();
        }
    }
}

/// Delivers what waits now, and returns the reports that ended a turn or a session. Does nothing while another
/// process is delivering.
pub async fn deliver(spool: &Spool, client: &Client) -> Result<Vec<Report>> {
    let Some(_lock) = Lock::try_take(&spool.path("courier.lock")) else { return Ok(Vec::new()) };
    let before = spool.health();
    let mut health = Health { trouble: None, is_unauthorized: false, ..before.clone() };
    let result = deliver_taken(spool, client, &mut health).await;
    if let Err(error) = &result {
        health.trouble = Some(format!("{error:#}"));
        health.is_unauthorized = matches!(client::status(error), Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN));
    }
    if health != before {
        spool.set_health(&health)?;
    }
    result
}

async fn deliver_taken(spool: &Spool, client: &Client, health: &mut Health) -> Result<Vec<Report>> {
    let mut taken = Taken { outbox: &spool.outbox, lines: spool.outbox.take()?, done: 0 };
    let mut endings = Vec::new();
    // The lines before this one were refused together, so they go one by one until the culprit is found.
    let mut singly_until = 0;
    while taken.done < taken.lines.len() {
        let rest = &taken.lines[taken.done..];
        let batch = next_batch(if taken.done < singly_until { &rest[..1] } else { rest });
        if batch.is_empty() {
            // A line that cannot be read was torn by a kill or a full disk.
            taken.done += 1;
            continue;
        }
        let Err(error) = post(client, &batch).await else {
            taken.done += batch.len();
            health.server_errors = 0;
            endings.extend(batch.into_iter().filter_map(ending));
            continue;
        };
        let is_server_error = client::status(&error) == Some(StatusCode::INTERNAL_SERVER_ERROR);
        if !client::is_final(&error) && !is_server_error {
            return Err(error);
        }
        // A service that refuses an empty batch too has a quarrel with the token or the address, not with a parcel.
        probe(client, &batch[0]).await?;
        if batch.len() > 1 {
            singly_until = taken.done + batch.len();
            continue;
        }
        if is_server_error && health.server_errors < SERVER_ERRORS_MAX {
            health.server_errors += 1;
            return Err(error);
        }
        health.last_refusal = Some(format!("{error:#}"));
        health.server_errors = 0;
        spool.add_lines(&spool.refused, &rest[..1]).ok();
        taken.done += 1;
    }
    Ok(endings)
}

/// One parcel of events, or a run of reports. Empty if the first line cannot be read.
fn next_batch(lines: &[String]) -> Vec<Parcel> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    for line in lines.iter().take(BATCH_REPORTS_MAX) {
        bytes += line.len();
        match serde_json::from_str(line) {
            Ok(events @ Parcel::Events { .. }) if batch.is_empty() => return vec![events],
            Ok(report @ Parcel::Report(_)) if batch.is_empty() || bytes <= BATCH_BYTES_MAX => batch.push(report),
            _ => break,
        }
    }
    batch
}

fn ending(parcel: Parcel) -> Option<Report> {
    let Parcel::Report(report) = parcel else { return None };
    report.hook.event.changes_notes().then_some(*report)
}

async fn post(client: &Client, batch: &[Parcel]) -> Result<()> {
    let mut reports = Vec::new();
    for parcel in batch {
        match parcel {
            Parcel::Events { events } => return post_json(client, "events", &json!(events)).await,
            Parcel::Report(report) => reports.push(report),
        }
    }
    post_json(client, "hooks", &json!({"sent_at": Clock::default().now(), "reports": reports})).await
}

async fn probe(client: &Client, like: &Parcel) -> Result<()> {
    let probed = match like {
        Parcel::Events { .. } => post(client, &[Parcel::Events { events: Vec::new() }]).await,
        Parcel::Report(_) => post(client, &[]).await,
    };
    if probed.as_ref().is_err_and(|error| client::status(error) == Some(StatusCode::NOT_FOUND)) {
        bail!("{} is not turnline, or is a release too old for `turnline hook`", client.base());
    }
    probed
}

/// Only a JSON reply counts as delivery, since a captive portal answers 200 to anything.
async fn post_json(client: &Client, route: &str, body: &serde_json::Value) -> Result<()> {
    client.call::<serde_json::Map<_, _>>(client.request(Method::POST, &[route]).json(body)).await?;
    Ok(())
}
