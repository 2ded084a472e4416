//! Delivers a spool's outbox, in order. What cannot be delivered now stays; what never can is set aside.

use anyhow::{Result, bail};
use reqwest::{Method, RequestBuilder, StatusCode};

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
        health.is_unauthorized =
            matches!(client::status(error), Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN));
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
            Parcel::Events { events } => {
                return call(client, client.request(Method::POST, &["events"]).json(events)).await;
            }
            Parcel::Report(report) => reports.push(report),
        }
    }
    let request = client.request(Method::POST, &["hooks"]).query(&[("sent_at", Clock::default().now())]);
    call(client, request.json(&reports)).await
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
async fn call(client: &Client, request: RequestBuilder) -> Result<()> {
    client.call::<serde_json::Map<_, _>>(request).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use wiremock::matchers::{any, body_string_contains};
    use wiremock::{Mock, MockServer, ResponseTemplate};

    use super::*;
    use crate::local::spool::Address;

    struct Setting {
        server: MockServer,
        spool: Spool,
        client: Client,
        _folder: tempfile::TempDir,
    }

    /// A spool with one report for each of these sessions, and a service that answers everything with `status`.
    async fn setting(session_ids: &[&str], status: u16) -> Setting {
        let server = MockServer::start().await;
        Mock::given(any()).respond_with(ResponseTemplate::new(status).set_body_json(json!({}))).mount(&server).await;
        let folder = tempfile::tempdir().unwrap();
        let address = Address { base: server.uri().parse().unwrap(), token: None };
        let spool = Spool::open_under(folder.path(), &address).unwrap();
        for session_id in session_ids {
            let report = json!({"session_id": session_id, "hook": {"event": {"type": "alive"}}});
            spool.outbox.add(&[json!({"report": report}).to_string()]).unwrap();
        }
        Setting { server, spool, client: address.client().unwrap(), _folder: folder }
    }

    /// The sessions of the reports in each request.
    async fn requests(server: &MockServer) -> Value {
        let mut requests = Vec::new();
        for request in server.received_requests().await.unwrap() {
            let reports: Vec<Value> = request.body_json().unwrap();
            requests.push(Value::from_iter(reports.iter().map(|report| report["session_id"].clone())));
        }
        requests.into()
    }

    #[tokio::test]
    async fn a_refused_report_is_set_aside_and_the_rest_go_on_in_order() {
        let Setting { server, spool, client, _folder } = setting(&["a", "bad", "c"], 200).await;
        let refusal = ResponseTemplate::new(422).set_body_json(json!({"detail": "it is no report"}));
        Mock::given(body_string_contains("bad")).respond_with(refusal).with_priority(1).mount(&server).await;
        deliver(&spool, &client).await.unwrap();
        assert_eq!(requests(&server).await, json!([["a", "bad", "c"], [], ["a"], ["bad"], [], ["c"]]));
        assert_eq!((spool.waiting_count(), spool.refused_count()), (0, 1));
        assert!(spool.health().last_refusal.unwrap().contains("it is no report"));
    }

    #[tokio::test]
    async fn nothing_is_dropped_while_the_service_or_the_token_is_at_fault() {
        for status in [401, 404, 500, 503] {
            let Setting { spool, client, server: _server, _folder } = setting(&["a", "b"], status).await;
            assert!(deliver(&spool, &client).await.is_err());
            assert_eq!((spool.waiting_count(), spool.refused_count()), (2, 0), "{status}");
            assert_eq!(spool.health().is_unauthorized, status == 401);
        }
    }

    #[tokio::test]
    async fn a_torn_line_is_skipped_and_two_senders_deliver_the_rest_once() {
        let Setting { server, spool, client, _folder } = setting(&["a", "b"], 200).await;
        spool.outbox.add(&[r#"{"report": {"session_id": "to"#.into()]).unwrap();
        let (first, second) = tokio::join!(deliver(&spool, &client), deliver(&spool, &client));
        assert!(first.is_ok() && second.is_ok() && !spool.has_waiting());
        assert_eq!(requests(&server).await, json!([["a", "b"]]));
    }
}
