//! Everything that can change a conversation.

use std::fmt::Debug;
use std::sync::Arc;

use crate::base::id::{SummaryId, TaskId, TurnId, UserId};
use crate::base::time::Instant;
use crate::domain::conversation::Conversation;
use crate::domain::event::{About, Body, End, Event, Update};
use crate::domain::job::{Job, JobReport};
use crate::domain::owner::Owner;
use crate::domain::schedule::Schedule;
use crate::domain::session::notes::NotesEdit;

#[derive(Clone, Debug)]
pub enum Input {
    Event(Box<Event>),
    /// A host's payload, whose events depend on what came before.
    Host(Arc<dyn Translate>),
    /// Like `conversation.updated`, but only for a conversation that exists.
    Edit(Box<Update>),
    MarkRead(UserId),
    /// Takes back the read mark of a user who is being erased.
    ForgetReader(UserId),
    Delete,
    SetSchedule(Box<ScheduleChange>),
    RemoveSchedule,
    Ping(Box<Ping>),
    EditSummary {
        id: SummaryId,
        edit: Box<NotesEdit>,
    },
    DeleteSummary(SummaryId),
    JobReport(Box<JobReport>),
    /// Asks again for what a failed job did not deliver. If that is no longer wanted, the job is dropped.
    RetryJob(Box<Job>),
    /// Acts on every deadline that has passed. `up_since` is when the service last came back from being down or asleep.
    Sweep {
        up_since: Instant,
    },
    /// The service has started, and takes every running lease for lost.
    Restart,
    /// Applies the retention settings.
    Retire,
    /// Does the next page of the conversation's chores. Like any input, it brings an earlier format up to date.
    Continue,
}

impl Input {
    /// Whether its sender is answered only once the conversation has no chores left. The events of a turn begin none
    /// that they would miss, and must not wait for those of others.
    pub fn waits_for_chores(&self) -> bool {
        match self {
            Self::Event(event) => matches!(event.body, Body::Update(_) | Body::SessionEnded),
            Self::Edit(_) | Self::Delete | Self::Retire | Self::Continue | Self::Sweep { .. } => true,
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct ScheduleChange {
    pub task_id: TaskId,
    /// Claims the task's row, if it has no owner yet.
    pub owner: Owner,
    /// `None` keeps the stored schedule, so that a task can be paused without repeating it.
    pub schedule: Option<Schedule>,
    /// `None` keeps it as it is. The schedule's own `paused` is not read.
    pub paused: Option<bool>,
}

/// A run's start or end, from a sender that keeps no state.
#[derive(Clone, Debug)]
pub struct Ping {
    pub task_id: TaskId,
    pub owner: Owner,
    /// Pairs a start with its end when runs overlap.
    pub run_id: Option<TurnId>,
    pub signal: Signal,
}

/// The fold fills in the origin and the task, and dates an end's start from the run that it pairs with.
#[derive(Clone, Debug)]
pub enum Signal {
    Start(About),
    End(End),
}

/// A host's payload. It is translated inside the commit, so that two payloads of one session cannot race.
pub trait Translate: Debug + Send + Sync {
    /// Who gets the conversation if it has no owner yet.
    fn claim(&self) -> &Owner;

    /// This may be called again for the same payload, if a commit has to be repeated.
    fn translate(&self, stored: Option<&Conversation>, now: Instant) -> Translation;
}

#[derive(Debug)]
pub struct Translation {
    pub events: Vec<Event>,
    /// What the adapter finds in [`Conversation::remembered`] next time.
    pub remembered: String,
}
