//! The messages and tool calls of a run whose deltas are still arriving.

use crate::base::id::MessageId;

/// Drafts that are open at once. Each delta searches them, so beyond it the oldest is closed.
const OPEN_MAX: usize = 256;

/// Whose events these are: a subagent's, by its `subagentRunId`, or with `None` the main agent's. Lanes interleave
/// freely, so what happens in one never ends a draft in another.
pub type Lane = Option<MessageId>;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Message,
    Call,
}

pub struct Draft {
    pub kind: Kind,
    pub id: MessageId,
    /// A message's role, or a call's tool.
    pub name: String,
    pub lane: Lane,
    /// It is not yet redacted, because a secret may be split over two deltas.
    pub text: String,
    /// It was opened by a chunk, so no event will say that it ends.
    pub is_chunked: bool,
    /// How much of the text has already made a headline.
    pub shown_bytes: usize,
}

#[derive(Default)]
pub struct Drafts {
    /// Oldest first.
    open: Vec<Draft>,
}

impl Draft {
    pub fn is_assistants(&self) -> bool {
        self.kind == Kind::Message && self.name.eq_ignore_ascii_case("assistant")
    }

    pub fn unshown_text(&self) -> &str {
        &self.text[self.shown_bytes..]
    }
}

impl Drafts {
    /// The draft that a delta continues. Only the event that opens a draft has to name its id and its lane.
    pub fn find(&mut self, kind: Kind, id: Option<&MessageId>, lane: &Lane) -> Option<&mut Draft> {
        let fits = |draft: &Draft| draft.kind == kind && id.is_none_or(|id| draft.id == *id);
        let mut index = self.open.iter().rposition(|draft| fits(draft) && draft.lane == *lane);
        if index.is_none() && lane.is_none() {
            index = self.open.iter().rposition(fits);
        }
        self.open.get_mut(index?)
    }

    /// Returns the oldest draft if it had to make room.
    pub fn open(&mut self, draft: Draft) -> Option<Draft> {
        self.open.push(draft);
        if self.open.len() > OPEN_MAX { Some(self.open.remove(0)) } else { None }
    }

    pub fn newest_reply(&mut self, lane: &Lane) -> Option<&mut Draft> {
        let has_words = |draft: &Draft| draft.is_assistants() && !draft.unshown_text().trim().is_empty();
        self.open.iter_mut().rfind(|draft| draft.lane == *lane && has_words(draft))
    }

    pub fn take(&mut self, is_over: impl Fn(&Draft) -> bool) -> Vec<Draft> {
        self.open.extract_if(.., |draft| is_over(draft)).collect()
    }

    pub fn held_bytes(&self) -> usize {
        self.open.iter().map(|draft| draft.text.len()).sum()
    }
}
