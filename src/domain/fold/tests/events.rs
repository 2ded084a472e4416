//! Short ways to write events. They are all for the conversation `c` and its turn `t1`, until told otherwise.

use crate::base::time::Instant;
use crate::domain::event::*;
use crate::domain::owner::Owner;

/// 2026-03-02T00:00:00Z. Tests count seconds from here.
const BASE_MS: i64 = 1_772_409_600_000;

pub fn second(seconds: impl Into<f64>) -> Instant {
    Instant::from_unix_ms(BASE_MS + (seconds.into() * 1000.0).round() as i64)
}

pub fn event(at: impl Into<f64>, body: Body) -> Event {
    let at = Some(second(at));
    Event {
        conversation_id: "c".into(),
        at,
        by_receipt: false,
        event_id: None,
        owner: Owner::default(),
        backfill: false,
        body,
    }
}

pub fn act(at: impl Into<f64>, action: Action) -> Event {
    event(at, Body::Turn(TurnEvent { turn_id: "t1".into(), attempt: None, action }))
}

pub fn start(at: impl Into<f64>) -> Event {
    start_with(at, About::default())
}

pub fn start_with(at: impl Into<f64>, about: About) -> Event {
    act(at, Action::Start { lease: Lease::Running, about: Box::new(about) })
}

pub fn request(at: impl Into<f64>, text: &str) -> Event {
    start_with(at, About { request: Some(text.into()), ..About::default() })
}

pub fn renew(at: impl Into<f64>) -> Event {
    act(at, Action::Renew)
}

pub fn end(at: impl Into<f64>) -> Event {
    end_with(at, End::default())
}

pub fn end_with(at: impl Into<f64>, end: End) -> Event {
    act(at, Action::End(Box::new(end)))
}

pub fn answer(at: impl Into<f64>, text: &str) -> Event {
    end_with(at, End { answer: Some(text.into()), ..End::default() })
}

pub fn fail(at: impl Into<f64>, error: &str) -> Event {
    end_with(at, End { state: Ending::Failed, error: Some(error.into()), ..End::default() })
}

pub fn ask_approval(at: impl Into<f64>, wait_id: &str) -> Event {
    let text = Some(format!("May I do {wait_id}?").as_str().into());
    act(at, Action::Open(Wait { kind: WaitKind::Approval, id: Some(wait_id.into()), text, ..Wait::default() }))
}

pub fn approve(at: impl Into<f64>, wait_id: &str) -> Event {
    act(at, Action::Resolve { kind: WaitKind::Approval, wait_id: Some(wait_id.into()) })
}

pub fn narrate(at: impl Into<f64>, text: &str) -> Event {
    act(at, Action::Round(Round { narration: Some(text.into()), ..Round::default() }))
}

pub fn write_file(at: impl Into<f64>, path: &str) -> Event {
    act(at, Action::Tool(Tool { name: "write".into(), path: Some(path.into()), wrote: true }))
}

pub fn spend(at: impl Into<f64>, input_tokens: i64) -> Event {
    act(at, Action::Usage(Usage { input_tokens, cost_nano_usd: Some(input_tokens * 3), ..Usage::default() }))
}

pub fn update(at: impl Into<f64>, update: Update) -> Event {
    event(at, Body::Update(Box::new(update)))
}

pub fn move_to(at: impl Into<f64>, project_id: &str) -> Event {
    update(at, Update { project_id: Some(Some(project_id.into())), ..Update::default() })
}

pub fn end_session(at: impl Into<f64>) -> Event {
    event(at, Body::SessionEnded)
}

impl Event {
    pub fn of_turn(mut self, turn_id: &str) -> Self {
        self.turn_event().turn_id = turn_id.into();
        self
    }

    pub fn of_attempt(mut self, attempt: u32) -> Self {
        self.turn_event().attempt = Some(attempt);
        self
    }

    pub fn of_conversation(self, id: &str) -> Self {
        Self { conversation_id: id.into(), ..self }
    }

    pub fn in_project(self, project_id: &str) -> Self {
        Self { owner: Owner { project_id: Some(project_id.into()), user_id: None }, ..self }
    }

    pub fn undated(self) -> Self {
        Self { at: None, by_receipt: true, ..self }
    }

    pub fn imported(self) -> Self {
        Self { backfill: true, ..self }
    }

    fn turn_event(&mut self) -> &mut TurnEvent {
        let Body::Turn(turn_event) = &mut self.body else { panic!("it is no turn's event") };
        turn_event
    }
}
