//! The conversation list. Each combination of filter values is one index range, read no further than a page.

use super::sql::{Sql, Value, values};
use super::{Page, Result, Store};
use crate::domain::clock::State;
use crate::domain::conversation::{Reach, Row};
use crate::domain::listed::Listed;

/// Beyond this many ranges, a list of values is checked row by row instead.
const RANGES_MAX: usize = 40;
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

    fn position(self, row: &Row) -> Position {
        let time_ms = row.waiting_since_ms().filter(|_| self == Self::Waiting).unwrap_or(row.updated_ms);
        (self as u8, time_ms, row.id.clone())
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
    ) -> Result<(Vec<Row>, Option<Position>)> {
        let mut connection = self.reader().await?;
        let sections: &[Section] =
            if filter.by_attention { &[Section::Waiting, Section::Troubled, Section::Rest] } else { &[Section::All] };
        let mut found: Vec<(Section, Row)> = Vec::new();
        for &section in sections.iter().filter(|section| after.is_none_or(|after| **section as u8 >= after.0)) {
            let after = after.filter(|after| after.0 == section as u8);
            let wanted = limit + 1 - found.len();
            let Some(sql) = statement(filter, reach, section, after, wanted, self.is_shared()) else { continue };
            let mut rows = Vec::with_capacity(wanted);
            for joined in connection.fetch(sql.text, sql.values).await? {
                for json in joined.text(0)?.lines() {
                    rows.push(serde_json::from_str::<Row>(json)?);
                }
            }
            match section {
                Section::Waiting => {
                    rows.sort_by(|a, b| (a.waiting_since_ms(), &a.id).cmp(&(b.waiting_since_ms(), &b.id)))
                }
                _ => rows.sort_by(|a, b| (b.updated_ms, &b.id).cmp(&(a.updated_ms, &a.id))),
            }
            // A row may change section between two statements.
            rows.retain(|row| !filter.by_attention || found.iter().all(|(_, earlier)| earlier.id != row.id));
            found.extend(rows.into_iter().map(|row| (section, row)));
            if found.len() > limit {
                break;
            }
        }
        let page = Page::of(found, limit);
        let next = page.items.last().filter(|_| page.more).map(|(section, row)| section.position(row));
        Ok((page.items.into_iter().map(|(_, row)| row).collect(), next))
    }
}

/// `None` when nothing can match. The rows come as one value, since each row is a hand-over between threads.
fn statement(
    filter: &Filter,
    reach: &Reach,
    section: Section,
    after: Option<&Position>,
    limit: usize,
    postgres: bool,
) -> Option<Sql> {
    let (time, direction, beyond) =
        if section == Section::Waiting { ("waiting_since_ms", "ASC", ">") } else { ("updated_ms", "DESC", "<") };
    let order = format!(" ORDER BY {time} {direction}, id {direction} LIMIT {limit}");
    let mut shared = Sql::default();
    shared.push_some(" AND project_id = ?", filter.project_id.as_ref());
    shared.push_some(" AND user_id = ?", filter.user_id.as_ref());
    let in_task = " AND id IN (SELECT conversation_id FROM totals WHERE task_id = ? AND conversation_id IS NOT NULL)";
    shared.push_some(in_task, filter.task_id.as_ref());
    for term in &filter.terms {
        shared.push(" AND id IN (SELECT conversation_id FROM search WHERE summary_id IS NULL AND ", vec![]);
        shared.append(&matches(std::slice::from_ref(term), postgres)).push(")", vec![]);
    }
    if let Some((_, time_ms, id)) = after {
        shared.push(&format!(" AND ({time}, id) {beyond} (?, ?)"), values![*time_ms, id]);
    }

    let states: &[State] = if filter.states.is_empty() { State::ALL } else { &filter.states };
    let states: Vec<Value> =
        states.iter().filter(|state| section.holds(**state)).map(|state| state.as_str().into()).collect();
    let mut ranges = vec![Sql::default()];
    // Words and tasks lead to their conversations by id, so ranges would only repeat that lookup.
    let by_id = filter.task_id.is_some() || !filter.terms.is_empty();
    let ranges_max = if by_id { 1 } else { RANGES_MAX };
    let mut split = |alternatives: Vec<Sql>| multiply(&mut ranges, &alternatives, ranges_max);
    let equals = |column: &str, values: Vec<Value>| -> Vec<Sql> {
        values.into_iter().map(|value| Sql::new(format!("{column} = ?"), vec![value])).collect()
    };
    // The `+` keeps SQLite from preferring the time index to the lookup.
    let archived = if by_id { "+archived" } else { "archived" };
    split(equals(archived, filter.archived.map_or(values![false, true], |archived| values![archived])));
    if !reach.covers_project(filter.project_id.as_deref()) {
        split(visible(reach));
    }
    match section {
        _ if states.is_empty() => return None,
        Section::Waiting => split(vec![Sql::new("waiting_since_ms IS NOT NULL", vec![])]),
        Section::All if filter.states.is_empty() => {}
        Section::Rest if filter.states.is_empty() => {
            split(vec![Sql::new("state NOT IN ('waiting', 'failed', 'interrupted')", vec![])]);
        }
        _ => split(equals("state", states)),
    }
    if !filter.origins.is_empty() {
        split(equals("origin", filter.origins.iter().map(Value::from).collect()));
    }

    let mut sql = Sql::new("SELECT string_agg(row_json, '\n') FROM (SELECT row_json FROM ", vec![]);
    match &ranges[..] {
        [] => return None,
        [range] => sql.push("conversations WHERE TRUE", vec![]).append(range).append(&shared).push(&order, vec![]),
        _ => {
            sql.push("(SELECT id AS found FROM (", vec![]);
            for (index, range) in ranges.iter().enumerate() {
                let union = if index == 0 { "" } else { " UNION " };
                sql.push(&format!("{union}SELECT * FROM (SELECT id, {time} FROM conversations WHERE TRUE"), vec![]);
                sql.append(range).append(&shared).push(&format!("{order}) AS part"), vec![]);
            }
            sql.push(&format!(") AS parts{order}) AS ids CROSS JOIN conversations WHERE id = found"), vec![])
        }
    };
    sql.push(") AS page", vec![]);
    Some(sql)
}

