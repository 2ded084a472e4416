//! The list's SQL. Each combination of filter values is one index range, read no further than a page.

use super::{Filter, Position, Section};
use crate::domain::clock::State;
use crate::domain::conversation::Reach;
use crate::domain::listed::Listed;
use crate::store::sql::{Sql, Value, values};

/// Beyond this many ranges, a list of values is one condition. Each range adds about 5 kB to a cached statement.
const RANGES_MAX: usize = 100;

/// `None` when nothing can match. The rows come as the lines of one value, since each row is a hand-over between
/// threads. Neither an id nor a document holds a tab or a line break.
pub fn statement(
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

    let ranges = ranges(filter, reach, section, postgres);
    let mut sql = Sql::new(
        format!(
            "SELECT string_agg(concat_ws('\t', {time}, id, row_json), '\n') FROM (SELECT {time}, id, row_json FROM "
        ),
        vec![],
    );
    match &ranges[..] {
        [] => return None,
        [range] => sql.push("conversations WHERE TRUE", vec![]).append(range).append(&shared).push(&order, vec![]),
        _ => {
            sql.push("(", vec![]);
            for (index, range) in ranges.iter().enumerate() {
                // SQLite merges plain ranges as it reads them. Any other would be read whole, but for a limit of its own.
                let (open, close) = match postgres || range.text.contains(" IN (?") {
                    true => ("SELECT * FROM (", format!("{order}) AS part")),
                    false => ("", String::new()),
                };
                let union = if index == 0 { "" } else { " UNION " };
                let select = format!("SELECT {time} AS found_ms, id AS found FROM conversations WHERE TRUE");
                sql.push(&format!("{union}{open}{select}"), vec![]).append(range).append(&shared).push(&close, vec![]);
            }
            sql.push(&format!(" ORDER BY 1 {direction}, 2 {direction} LIMIT {limit}) AS ids"), vec![]);
            sql.push(" CROSS JOIN conversations WHERE id = found", vec![])
        }
    };
    sql.push(") AS page", vec![]);
    Some(sql)
}

/// One part of a filter.
#[derive(Clone)]
enum Factor {
    Anything,
    Condition(&'static str),
    OneOf(&'static str, Vec<Value>),
}

/// Conditions that together hold the section's rows, each of them one stretch of an index.
fn ranges(filter: &Filter, reach: &Reach, section: Section, postgres: bool) -> Vec<Sql> {
    let states: &[State] = if filter.states.is_empty() { State::ALL } else { &filter.states };
    let states: Vec<Value> = states.iter().filter(|it| section.holds(**it)).map(|it| it.as_str().into()).collect();
    // Words and tasks lead to their conversations by id, so ranges would only repeat that lookup.
    let by_id = filter.task_id.is_some() || !filter.terms.is_empty();
    // The `+` keeps SQLite from preferring an ordered index to the lookup.
    let archived = filter.archived.map_or(values![false, true], |archived| values![archived]);
    let archived = Factor::OneOf(if by_id { "+archived" } else { "archived" }, archived);
    let origin = match &filter.origins[..] {
        [] => Factor::Anything,
        origins => Factor::OneOf("origin", origins.iter().map(Value::from).collect()),
    };

    let ranges_of = |owner: Factor, by_user: bool| {
        // SQLite's indexes for all rows and for a project begin with the state, so there every state is a range.
        let by_origin = !filter.origins.is_empty() && filter.project_id.is_none() && matches!(owner, Factor::Anything);
        let any_state = filter.states.is_empty() && (postgres || by_id || by_user || by_origin);
        let state = match section {
            _ if states.is_empty() => return Vec::new(),
            Section::Waiting => Factor::Condition("waiting_since_ms IS NOT NULL"),
            Section::All if any_state => Factor::Anything,
            Section::Rest if any_state => Factor::Condition("state NOT IN ('waiting', 'failed', 'interrupted')"),
            _ => Factor::OneOf("state", states.clone()),
        };
        multiply(&[archived.clone(), state, owner, origin.clone()], if by_id { 1 } else { RANGES_MAX })
    };
    match reach {
        Reach::Only { projects, user_id } if !reach.covers_project(filter.project_id.as_deref()) => {
            let projects = projects.iter().filter(|_| filter.project_id.is_none()).map(Value::from).collect();
            let mut ranges = ranges_of(Factor::OneOf("project_id", projects), filter.user_id.is_some());
            ranges.extend(user_id.iter().flat_map(|id| ranges_of(Factor::OneOf("user_id", values![id]), true)));
            ranges
        }
        _ => ranges_of(Factor::Anything, filter.user_id.is_some()),
    }
}

/// A range for every combination of values. From the factor that would make too many, each is one `IN` instead.
fn multiply(factors: &[Factor], mut ranges_max: usize) -> Vec<Sql> {
    let mut ranges = vec![Sql::default()];
    for factor in factors {
        let alternatives = match factor {
            Factor::Anything => continue,
            Factor::Condition(text) => vec![Sql::new(*text, vec![])],
            Factor::OneOf(column, values) if ranges.len() * values.len() > ranges_max => {
                ranges_max = ranges.len();
                vec![one_of(column, values.clone())]
            }
            Factor::OneOf(column, values) => {
                values.iter().map(|value| Sql::new(format!("{column} = ?"), vec![value.clone()])).collect()
            }
        };
        let narrowed = |range: &Sql, other: &Sql| {
            Sql::new(format!("{} AND {}", range.text, other.text), [&range.values[..], &other.values].concat())
        };
        ranges = ranges.iter().flat_map(|range| alternatives.iter().map(|other| narrowed(range, other))).collect();
    }
    ranges
}

fn one_of(column: &str, values: Vec<Value>) -> Sql {
    match values.is_empty() {
        true => Sql::new("FALSE", values),
        false => Sql::new(format!("{column} IN "), vec![]).push_list(values).clone(),
    }
}

/// The rows within reach, of a table with `project_id` and `user_id`.
pub fn visible(reach: &Reach) -> Sql {
    let Reach::Only { projects, user_id } = reach else { return Sql::new("TRUE", vec![]) };
    let mut sql = Sql::new("(", vec![]);
    sql.append(&one_of("project_id", projects.iter().map(Value::from).collect()));
    sql.push_some(" OR user_id = ?", user_id.as_ref()).push(")", vec![]);
    sql
}

/// A condition on the `search` table: each term begins one of its words. Terms hold letters and digits only.
pub fn matches(terms: &[String], postgres: bool) -> Sql {
    let query = |term: fn(&String) -> String, and| terms.iter().map(term).collect::<Vec<_>>().join(and);
    if postgres {
        return Sql::new("terms @@ ?::tsquery", values![query(|term| format!("'{term}':*"), " & ")]);
    }
    let query = query(|term| format!("\"{term}\"*"), " ");
    Sql::new("search.id IN (SELECT rowid FROM search_index WHERE search_index MATCH ?)", values![query])
}
