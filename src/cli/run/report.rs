//! Tells the service about a run. Every event is dated, so any of them may be sent twice or arrive late.

use std::cell::{Cell, OnceCell};
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::Run;
use crate::cli::client::{Client, is_final};
use crate::cli::terminal;
use crate::domain::input::fields::ID_CHARS_MAX;
use crate::domain::text;

/// Between attempts at the end.
const END_RETRY: Duration = Duration::from_millis(250);
/// Between attempts at the start or a renewal.
const LEASE_RETRY: Duration = Duration::from_secs(2);
/// So that the lease outlives two lost renewals.
const RENEWALS_PER_TTL: u32 = 3;

pub struct Report<'a> {
    run: &'a Run,
    /// Built on first use, since loading certificates must not hold the command back.
    client: OnceCell<Result<Client>>,
    conversation_id: String,
    turn_id: String,
    started_at: Timestamp,
    has_warned: Cell<bool>,
}

pub struct Ending {
    pub state: &'static str,
    pub result: Option<String>,
    pub error: Option<String>,
}

impl Ending {
    /// The row shows the command's last words, or the reason if it had none.
    pub fn failed(reason: String, last_line: Option<String>) -> Self {
        Self { state: "failed", result: last_line.or_else(|| Some(reason.clone())), error: Some(reason) }
    }
}

impl<'a> Report<'a> {
    pub fn new(run: &'a Run) -> Self {
        let started_at = Timestamp::now();
        // Conversation ids are global, and two projects may each have a task of this name.
        let row = run.project.as_ref().map_or_else(|| run.task.clone(), |project| format!("{project}:{}", run.task));
        let conversation_id = run.conversation.clone().unwrap_or_else(|| text::clip(&row, ID_CHARS_MAX).into());
        let turn_id = format!("{}-{:08x}", started_at.strftime("%Y%m%dT%H%M%SZ"), fastrand::u32(..));
        Self { run, client: OnceCell::new(), conversation_id, turn_id, started_at, has_warned: Cell::new(false) }
    }

    /// Starts the lease and renews it, for as long as it is polled.
    pub async fn keep_alive(&self) -> Infallible {
        let interval = self.run.ttl / RENEWALS_PER_TTL;
        let mut start = Some(self.described("lease.started", self.started_at));
        start.iter_mut().for_each(|start| start["ttl_seconds"] = self.run.ttl.as_secs_f64().into());
        loop {
            let events = start.iter().cloned().chain([self.event("lease.renewed", Timestamp::now())]).collect();
            let sent = self.send(&events).await;
            match &sent {
                Ok(()) => start = None,
                Err(_) if self.has_warned.replace(true) => {}
                Err(error) => terminal::note(&format!("turnline: warning: the command runs on, unreported: {error:#}")),
            }
            sleep(if sent.is_err_and(|error| !is_final(&error)) { LEASE_RETRY.min(interval) } else { interval }).await;
        }
    }

    /// The end describes the whole run, so the row is complete even if nothing else arrived.
    pub async fn end(&self, at: Timestamp, ending: &Ending) {
        let mut end = self.described("lease.ended", at.max(self.started_at));
        end["started_at"] = self.started_at.as_millisecond().into();
        (end["state"], end["result"], end["error"]) = (json!(ending.state), json!(ending.result), json!(ending.error));
        let mut failure = Some(anyhow!("the service did not answer"));
        let attempts = async {
            loop {
                failure = self.send(&end).await.err();
                if failure.as_ref().is_none_or(is_final) || self.client().is_err() {
                    return;
                }
                sleep(END_RETRY).await;
            }
        };
        let _ = timeout(self.run.retry_for, attempts).await;
        failure
            .inspect(|error| terminal::note(&format!("turnline: warning: the run's end was not reported: {error:#}")));
    }

    fn client(&self) -> Result<&Client> {
        self.client.get_or_init(|| self.run.service.client()).as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    async fn send(&self, events: &Value) -> Result<()> {
        let client = self.client()?;
        let reply = client.json(client.post(&["events"], events).await?).await?;
        ensure!(reply["results"].is_array(), client.stranger());
        Ok(())
    }

    fn event(&self, kind: &str, at: Timestamp) -> Value {
        json!({"type": kind, "conversation_id": self.conversation_id, "turn_id": self.turn_id, "at": at.as_millisecond()})
    }

    /// The request is the task's name. The command line stays here, since arguments often hold passwords.
    fn described(&self, kind: &str, at: Timestamp) -> Value {
        let (mut event, Run { task, project, user, .. }) = (self.event(kind, at), self.run);
        (event["origin"], event["request"], event["task_id"]) = (json!("scheduled"), json!(task), json!(task));
        (event["project_id"], event["user_id"]) = (json!(project), json!(user));
        event
    }
}