/// Narrows every range to each of the alternatives in turn, or to any of them if that would make too many.
fn multiply(ranges: &mut Vec<Sql>, alternatives: &[Sql], ranges_max: usize) {
    let merged = [any_of(alternatives)];
    let alternatives = if ranges.len() * alternatives.len() > ranges_max { &merged } else { alternatives };
    let narrowed = |range: &Sql, alternative| range.clone().push(" AND ", vec![]).append(alternative).clone();
    *ranges =
        ranges.iter().flat_map(|range| alternatives.iter().map(|alternative| narrowed(range, alternative))).collect();
}

pub(super) fn any_of(alternatives: &[Sql]) -> Sql {
    let mut sql = Sql::new("(FALSE", vec![]);
    for alternative in alternatives {
        sql.push(" OR ", vec![]).append(alternative);
    }
    sql.push(")", vec![]);
    sql
}

/// The ways in which a row can be within reach, for a table with `project_id` and `user_id`.
pub(super) fn visible(reach: &Reach) -> Vec<Sql> {
    let Reach::Only { projects, user_id } = reach else { return vec![Sql::new("TRUE", vec![])] };
    let projects = projects.iter().map(|id| Sql::new("project_id = ?", values![id]));
    projects.chain(user_id.iter().map(|id| Sql::new("user_id = ?", values![id]))).collect()
}

/// A condition on the `search` table: each term begins one of its words. Terms hold letters and digits only.
pub(super) fn matches(terms: &[String], postgres: bool) -> Sql {
    let query = |term: fn(&String) -> String, and| terms.iter().map(term).collect::<Vec<_>>().join(and);
    if postgres {
        return Sql::new("terms @@ ?::tsquery", values![query(|term| format!("'{term}':*"), " & ")]);
    }
    let query = query(|term| format!("\"{term}\"*"), " ");
    Sql::new("search.id IN (SELECT rowid FROM search_index WHERE search_index MATCH ?)", values![query])
}

#[cfg(test)]
mod tests {
    use super::super::testing::{Database, plan};
    use super::*;

    #[tokio::test]
    async fn every_list_walks_an_index_and_never_touches_messages() {
        let database = Database::sqlite().await;
        let text = |text: &str| Some(text.to_owned());
        let usual = Filter { archived: Some(false), ..Filter::default() };
        let viewer = Reach::Only { projects: vec![], user_id: text("u") };
        let after = (Section::All as u8, 5, "c".to_owned());
        for (filter, reach, section, index) in [
            (usual.clone(), &Reach::All, Section::All, "by_time"),
            (usual.clone(), &viewer, Section::All, "by_user"),
            (usual.clone(), &Reach::All, Section::Waiting, "by_wait"),
            (usual.clone(), &Reach::All, Section::Rest, "by_time"),
            (Filter { project_id: text("p"), ..usual.clone() }, &Reach::All, Section::All, "by_project "),
            (Filter { states: vec![State::Failed], ..usual.clone() }, &Reach::All, Section::All, "by_state"),
            (Filter { origins: vec!["hook".into()], ..usual.clone() }, &Reach::All, Section::All, "by_origin"),
            (Filter { project_id: text("p"), ..usual.clone() }, &Reach::All, Section::Troubled, "by_project_state"),
            (Filter::default(), &Reach::All, Section::All, "by_time"),
            (Filter { task_id: text("k"), ..usual.clone() }, &Reach::All, Section::All, "totals_by_task"),
            (Filter { terms: vec!["vat".into()], ..usual.clone() }, &Reach::All, Section::All, "search_index"),
        ] {
            let sql = statement(&filter, reach, section, Some(&after), 51, false).unwrap();
            let is_one_range = !sql.text.contains("UNION") && !sql.text.contains(" IN (SELECT");
            let plan = plan(&database.store, sql).await;
            assert!(
                plan.contains(index) && !plan.contains("SCAN conversations") && !plan.contains("messages"),
                "{plan}"
            );
            assert!(!is_one_range || !plan.contains("TEMP B-TREE"), "{plan}");
        }
    }
}
