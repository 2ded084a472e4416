//! The load: conversations that each go through one turn after another, at different points of it.

use serde_json::{Value, json};

use crate::support::{Server, expect};

pub const PROJECTS: usize = 20;
const TURN_STEPS: usize = 20;
const REQUEST: &str = "Why is the VAT line missing from the export when an order holds only zero-rated items?";
const ANSWER: &str = "The exporter skipped zero-rated items. I changed the filter and added a test that covers it.";

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Start,
    Message(&'static str),
    Round,
    Tool { writes: bool },
    Ask,
    Resolve,
    Renew,
    End,
}

/// Six rounds with their tools, two of them writes; an approval, two messages and two renewals.
fn step(position: usize) -> Step {
    match position % TURN_STEPS {
        0 => Step::Start,
        1 => Step::Message("user"),
        2 | 4 | 6 | 9 | 13 | 15 => Step::Round,
        3 | 5 | 12 | 16 => Step::Tool { writes: false },
        7 | 14 => Step::Tool { writes: true },
        10 => Step::Ask,
        11 => Step::Resolve,
        8 | 17 => Step::Renew,
        18 => Step::Message("assistant"),
        _ => Step::End,
    }
}

pub struct Conversation {
    id: String,
    project: usize,
    /// How many events or hook calls it has made.
    position: usize,
    /// Goes on within one turn, never ending it.
    endless: bool,
}

