//! Tells the service about a run, and leaves in the spool what the service cannot take now.

use std::cell::{Cell, OnceCell};
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Result, anyhow};
use reqwest::{Method, StatusCode};
use serde::de::IgnoredAny;
use tokio::time::{self, sleep, timeout};

use super::ending::{Ending, OutputReader};
use super::events::RunEvents;
use super::options::Options;
use super::wakefulness::Wakefulness;
use crate::base::time::Instant;
use crate::cli::terminal;
use crate::local::client::{self, Client};
use crate::local::{Parcel, Spool, sender};
use crate::wire::event::Event;
use crate::wire::results::Results;
use crate::wire::tasks::TaskPlace;

/// Between attempts at the end.
const END_RETRY: Duration = Duration::from_millis(250);
/// Between attempts at the start or a renewal.
const LEASE_RETRY: Duration = Duration::from_secs(2);
/// So that the lease outlives two lost renewals.
const RENEWALS_PER_TTL: u32 = 3;
/// Until the first line of output, which is shown without delay.
const FIRST_LINE_INTERVAL: Duration = Duration::from_secs(1);
/// Each live line is a write, and stays in the turn's trail. So the interval grows to a hundredth of the run's age.
const LINE_INTERVAL_MIN: Duration = Duration::from_secs(3);
const LINE_INTERVAL_MAX: Duration = Duration::from_secs(30);
/// How long earlier reports may hold this run's up. What is left goes to the background sender.
const BACKLOG_PATIENCE: Duration = Duration::from_secs(2);

pub struct Report<'a> {
    options: &'a Options,
    wakefulness: &'a Wakefulness,
    events: RunEvents<'a>,
    /// Built on first use, since loading certificates must not hold the command back.
    client: OnceCell<Result<Client>>,
    is_registered: Cell<bool>,
    is_start_delivered: Cell<bool>,
}

impl<'a> Report<'a> {
    pub fn new(options: &'a Options, wakefulness: &'a Wakefulness) -> Self {
        Self {
            options,
            wakefulness,
            events: RunEvents::new(options, wakefulness.now()),
            client: OnceCell::new(),
            is_registered: Cell::new(false),
            is_start_delivered: Cell::new(false),
        }
    }

    /// Starts the lease, renews it and shows the latest line of output, for as long as it is polled.
    pub async fn keep_alive(&self, reader: &OutputReader) -> Infallible {
        let (never, _) = tokio::join!(self.keep_lease(), self.keep_line(reader));
        never
    }

    async fn keep_lease(&self) -> Infallible {
        let interval = self.options.ttl / RENEWALS_PER_TTL;
        let mut has_warned = false;
        loop {
            let mut pause = interval;
            if let Err(error) = self.send(self.events.renewal(self.wakefulness.now())).await {
                if !has_warned {
                    has_warned = true;
                    warn(&format!("the command runs on, unreported for now: {error:#}"));
                    // If the machine goes down during the outage, the run is still known to have started.
                    if !self.is_start_delivered.get() && may_be_taken_later(&error) {
                        let _ = self.spool(vec![self.events.start()]);
                    }
                }
                if !client::is_final(&error) {
                    pause = interval.min(LEASE_RETRY);
                }
            }
            sleep(pause).await;
        }
    }

    async fn keep_line(&self, reader: &OutputReader) -> Infallible {
        let began = time::Instant::now();
        let mut shown = None;
        loop {
            let interval = (began.elapsed() / 100).clamp(LINE_INTERVAL_MIN, LINE_INTERVAL_MAX);
            let is_first = shown.is_none() && began.elapsed() < LINE_INTERVAL_MAX;
            sleep(if is_first { FIRST_LINE_INTERVAL } else { interval }).await;
            if self.is_start_delivered.get()
                && let Some(line) = reader.latest_line()
                && shown.as_ref() != Some(&line)
                && self.post(&[self.events.line(self.wakefulness.now(), &line)]).await.is_ok()
            {
                shown = Some(line);
            }
        }
    }

