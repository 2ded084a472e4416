//! A conversation that goes through one turn after another, as native events or as Claude Code's hooks.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::text::TEXTS;

pub const PROJECTS: usize = 20;
pub const TURN_STEPS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Start,
    UserMessage,
    Round,
    Read,
    Write,
    Ask,
    Resolve,
    Renew,
    AssistantMessage,
    End,
}

/// Six rounds with their tools, two of them writes; an approval, two messages and two renewals.
fn step(position: usize) -> Step {
    match position % TURN_STEPS {
        0 => Step::Start,
        1 => Step::UserMessage,
        2 | 4 | 6 | 9 | 13 | 15 => Step::Round,
        3 | 5 | 12 | 16 => Step::Read,
        7 | 14 => Step::Write,
        10 => Step::Ask,
        11 => Step::Resolve,
        8 | 17 => Step::Renew,
        18 => Step::AssistantMessage,
        _ => Step::End,
    }
}

/// Ids are spread like real ones, so that neighbours in time are not neighbours on disk.
pub fn id_of(number: usize) -> String {
    format!("{:016x}-{number:08}", Rng::with_seed(number as u64).u64(..))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Events,
    Hooks,
}

pub struct Conversation {
    pub id: String,
    /// How many events or hook calls it has made.
    pub position: usize,
    project: usize,
    /// It goes on within one turn, and never ends it.
    is_endless: bool,
    rng: Rng,
    /// The request and the answer stay for a whole turn, since each is sent twice.
    request: &'static str,
    answer: &'static str,
    narration: &'static str,
}

impl Conversation {
    pub fn new(number: usize) -> Self {
        let rng = Rng::with_seed(number as u64);
        Self {
            id: id_of(number),
            position: 0,
            project: number % PROJECTS,
            is_endless: false,
            rng,
            request: "",
            answer: "",
            narration: "",
        }
    }

    pub fn endless(number: usize) -> Self {
        Self { is_endless: true, ..Self::new(number) }
    }

    /// Returns the position of the step to take now.
    fn advance(&mut self) -> usize {
        if step(self.position) == Step::Start {
            self.request = TEXTS.request(&mut self.rng);
            self.answer = TEXTS.answer(&mut self.rng);
        }
        self.narration = TEXTS.narration(&mut self.rng);
        self.position += 1;
        self.position - 1
    }

    /// The next event, as a line of NDJSON.
    pub fn event(&mut self) -> String {
        let position = self.advance();
        let Self { id, project, request, narration, answer, .. } = &self;
        let message =
            |role, text| format!(r#""message.saved","message_id":"m{position}","role":"{role}","content":{text}"#);
        let tool = |name| format!(r#""tool.finished","tool":"{name}","path":"src/part_{position}.py""#);
        let type_and_fields = match step(position) {
            Step::Start | Step::End if self.is_endless && position > 0 => r#""lease.renewed""#.to_owned(),
            Step::Start => {
                format!(r#""lease.started","project_id":"p{project}","cwd":"/srv/shop","request":{request}"#)
            }
            Step::UserMessage => message("user", request),
            Step::AssistantMessage => message("assistant", answer),
            Step::Round => format!(r#""round","narration":{narration},"tool_calls":[{{"name":"read_file"}}]"#),
            Step::Read => tool("read_file"),
            Step::Write => tool("write_file"),
            Step::Ask => format!(r#""approval.requested","wait_id":"w{position}","text":"Run the tests?""#),
            Step::Resolve => format!(r#""approval.resolved","wait_id":"w{}""#, position - 1),
            Step::Renew => r#""lease.renewed""#.to_owned(),
            Step::End => format!(r#""lease.ended","answer":{answer}"#),
        };
        let turn = if self.is_endless { 0 } else { position / TURN_STEPS };
        format!("{{\"type\":{type_and_fields},\"conversation_id\":\"{id}\",\"turn_id\":\"t{turn}\"}}\n")
    }

    /// The same turn as Claude Code reports it, with 2 kB of file content in each tool result.
    pub fn hook(&mut self) -> String {
        let position = self.advance();
        let name_and_fields = match step(position) {
            Step::Start => format!(r#""UserPromptSubmit","prompt":{}"#, self.request),
            Step::Round => format!(r#""PreToolUse",{}"#, latest_call(position)),
            Step::Ask => format!(r#""PermissionRequest",{}"#, latest_call(position)),
            Step::Read | Step::Write => {
                let content = "x = 1\\n".repeat(300);
                format!(r#""PostToolUse",{},"tool_response":{{"content":"{content}"}}"#, latest_call(position))
            }
            Step::End => format!(r#""Stop","last_assistant_message":{}"#, self.answer),
            _ => format!(r#""MessageDisplay","message_id":"m{position}","index":0,"delta":{}"#, self.narration),
        };
        let Self { id, project, .. } = &self;
        let turn = position / TURN_STEPS;
        format!(
            r#"{{"session_id":"{id}","prompt_id":"t{turn}","cwd":"/srv/p{project}","hook_event_name":{name_and_fields}}}"#
        )
    }

    /// What the row must show if all that was sent is stored.
    pub fn expected(&self, source: Source) -> Value {
        let last = self.position - 1;
        let turn = last / TURN_STEPS;
        let saving_steps = match source {
            Source::Events => [Step::UserMessage, Step::AssistantMessage],
            Source::Hooks => [Step::Start, Step::End],
        };
        let messages = (0..=last).filter(|position| saving_steps.contains(&step(*position))).count();
        let files = (turn * TURN_STEPS..=last).filter(|position| step(*position) == Step::Write).count();
        let mut row = json!({"turn_id": format!("t{turn}"), "message_stats": {"count": messages}, "facts": {"files_changed": files}});
        match step(last) {
            Step::Ask => row["state"] = "waiting".into(),
            Step::End => row["state"] = "finished".into(),
            _ => {}
        }
        row
    }
}

/// The fields of the tool call that began at this position or last before it.
fn latest_call(position: usize) -> String {
    let begun = (0..=position).rfind(|earlier| step(*earlier) == Step::Round).unwrap();
    let tool = if step(begun + 1) == Step::Write { "Edit" } else { "Read" };
    let input = format!(r#"{{"file_path":"/srv/shop/src/part_{begun}.py","description":"Reading part {begun}"}}"#);
    format!(r#""tool_name":"{tool}","tool_use_id":"toolu_{begun}","tool_input":{input}"#)
}
