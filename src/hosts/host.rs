//! What turnline must know about a coding agent. Each host's file fills in one [`Host`].

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::hook::{Agent, CallKind, Hook, HookEvent, HostId, Usage};
use super::json::Json;
use super::report::{Place, Report, directory_id};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;

pub struct Host {
    /// As in `turnline hooks NAME`, and in a row's metadata.
    pub name: &'static str,
    pub title: &'static str,
    /// The command that resumes a session, without the session's id.
    pub resume: &'static str,
    pub setup: Setup,
    /// The member of a payload that names the turn.
    pub turn_member: &'static str,
    /// The variable in which the host names the session's own folder, since `cwd` follows the agent wherever it goes.
    pub project_variable: Option<&'static str>,
    /// Reads a payload, given its `hook_event_name`.
    pub read: fn(&str, &Json) -> Vec<HookEvent>,
    /// Parts of a path that mark the agent's own plans and memory, which are no change to the project.
    pub own_paths: &'static [&'static str],
    /// What a hook prints to hand notes to the model, given its `hook_event_name` and the notes.
    pub print_notes: fn(&str, &str) -> String,
    pub transcript: Option<Transcript>,
    pub status_file: Option<StatusFile>,
}

/// How turnline gets into the host.
pub struct Setup {
    /// The folder of the host's settings, given the home directory.
    pub folder: fn(&Path) -> PathBuf,
    /// Within that folder.
    pub file: &'static str,
    /// Whether its JSON settings may hold comments.
    pub allows_comments: bool,
    pub method: Method,
    pub mcp: Mcp,
    /// What the person has to do once it is installed.
    pub next_step: &'static str,
}

pub enum Method {
    /// Command hooks in a JSON file.
    Hooks {
        events: &'static [Subscription],
        /// In the host's own unit.
        timeout: u32,
        /// A TOML file in the folder that lists the hooks which the person has trusted. Others do not run.
        trust_file: Option<&'static str>,
    },
    /// A file of JavaScript, in which `TURNLINE_COMMAND` stands for the hook's command line as a list.
    Plugin { source: &'static str },
}

pub struct Subscription {
    pub event: &'static str,
    pub matcher: Option<&'static str>,
}

impl Subscription {
    pub const fn to(event: &'static str) -> Self {
        Self { event, matcher: None }
    }
}

/// Where the host lists its MCP servers.
pub struct Mcp {
    /// A JSON or TOML file, given the home directory.
    pub file: fn(&Path) -> PathBuf,
    pub table: &'static str,
    /// The entry for a server, given its command line.
    pub entry: fn(&[String]) -> serde_json::Value,
}

/// The files that the host appends to during a session. They are no stable interface, so a reader takes what it
/// recognises and skips the rest.
pub struct Transcript {
    /// The files to follow, given a hook's `transcript_path` and its subagent.
    pub files: fn(&Path, Option<&Agent>) -> Vec<PathBuf>,
    pub read_line: fn(&Json, &mut Reader) -> Vec<Finding>,
}

/// What the reader of one file carries from line to line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reader {
    pub session_id: Option<HostId>,
    /// Set in the transcript of a subagent.
    pub agent: Option<Agent>,
    /// The turn that the latest lines belong to.
    pub turn_id: Option<HostId>,
    /// What has been reported of the latest message, since a host may write its usage several times.
    pub counted: Usage,
    pub counted_nano_usd: u64,
    pub has_persons_title: bool,
}

#[derive(Debug, PartialEq)]
pub enum Finding {
    Event(HookEvent),
    /// The turn's answer so far, where the host's own hook gives none or too much.
    Answer(Redacted),
}

/// A file in which the host says what a process of its own is doing.
pub struct StatusFile {
    /// Given the session's transcript and the process id.
    pub path: fn(&Path, u32) -> Option<PathBuf>,
    /// Given the file's JSON and the session's id.
    pub read: fn(&Json, &str) -> Option<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub activity: Activity,
    pub since: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    Busy,
    Waiting,
    Idle,
}

impl Host {
    /// What a payload tells. Most tell one thing, and those that turnline has no use for tell nothing.
    pub fn hooks(&self, payload: &Json) -> Vec<Hook> {
        let agent = payload.get("agent_id").id().map(|id| {
            let role = payload.get("agent_type").text().filter(|role| role.as_str() != "default");
            Agent { id, role: role.unwrap_or_else(|| Redacted::trusted("subagent")) }
        });
        let turn_id = if agent.is_some() { None } else { payload.get(self.turn_member).id() };
        let mut hooks = Vec::new();
        for mut event in (self.read)(&payload.get("hook_event_name").word(), payload) {
            let is_for_main_agent = event.ends_a_turn()
                || matches!(event, HookEvent::Prompt { .. } | HookEvent::SessionEnds | HookEvent::WantsNotes);
            if agent.is_some() && is_for_main_agent {
                continue;
            }
            if let HookEvent::CallEnds { call, .. } = &mut event
                && call.paths.iter().any(|path| self.owns(path))
            {
                call.paths.retain(|path| !self.owns(path));
                if call.paths.is_empty() {
                    call.kind = CallKind::OwnEdit;
                }
            }
            let cwd = payload.get("cwd").text();
            hooks.push(Hook { turn_id: turn_id.clone(), agent: agent.clone(), cwd, event });
        }
        hooks
    }

    pub fn owns(&self, path: &str) -> bool {
        let path = format!("/{}", path.replace('\\', "/"));
        self.own_paths.iter().any(|part| path.contains(part))
    }

    /// A report with what the hook itself tells. The local client adds what only the agent's machine knows.
    pub fn report(&self, session_id: HostId, at: Option<Instant>, hook: Hook) -> Report {
        let resume = Redacted::trusted(format!("{} {}", self.resume, shell_word(&session_id)));
        let place = Place { host: Redacted::trusted(self.name), cwd: hook.cwd.clone(), branch: None, resume };
        Report {
            session_id,
            at,
            serial: None,
            is_watched: false,
            project_id: None,
            user_id: None,
            directory: hook.cwd.as_deref().and_then(directory_id),
            place: Some(place),
            hook,
        }
    }
}

/// The folder that an environment variable names, or else the usual one.
pub fn folder_from(variable: &str, usual: PathBuf) -> PathBuf {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map_or(usual, PathBuf::from)
}

/// The output that Claude Code, Codex and Gemini CLI all take as context for the model.
pub fn additional_context(event: &str, notes: &str) -> String {
    serde_json::json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": notes}}).to_string()
}

/// The entry that most hosts take for an MCP server on standard input and output.
pub fn command_and_args(command_line: &[String]) -> serde_json::Value {
    serde_json::json!({"command": command_line.first(), "args": command_line.get(1..)})
}

/// One word for a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/:._-=".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
