//! The load: live conversations, each at a different point of its turn.

use reqwest::Method;

use crate::bench::{Bench, Subject};
use crate::conversation::{Conversation, Source, TURN_STEPS};
use crate::http::Request;
use crate::support::{Server, expect};

pub const LIVE: usize = 2000;

/// Each conversation belongs to one connection at a time, so its events stay in order.
pub struct Mix {
    conversations: Vec<Conversation>,
    source: Source,
    rng: fastrand::Rng,
}

impl Mix {
    pub fn start(server: &Server, source: Source) -> Self {
        let conversations = (0..LIVE).map(Conversation::new).collect();
        let mut mix = Self { conversations, source, rng: fastrand::Rng::with_seed(1) };
        for first in (0..LIVE).step_by(10) {
            let mut body = String::new();
            for number in first..first + 10 {
                for _ in 0..=number % TURN_STEPS {
                    body += &mix.next_of(number);
                }
            }
            server.call(Method::POST, mix.path(), &body).ok();
        }
        mix
    }

    fn path(&self) -> &'static str {
        match self.source {
            Source::Events => "/v1/events",
            Source::Hooks => "/v1/hooks/claude-code",
        }
    }

    /// The next event or hook call of one conversation.
    pub fn next_of(&mut self, number: usize) -> String {
        match self.source {
            Source::Events => self.conversations[number].event(),
            Source::Hooks => self.conversations[number].hook(),
        }
    }

    /// A request of `count` events, each from any of this connection's conversations.
    pub fn request(&mut self, connection: usize, connections: usize, count: usize) -> Request<'static> {
        let mut body = String::new();
        for _ in 0..count {
            let number = self.rng.usize(..LIVE / connections) * connections + connection;
            body += &self.next_of(number);
        }
        Request { path: self.path(), body }
    }

    /// Checks the servers' count of events, then kills them and checks each row that the next process reads.
    pub fn verify(&self, servers: &[&Server]) {
        if self.source == Source::Events {
            let sent: usize = self.conversations.iter().map(|conversation| conversation.position).sum();
            assert_eq!(servers.iter().map(|server| applied_count(server)).sum::<usize>(), sent);
        }
        for server in servers {
            server.kill();
        }
        servers[0].launch();
        for conversation in &self.conversations {
            let row = servers[0].get(&format!("/v1/conversations/{}", conversation.id));
            expect(&row, conversation.expected(self.source));
        }
    }
}

fn applied_count(server: &Server) -> usize {
    let mut count = 0;
    for line in server.call(Method::GET, "/metrics", "").text.lines() {
        if let Some((_, figure)) = line.split_once(r#"result="applied"} "#) {
            count += figure.parse::<usize>().unwrap();
        }
    }
    count
}

/// A binary under the load.
pub struct Loaded {
    pub subject: Subject,
    pub mix: Mix,
}

impl Loaded {
    pub fn rivals(bench: &Bench, source: Source) -> Vec<Self> {
        bench.rivals().into_iter().map(|subject| Self { mix: Mix::start(&subject.server, source), subject }).collect()
    }

    pub fn verify(&self) {
        self.mix.verify(&[&self.subject.server]);
    }
}