impl Conversation {
    /// Ids are spread like real ones, so that neighbours in time are not neighbours on disk.
    pub fn new(number: usize, endless: bool) -> Self {
        let id = format!("{:016x}-{number:08}", fastrand::Rng::with_seed(number as u64).u64(..));
        Self { id, project: number % PROJECTS, position: 0, endless }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn event(&mut self) -> String {
        let (position, project) = (self.position, self.project);
        self.position += 1;
        let (kind, fields) = match step(position) {
            Step::Start | Step::End if self.endless && position > 0 => ("lease.renewed", String::new()),
            Step::Start => {
                ("lease.started", format!(r#","project_id":"p{project}","cwd":"/srv/shop","request":"{REQUEST}""#))
            }
            Step::Message(role) => {
                let content = if role == "user" { REQUEST } else { ANSWER };
                ("message.saved", format!(r#","message_id":"m{position}","role":"{role}","content":"{content}""#))
            }
            Step::Round => {
                ("round", format!(r#","narration":"Reading part {position}","tool_calls":[{{"name":"read_file"}}]"#))
            }
            Step::Tool { writes } => {
                let tool = if writes { "write_file" } else { "read_file" };
                ("tool.finished", format!(r#","tool":"{tool}","path":"src/part_{position}.py""#))
            }
            Step::Ask => ("approval.requested", format!(r#","wait_id":"w{position}","text":"Run the tests?""#)),
            Step::Resolve => ("approval.resolved", format!(r#","wait_id":"w{}""#, position - 1)),
            Step::Renew => ("lease.renewed", String::new()),
            Step::End => ("lease.ended", format!(r#","answer":"{ANSWER}""#)),
        };
        let turn = if self.endless { 0 } else { position / TURN_STEPS };
        format!(r#"{{"type":"{kind}","conversation_id":"{}","turn_id":"t{turn}"{fields}}}"#, self.id) + "\n"
    }

    /// The same turn as Claude Code reports it, with 2 kB of file content in each tool result.
    pub fn hook(&mut self) -> String {
        let position = self.position;
        self.position += 1;
        let call = |begun: usize| {
            let tool = if step(begun + 1) == (Step::Tool { writes: true }) { "Edit" } else { "Read" };
            let input =
                format!(r#"{{"file_path":"/srv/shop/src/part_{begun}.py","description":"Reading part {begun}"}}"#);
            format!(r#""tool_name":"{tool}","tool_use_id":"toolu_{begun}","tool_input":{input}"#)
        };
        let begun = || (0..position).rfind(|earlier| step(*earlier) == Step::Round).unwrap();
        let (name, fields) = match step(position) {
            Step::Start => ("UserPromptSubmit", format!(r#""prompt":"{REQUEST}""#)),
            Step::Round => ("PreToolUse", call(position)),
            Step::Ask => ("PermissionRequest", call(begun())),
            Step::Tool { .. } => (
                "PostToolUse",
                format!(r#"{},"tool_response":{{"content":"{}"}}"#, call(begun()), "x = 1\\n".repeat(300)),
            ),
            Step::End => ("Stop", format!(r#""last_assistant_message":"{ANSWER}""#)),
            _ => (
                "MessageDisplay",
                format!(r#""message_id":"m{position}","index":0,"delta":"Reading part {}""#, position + 1),
            ),
        };
        let (id, project, turn) = (&self.id, self.project, position / TURN_STEPS);
        format!(
            r#"{{"session_id":"{id}","prompt_id":"t{turn}","cwd":"/srv/p{project}","hook_event_name":"{name}",{fields}}}"#
        )
    }

    /// What the row must show if all that was sent is stored.
    fn expected(&self, hooks: bool) -> Value {
        let turn = (self.position - 1) / TURN_STEPS;
        let count = |from: usize, which: &dyn Fn(Step) -> bool| {
            (from..self.position).filter(|position| which(step(*position))).count()
        };
        let saves =
            |step| if hooks { matches!(step, Step::Start | Step::End) } else { matches!(step, Step::Message(_)) };
        let files = count(turn * TURN_STEPS, &|step| step == Step::Tool { writes: true });
        let mut row = json!({"turn_id": format!("t{turn}"), "message_stats": {"count": count(0, &saves)}, "facts": {"files_changed": files}});
        match step(self.position - 1) {
            Step::Round if !hooks => row["activity"] = json!({"text": format!("Reading part {}", self.position - 1)}),
            Step::Ask => row["state"] = "waiting".into(),
            Step::End => row["outcome_status"] = "published".into(),
            _ => {}
        }
        row
    }
}

/// The live conversations. Each belongs to one connection at a time, so its events stay in order.
pub struct Mix {
    conversations: Vec<Conversation>,
    hooks: bool,
    rng: fastrand::Rng,
}

impl Mix {
    const LIVE: usize = 2000;

    pub fn start(server: &Server, hooks: bool) -> Self {
        let conversations = (0..Self::LIVE).map(|number| Conversation::new(number, false)).collect();
        let mut mix = Self { conversations, hooks, rng: fastrand::Rng::with_seed(1) };
        for first in (0..Self::LIVE).step_by(10) {
            let steps = (first..first + 10).flat_map(|number| vec![number; 1 + number % TURN_STEPS]);
            let body: String = steps.map(|number| mix.next_of(number)).collect();
            server.call(reqwest::Method::POST, mix.path(), &body).ok();
        }
        mix
    }

    fn path(&self) -> &'static str {
        if self.hooks { "/v1/hooks/claude-code" } else { "/v1/events" }
    }

    fn next_of(&mut self, number: usize) -> String {
        if self.hooks { self.conversations[number].hook() } else { self.conversations[number].event() }
    }

    /// A request of `count` events, each from any of this connection's conversations.
    pub fn request(&mut self, connection: usize, connections: usize, count: usize) -> crate::http::Request {
        let mut body = String::new();
        for _ in 0..count {
            let number = self.rng.usize(..Self::LIVE / connections) * connections + connection;
            body += &self.next_of(number);
        }
        (self.path(), body)
    }

    /// Checks the server's count of events, then kills it and checks each row that the next process reads.
    pub fn verify(&self, servers: &[&Server]) {
        let metrics: String =
            servers.iter().map(|server| server.call(reqwest::Method::GET, "/metrics", "").text).collect();
        let applied =
            metrics.lines().filter_map(|line| line.split_once(r#"result="applied"} "#)?.1.parse::<usize>().ok());
        assert!(
            self.hooks
                || applied.sum::<usize>()
                    == self.conversations.iter().map(|conversation| conversation.position).sum::<usize>()
        );
        servers.iter().for_each(|server| server.kill());
        servers[0].launch();
        for conversation in &self.conversations {
            expect(
                &servers[0].get(&format!("/v1/conversations/{}", conversation.id)),
                conversation.expected(self.hooks),
            );
        }
    }
}
