//! The hook settings that each host needs, and how to recognise them again.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use reqwest::Url;
use serde_json::{Value, json};

use crate::cli::client::{Service, TOKEN_VARIABLE, address};
use crate::model::is_loopback_host;

/// The most that Codex allows its `Interrupt` and `SessionEnd` hooks. Our commands give up a second sooner.
const TIMEOUT_SECONDS: u32 = 3;
const SHARED_EVENTS: [&str; 7] =
    ["UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop", "Interrupt", "SessionEnd"];
const CLAUDE_CODE_EVENTS: [&str; 6] =
    ["MessageDisplay", "PostToolUseFailure", "PostToolBatch", "Elicitation", "ElicitationResult", "StopFailure"];
/// A resumed or compacted session has had its notes already.
const NEW_SESSIONS: &str = "startup|clear";
const START_HOOK: &str = " context --start-hook ";
/// Exit status 2 would block the agent's action, and any other failure would be shown as an error.
const NEVER_FAIL: &str = "|| true";

#[derive(Clone, Copy, ValueEnum)]
pub enum Host {
    ClaudeCode,
    Codex,
}

pub struct Entry {
    pub event: &'static str,
    pub matcher: Option<&'static str>,
    pub handler: Value,
}

impl Entry {
    /// As an item of its event's list.
    pub fn group(&self) -> Value {
        match self.matcher {
            Some(matcher) => json!({"matcher": matcher, "hooks": [self.handler]}),
            None => json!({"hooks": [self.handler]}),
        }
    }
}

impl Host {
    fn route(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }

    pub fn settings_path(self) -> Result<PathBuf> {
        let (variable, folder, name) = match self {
            Self::ClaudeCode => ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
            Self::Codex => ("CODEX_HOME", ".codex", "hooks.json"),
        };
        let moved = env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = moved.or_else(|| Some(env::home_dir()?.join(folder)));
        Ok(folder.context("there is no home directory; pass --file")?.join(name))
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Start a new Claude Code session, and follow it with `turnline list --watch`.\n",
            Self::Codex => "Trust them under /hooks in Codex; until then they do not run.\n",
        }
    }

    pub fn entries(self, service: &Service, project: Option<&str>, user: Option<&str>) -> Result<Vec<Entry>> {
        let (base, has_token) = (service.base()?, service.token().is_some());
        let url = address(&base, &["hooks", self.route()], &[("project_id", project), ("user_id", user)]);
        let (handler, own_events, start) = match self {
            Self::ClaudeCode => (http(&url, has_token), &CLAUDE_CODE_EVENTS[..], Some(start_hook(&base, project)?)),
            Self::Codex => (curl(&url, has_token), &[][..], None),
        };
        let entry = |event: &&'static str| Entry { event, matcher: None, handler: handler.clone() };
        Ok(start.into_iter().chain(SHARED_EVENTS.iter().chain(own_events).map(entry)).collect())
    }

    /// Goes by shape, whatever the address: the hosts' formats have no field for a mark of our own.
    pub fn is_ours(self, handler: &Value) -> bool {
        let route = format!("/v1/hooks/{}", self.route());
        let is_route = |url: &str| Url::parse(url).is_ok_and(|url| url.path().ends_with(&route));
        let command = handler["command"].as_str().and_then(|command| command.strip_suffix(NEVER_FAIL)).unwrap_or("");
        match self {
            Self::ClaudeCode => handler["url"].as_str().is_some_and(is_route) || command.contains(START_HOOK),
            Self::Codex => {
                let last_word = command.split_whitespace().next_back().unwrap_or_default();
                command.starts_with("curl ") && is_route(last_word.trim_matches(['\'', '"']))
            }
        }
    }
}

fn http(url: &Url, has_token: bool) -> Value {
    let mut handler = json!({"type": "http", "url": url.as_str(), "timeout": TIMEOUT_SECONDS});
    if has_token {
        handler["headers"] = json!({"Authorization": format!("Bearer ${TOKEN_VARIABLE}")});
        handler["allowedEnvVars"] = json!([TOKEN_VARIABLE]);
    }
    handler
}

/// `-q` skips the user's `.curlrc`, which could make curl print, and `-g` keeps brackets in the address literal.
fn curl(url: &Url, has_token: bool) -> Value {
    let direct = if url.host_str().is_some_and(is_loopback_host) { " --noproxy '*'" } else { "" };
    let token = if has_token { format!(" -H \"Authorization: Bearer ${TOKEN_VARIABLE}\"") } else { String::new() };
    command(&format!("curl -q -s -g -m 2 -o /dev/null{direct}{token} --data-binary @- {}", quote(url.as_str())))
}

/// `SessionStart` takes no http handler. What its command prints goes to the model.
fn start_hook(base: &Url, project: Option<&str>) -> Result<Entry> {
    let project = project.map(|project| format!(" --project={}", quote(project))).unwrap_or_default();
    let line = format!("{}{START_HOOK}--url {}{project} 2>/dev/null", quote(&program()?), quote(base.as_str()));
    Ok(Entry { event: "SessionStart", matcher: Some(NEW_SESSIONS), handler: command(&line) })
}

fn command(line: &str) -> Value {
    json!({"type": "command", "command": format!("{line} {NEVER_FAIL}"), "timeout": TIMEOUT_SECONDS})
}

/// A whole path, since an editor may start the host with another PATH. A link on PATH outlives an upgrade, so it wins.
fn program() -> Result<String> {
    let real = env::current_exe().and_then(|path| path.canonicalize()).context("cannot find this program's path")?;
    let search = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&search).filter(|folder| folder.is_absolute()).map(|it| it.join("turnline"));
    let path = candidates.find(|path| path.canonicalize().is_ok_and(|path| path == real)).unwrap_or(real);
    path.to_str().map(String::from).context("this program's path is not UTF-8, so JSON cannot hold it")
}

/// One word for a POSIX shell.
fn quote(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/:._-".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
