//! The texts of a conversation that search covers.

use std::borrow::Cow;

use crate::base::id::{SummaryId, TurnId};
use crate::domain::conversation::Row;
use crate::domain::words::request;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Id,
    Title,
    Request(TurnId),
    Reply(TurnId),
    Outcome(TurnId),
    Summary(SummaryId),
}

impl Subject {
    pub fn turn_id(&self) -> Option<&TurnId> {
        match self {
            Self::Request(turn_id) | Self::Reply(turn_id) | Self::Outcome(turn_id) => Some(turn_id),
            Self::Id | Self::Title | Self::Summary(_) => None,
        }
    }

    pub fn summary_id(&self) -> Option<&SummaryId> {
        match self {
            Self::Summary(summary_id) => Some(summary_id),
            _ => None,
        }
    }

    /// What a host added to a request, fed notes included, would make unrelated conversations match.
    pub fn searched_part<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self {
            Self::Request(_) => request::clean(text).into(),
            _ => text.into(),
        }
    }

    /// As it is stored.
    pub fn key(&self) -> String {
        match self {
            Self::Id => "id".into(),
            Self::Title => "title".into(),
            Self::Request(turn_id) => format!("request:{turn_id}"),
            Self::Reply(turn_id) => format!("reply:{turn_id}"),
            Self::Outcome(turn_id) => format!("outcome:{turn_id}"),
            Self::Summary(summary_id) => format!("summary:{summary_id}"),
        }
    }

    /// `None` for a kind of text that a later release added.
    pub fn from_key(key: &str) -> Option<Self> {
        let (kind, id) = key.split_once(':').unwrap_or((key, ""));
        match kind {
            "id" => Some(Self::Id),
            "title" => Some(Self::Title),
            "request" => Some(Self::Request(TurnId::trusted(id))),
            "reply" => Some(Self::Reply(TurnId::trusted(id))),
            "outcome" => Some(Self::Outcome(TurnId::trusted(id))),
            "summary" => Some(Self::Summary(SummaryId::trusted(id))),
            _ => None,
        }
    }
}

/// The text of [`Subject::Title`]. A title that was taken from a request is found through that request.
pub fn titles(row: &Row) -> String {
    let titles = [row.title.as_deref(), row.model_title.as_deref()];
    titles.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
