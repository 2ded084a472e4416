//! What a run did, in whole steps and with only what a row needs. Tool results and most arguments are gone by here.

use serde::{Deserialize, Serialize};

use crate::base::id::{ConversationId, MessageId, TurnId, WaitId};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::document::{Unknown, is_default};
use crate::domain::event::{Round, Usage, Wait};

/// A turn takes the id of its first run.
pub type RunId = TurnId;
/// A call that the client must answer becomes a wait with the call's id.
pub type CallId = WaitId;

/// Steps that follow one another in one thread.
#[derive(Debug)]
pub struct ThreadSteps {
    pub thread_id: ConversationId,
    pub(super) steps: Vec<Timed>,
}

#[derive(Clone, Debug)]
pub struct Timed {
    /// `None` takes the time of receipt.
    pub(super) at: Option<Instant>,
    pub(super) run_id: RunId,
    pub(super) parent_run_id: Option<RunId>,
    pub(super) step: Step,
}

#[derive(Clone, Debug)]
pub enum Step {
    Started(Option<Input>),
    /// The prompt of a run that came without its input.
    Prompt(Said),
    /// A message of the main agent, or of the person.
    Message {
        said: Said,
        role: String,
        is_whole: bool,
    },
    Round(Round),
    Call(Call),
    Results(Vec<CallResult>),
    /// LangGraph's older form of an interrupt, which has no id and comes before the end of its run.
    OlderInterrupt(Option<Redacted>),
    /// One entry for each model.
    Usage(Vec<Usage>),
    Ended(Outcome),
    /// Events that map to nothing still show that the run is alive.
    Alive,
}

/// What a run was started with.
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub prompt: Option<Said>,
    /// The run goes on with a turn that waited.
    pub continues: bool,
    pub decisions: Vec<Decision>,
    /// Of the calls that the client ran itself.
    pub results: Vec<CallResult>,
}

/// A person's answer to an interrupt.
#[derive(Clone, Debug)]
pub struct Decision {
    /// `None` answers every interrupt.
    pub interrupt_id: Option<WaitId>,
    pub is_refusal: bool,
    /// The path in the arguments that the person put in place of the proposed ones.
    pub edited_path: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Said {
    pub id: MessageId,
    pub text: Redacted,
}

/// A tool call, which is remembered until it has a result.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: CallId,
    pub name: String,
    pub path: Option<String>,
    pub is_write: bool,
    /// What a client-side tool asks.
    pub question: Option<Redacted>,
    pub refused: bool,
    /// Only such a call can be left for the client when the run ends.
    pub is_of_current_run: bool,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug)]
pub struct CallResult {
    pub call_id: CallId,
    pub ok: bool,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Success(Success),
    Interrupted(Vec<Interrupt>),
    Cancelled,
    Failed(Option<Redacted>),
}

#[derive(Clone, Debug, Default)]
pub struct Success {
    /// The main agent's last text, if no tool call followed it.
    pub last_words: Option<Redacted>,
    /// The run's return value, if that is text.
    pub result: Option<Redacted>,
    /// The calls that the client must answer. If it is empty, they are worked out from the stream.
    pub pending: Vec<CallId>,
}

/// Earlier releases stored it as an array of the first two fields, so their order must stay.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Interrupt {
    pub wait: Wait,
    /// The call that it is about.
    pub call_id: Option<CallId>,
    pub is_of_child_run: bool,
}
