//! AG-UI in three stages: [`Splitter`] cuts a body into events, [`Assembler`] joins deltas into whole steps, and
//! [`Thread`] turns steps into native events. Only the last remembers anything between requests.

mod assemble;
mod split;
mod thread;

pub use assemble::Assembler;
pub use split::{SplitFault, Splitter};
pub(super) use thread::Thread;

use crate::domain::event::Wait;

#[derive(Clone, Debug)]
pub struct Timed {
    /// `None` takes the time of receipt.
    at_ms: Option<i64>,
    run_id: String,
    step: Step,
}

#[derive(Clone, Debug)]
enum Step {
    Started(Option<Input>),
    /// The prompt, for a run that came without its input.
    Prompt(Said),
    Message {
        said: Said,
        role: String,
        whole: bool,
        by_main_agent: bool,
    },
    Round {
        narration: Option<String>,
        agent: Option<String>,
    },
    Call(Call),
    Result {
        call_id: String,
        ok: bool,
    },
    /// LangGraph's older form of an interrupt, which has no id.
    Interrupt(Option<String>),
    Finished(Finish),
    Failed(Option<String>),
    /// Events that map to nothing still show that the run is alive.
    Alive,
}

#[derive(Clone, Debug, Default)]
struct Input {
    prompt: Option<Said>,
    continues: bool,
    /// The interrupts that were refused; `None` stands for one with no id.
    refused: Vec<Option<String>>,
}

#[derive(Clone, Debug)]
struct Said {
    id: String,
    text: String,
}

crate::domain::document!(Call {
    id: String,
    name: String,
    path: Option<String>,
    is_write: bool,
    /// What a client-side tool asks.
    question: Option<String>,
    refused: bool,
});

#[derive(Clone, Debug)]
enum Finish {
    /// `pending` lists the calls that wait for the client, if the run says.
    Success {
        answer: Option<String>,
        pending: Option<Vec<String>>,
    },
    /// Each wait with the call that it is about.
    Interrupted(Vec<(Wait, Option<String>)>),
    Cancelled,
}
