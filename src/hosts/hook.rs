//! What happened in a coding agent, in terms that all hosts share.
//!
//! A host's file reads its payloads and transcripts into these, and `session` turns them into events. They hold no
//! tool's input or output. They are also what the local client sends, so a name here is part of the API.

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::base::digest::digest;
use crate::base::id::{ID_RULE, is_id};
use crate::base::redacted::Redacted;
use crate::domain::event;

/// Enough to recognise a command by, and a bound on what a long script adds to the spool.
const COMMAND_WORDS_MAX: usize = 200;

/// A host's own id for a session, turn, agent or call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct HostId(String);

impl TryFrom<String> for HostId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if is_id(&text) { Ok(Self(text)) } else { Err(format!("an id must be {ID_RULE}")) }
    }
}

impl Deref for HostId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    /// The host's id for the turn. A subagent's hooks have none, since they belong to their parent's turn.
    pub turn_id: Option<HostId>,
    pub agent: Option<Agent>,
    pub cwd: Option<Redacted>,
    pub event: HookEvent,
}

impl From<HookEvent> for Hook {
    fn from(event: HookEvent) -> Self {
        Self { turn_id: None, agent: None, cwd: None, event }
    }
}

/// A subagent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub id: HostId,
    pub role: Redacted,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum HookEvent {
    /// The session starts with an empty memory, and the host passes the hook's output to the model.
    WantsNotes,
    /// The session is losing its memory, and the host takes no output until the next prompt.
    Forgets,
    Prompt {
        text: Option<Redacted>,
        author: Author,
    },
    Title {
        text: Redacted,
    },
    /// A piece of a message, which is narration if a tool call goes with it.
    Text {
        message_id: Option<HostId>,
        index: Option<i64>,
        delta: Redacted,
        is_last: bool,
    },
    /// A text that the host itself tells apart from the answer.
    Narration {
        text: Redacted,
    },
    CallBegins {
        call: Call,
        description: Option<Redacted>,
        /// Set for a tool whose work is to wait for a person.
        wait: Option<Wait>,
        /// The host reports no refusals, so the agent's next call is the only sign of one.
        implies_refusal: bool,
    },
    /// A call waits for a person. Without `call`, it is the agent's newest.
    Permission {
        call: Option<Call>,
        wait: Wait,
        /// The local client will report when this wait ends.
        is_watched: bool,
    },
    /// The wait of one call, or else of all this agent's calls, ended `ran_ms` ago.
    Granted {
        call_id: Option<HostId>,
        ran_ms: i64,
    },
    CallEnds {
        call: Call,
        is_ok: bool,
        /// How long the tool itself ran, without any wait before it.
        ran_ms: Option<i64>,
    },
    /// These calls are over, whether or not they ran.
    CallsSettle {
        call_ids: Vec<HostId>,
    },
    /// Files that a shell command changed.
    FilesChanged {
        paths: Vec<Redacted>,
    },
    /// A wait whose two ends the host reports under one id.
    WaitOpens {
        wait_id: Option<HostId>,
        wait: Wait,
    },
    WaitCloses {
        wait_id: Option<HostId>,
        kind: WaitKind,
    },
    /// A question that needs an answer, but does not hold up the turn.
    Asks {
        text: Redacted,
    },
    AgentStarts,
    AgentStops {
        answer: Option<Redacted>,
    },
    Usage(Usage),
    /// A call of the model failed. The host may yet try again.
    ModelFails {
        error: Option<Redacted>,
    },
    /// The main agent has said its last word.
    Stops {
        answer: Option<Redacted>,
        background: Background,
    },
    Fails {
        error: Option<Redacted>,
    },
    Cancelled {
        /// The person refused an approval, which therefore lasted until now.
        by_refusal: bool,
    },
    /// The host is idle, although it reported no end.
    Idles,
    /// The agent's process is there.
    Alive,
    /// Nobody knows what the agent did since the previous report: the machine slept, say.
    Unobserved,
    SessionEnds,
    /// From the client of a later release.
    #[serde(other)]
    Unknown,
}

impl HookEvent {
    /// Whether it shows that the agent is at work, so that there is a turn even if its prompt was missed.
    pub fn proves_a_turn(&self) -> bool {
        let goes_on =
            matches!(self, Self::Prompt { .. } | Self::Text { .. } | Self::CallEnds { .. } | Self::CallsSettle { .. });
        goes_on || self.begins_work() || self.ends_a_turn() || matches!(self, Self::WaitCloses { .. })
    }

    pub fn begins_work(&self) -> bool {
        matches!(self, Self::CallBegins { .. } | Self::Permission { .. } | Self::WaitOpens { .. })
    }

    /// Whether the notes for the next session may read differently after it.
    pub fn changes_notes(&self) -> bool {
        matches!(self, Self::Stops { .. } | Self::SessionEnds)
    }

    pub fn ends_a_turn(&self) -> bool {
        matches!(self, Self::Stops { .. } | Self::Fails { .. } | Self::Cancelled { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Person,
    /// The host wrote it, to tell the agent that a subagent is done, say.
    Machine,
    /// A command that the person ran through the host, such as Claude Code's `!`.
    Shell,
}

/// Whether subagents work on after the main agent has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Background {
    Nothing,
    /// They do, and the host will wake the main agent when they are done.
    Reported,
    /// The host does not say. They do if one has started and not stopped, and the last to stop ends the turn.
    Counted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: Option<HostId>,
    pub name: Redacted,
    pub kind: CallKind,
    /// Of the name and the input. A permission request has no id, and finds its call by this.
    pub fingerprint: u64,
    /// The files that it is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Redacted>,
    /// Digests of a command's words, by which the local client recognises its process and its files. Never sent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command_words: Vec<u64>,
}

impl Call {
    /// Whether two hooks are about one call.
    pub fn is(&self, other: &Self) -> bool {
        match (&self.id, &other.id) {
            (Some(id), Some(other_id)) => id == other_id,
            _ => self.fingerprint == other.fingerprint,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    /// It writes its paths, and takes no time to speak of.
    Edit,
    /// An edit that leaves the project as it was: of the agent's own plan, say, or of a file that git ignores.
    OwnEdit,
    Shell,
    #[serde(other)]
    Other,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub kind: WaitKind,
    pub text: Option<Redacted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    Question,
    Approval,
    Review,
}

impl From<WaitKind> for event::WaitKind {
    fn from(kind: WaitKind) -> Self {
        match kind {
            WaitKind::Question => Self::Question,
            WaitKind::Approval => Self::Approval,
            WaitKind::Review => Self::Review,
        }
    }
}

/// What one call of the model used. `input_tokens` includes `cached_tokens`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Tells a repeat from another call.
    pub key: u64,
    pub model: Option<Redacted>,
    pub input_tokens: u32,
    pub output_tokens: u32,
    pub cached_tokens: u32,
    pub cost_nano_usd: Option<u64>,
}

/// The digests of the words in a command or a file's name. Any quoting or escaping of it gives the same ones.
pub fn word_digests(text: &str) -> Vec<u64> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(COMMAND_WORDS_MAX).map(|word| digest(&[word])).collect()
}
