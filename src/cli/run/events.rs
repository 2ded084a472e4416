//! The events of one run. Each is dated, so any of them may be sent twice or arrive late.

use super::ending::Ending;
use super::options::Options;
use super::wakefulness::Sleep;
use crate::base::id::TurnId;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::wire::event::{About, Details, End, Event, Metadata, PostedProvenance, Recovery, Start};
use crate::wire::time::At;

pub struct RunEvents<'a> {
    options: &'a Options,
    turn_id: TurnId,
    started_at: Instant,
}

impl<'a> RunEvents<'a> {
    pub fn new(options: &'a Options, started_at: Instant) -> Self {
        let turn_id = format!("{}-{:08x}", started_at.timestamp().strftime("%Y%m%dT%H%M%SZ"), fastrand::u32(..));
        Self { options, turn_id: TurnId::trusted(turn_id), started_at }
    }

    pub fn start(&self) -> Event {
        let about = About { ttl_seconds: Some(self.options.ttl.as_secs_f64()), ..self.about() };
        Event { about, ..self.event(self.started_at, Details::LeaseStarted(Start::default())) }
    }

    pub fn renewal(&self, at: Instant) -> Event {
        self.event(at, Details::LeaseRenewed)
    }

    /// A posted activity is shown as it is, where narration would be reworded.
    pub fn line(&self, at: Instant, line: &str) -> Event {
        let provenance = Some(PostedProvenance::Workflow);
        self.event(at, Details::TurnMetadata(Metadata { text: Some(line.into()), provenance, ..Metadata::default() }))
    }

    /// Banks the time up to the sleep, and gives up the sleep itself.
    pub fn sleep(&self, sleep: Sleep) -> [Event; 2] {
        // At one moment a renewal counts before a recovery, and the one sent on waking would bank the sleep.
        let recovery = self.event(sleep.to.plus_ms(-1), Details::LeaseRecovered(Recovery::default()));
        [self.renewal(sleep.from), recovery]
    }

    /// By naming its start, the end vouches for the whole run. Only a runner that stayed awake may do that.
    pub fn end(&self, at: Instant, ending: &Ending, sleeps: &[Sleep]) -> Event {
        let end = End {
            state: Some(ending.state),
            result: ending.result.clone(),
            error: ending.error.clone(),
            started_at: sleeps.is_empty().then_some(At(self.started_at)),
            exit_code: Some(ending.exit_code.into()),
            output_tail: ending.output_tail.clone().map(Redacted::into_string),
            needs_attention: ending.needs_attention.then_some(true),
            ..End::default()
        };
        Event { about: self.about(), ..self.event(at, Details::LeaseEnded(end)) }
    }

    /// The request is the task's name. The command line stays here, since arguments often hold passwords.
    fn about(&self) -> About {
        About {
            origin: Some("scheduled".into()),
            request: Some(self.options.task.to_string()),
            task_id: Some(self.options.task.clone()),
            project_id: self.options.project.clone(),
            user_id: self.options.user.clone(),
            ..About::default()
        }
    }

    fn event(&self, at: Instant, details: Details) -> Event {
        let mut event = Event::new(self.options.row_id(), Some(self.turn_id.clone()), details);
        event.stamp.at = Some(At(at));
        // Only an event that names its attempt gives back the time that a restart of the service took.
        event.worker.attempt = Some(1);
        event
    }
}
