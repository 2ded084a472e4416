//! The conversation list: its filters, its sections and its pages.

mod query;
#[cfg(test)]
mod tests;

use query::statement;
pub(super) use query::{matches, visible};

use super::{Error, Page, Result, Store};
use crate::domain::clock::State;
use crate::domain::conversation::{Reach, Row};

const TROUBLED: [State; 2] = [State::Failed, State::Interrupted];

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub project_id: Option<String>,
    pub user_id: Option<String>,
    pub task_id: Option<String>,
    pub states: Vec<State>,
    pub origins: Vec<String>,
    /// `None` takes both.
    pub archived: Option<bool>,
    pub terms: Vec<String>,
    pub by_attention: bool,
}

/// The last row of a page: its section, its sort time and its id.
pub type Position = (u8, i64, String);

/// A row as it is stored, which a list may never need to parse.
pub struct ListedRow {
    section: Section,
    time_ms: i64,
    pub id: String,
    pub json: String,
}

impl ListedRow {
    fn of(section: Section, line: &str) -> Option<Self> {
        let mut fields = line.splitn(3, '\t');
        let time_ms = fields.next()?.parse().ok()?;
        Some(Self { section, time_ms, id: fields.next()?.into(), json: fields.next()?.into() })
    }

    pub fn parse(&self) -> Result<Row> {
        Ok(serde_json::from_str(&self.json)?)
    }
}

/// The attention order is three lists, one after another.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Waiting,
    Troubled,
    Rest,
    All,
}

impl Filter {
    /// Whether a position comes from a list with this order.
    pub fn takes(&self, position: &Position) -> bool {
        if self.by_attention { position.0 < Section::All as u8 } else { position.0 == Section::All as u8 }
    }
}

impl Section {
    fn holds(self, state: State) -> bool {
        match self {
            Self::Waiting => state == State::Waiting,
            Self::Troubled => TROUBLED.contains(&state),
            Self::Rest => state != State::Waiting && !TROUBLED.contains(&state),
            Self::All => true,
        }
    }
}

impl Store {
    /// A page of rows, and where the next begins.
    pub async fn list(
        &self,
        filter: &Filter,
        reach: &Reach,
        after: Option<&Position>,
        limit: usize,
    ) -> Result<(Vec<ListedRow>, Option<Position>)> {
        let mut connection = self.reader().await?;
        let sections: &[Section] =
            if filter.by_attention { &[Section::Waiting, Section::Troubled, Section::Rest] } else { &[Section::All] };
        let mut found: Vec<ListedRow> = Vec::new();
        for &section in sections.iter().filter(|section| after.is_none_or(|after| **section as u8 >= after.0)) {
            let after = after.filter(|after| after.0 == section as u8);
            let wanted = limit + 1 - found.len();
            let Some(sql) = statement(filter, reach, section, after, wanted, self.is_shared()) else { continue };
            let mut rows = Vec::with_capacity(wanted);
            for joined in connection.fetch(sql.text, sql.values).await? {
                for line in joined.text(0)?.lines() {
                    rows.push(ListedRow::of(section, line).ok_or_else(|| Error::Other("a row is unreadable".into()))?);
                }
            }
            rows.sort_by(|a, b| (a.time_ms, &a.id).cmp(&(b.time_ms, &b.id)));
            if section != Section::Waiting {
                rows.reverse();
            }
            // A row may change section between two statements.
            rows.retain(|row| found.iter().all(|earlier| earlier.id != row.id));
            found.extend(rows);
            if found.len() > limit {
                break;
            }
        }
        let page = Page::of(found, limit);
        let next = page.items.last().filter(|_| page.more).map(|row| (row.section as u8, row.time_ms, row.id.clone()));
        Ok((page.items, next))
    }
}