    /// Tries until `--retry-for` has passed or `interruption` resolves, and then leaves the run in the spool.
    pub async fn end(&self, at: Instant, ending: &Ending, interruption: impl Future<Output = ()>) {
        let end = self.events.end(at, ending, &self.wakefulness.sleeps());
        let mut failure = Some(anyhow!("the service did not answer"));
        let attempts = async {
            loop {
                failure = self.send(end.clone()).await.err();
                if failure.as_ref().is_none_or(client::is_final) || self.client().is_err() {
                    return;
                }
                sleep(END_RETRY).await;
            }
        };
        tokio::select! {
            _ = timeout(self.options.retry_for, attempts) => {}
            () = interruption => {}
        }
        match failure {
            None => {}
            Some(error) if !may_be_taken_later(&error) => warn(&format!("the run was not reported: {error:#}")),
            Some(error) => match self.spool(self.after_what_led_to(end)) {
                Ok(()) => warn(&format!("the run is saved, and will be reported later: {error:#}")),
                Err(fault) => warn(&format!("the run was not reported: {error:#}; nor could it be saved: {fault:#}")),
            },
        }
        if let Ok(address) = self.options.service.address()
            && Spool::open(&address).is_ok_and(|spool| spool.has_waiting())
        {
            sender::wake(&address);
        }
    }

    /// The event, behind the start if that has not arrived and behind every sleep. Repeating those does no harm.
    fn after_what_led_to(&self, event: Event) -> Vec<Event> {
        let mut events = Vec::new();
        if !self.is_start_delivered.get() {
            events.push(self.events.start());
        }
        for sleep in self.wakefulness.sleeps() {
            events.extend(self.events.sleep(sleep));
        }
        events.push(event);
        events
    }

    async fn send(&self, event: Event) -> Result<()> {
        self.register().await?;
        // Earlier runs go first, so that their failures are told before this run clears them.
        if !self.is_start_delivered.get() {
            let patience = BACKLOG_PATIENCE.min(self.options.retry_for / 2);
            sender::flush(&self.options.service.address()?, self.client()?, patience).await;
        }
        self.post(&self.after_what_led_to(event)).await?;
        self.is_start_delivered.set(true);
        Ok(())
    }

    /// A schedule that is refused costs only a warning: the run is still reported.
    async fn register(&self) -> Result<()> {
        let Some(schedule) = self.options.schedule() else { return Ok(()) };
        if self.is_registered.get() {
            return Ok(());
        }
        let client = self.client()?;
        let place = TaskPlace { project_id: self.options.project.clone() };
        let request = client.request_with(Method::PUT, &["tasks", &self.options.task], &place)?;
        match client.call::<IgnoredAny>(request.json(&schedule)).await {
            Ok(_) => {}
            Err(error) if client::is_final(&error) => warn(&format!("the schedule was not registered: {error:#}")),
            Err(error) => return Err(error),
        }
        self.is_registered.set(true);
        Ok(())
    }

    async fn post(&self, events: &[Event]) -> Result<Results> {
        let client = self.client()?;
        client.call(client.request(Method::POST, &["events"]).json(events)).await
    }

    fn spool(&self, events: Vec<Event>) -> Result<()> {
        let events = events.iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
        Spool::open(&self.options.service.address()?)?.add(&Parcel::Events { events })?;
        Ok(())
    }

    fn client(&self) -> Result<&Client> {
        self.client.get_or_init(|| self.options.service.client()).as_ref().map_err(|error| anyhow!("{error:#}"))
    }
}

/// A missing token can be mended before the next run, and a proxy may answer 404 for a service that is down.
fn may_be_taken_later(error: &anyhow::Error) -> bool {
    !client::is_final(error) || matches!(client::status(error), Some(StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND))
}

fn warn(text: &str) {
    terminal::note(&format!("turnline: warning: {text}"));
}
