//! Reads a query string into the struct that describes it. An empty parameter counts as absent.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::input::fields::{FieldFault, Fields, Reading};
use super::input::lenient;
use super::page::{Language, Paging, Reader};
use super::problem::Problem;

/// Of a parameter that takes several values. Each becomes a condition or a read.
pub const VALUES_MAX: usize = 20;
/// Unknown parameters that a reply names.
const WARNINGS_MAX: usize = 20;

/// A route's own parameters, and those that every route takes.
pub struct Parameters<T> {
    pub own: T,
    pub paging: Paging,
    pub language: Language,
    pub reader: Reader,
    pub warnings: Vec<String>,
}

/// For a route that has no parameters of its own.
#[derive(Default, Deserialize)]
pub struct NoParameters {}

pub fn read<T: DeserializeOwned>(query: &str, reading: Reading) -> Result<Parameters<T>, Problem> {
    let sent = group(query)?;
    let json = serde_json::value::to_raw_value(&sent).map_err(|error| Problem::internal(error.to_string()))?;
    let mut fields = Fields::of(&json, reading).ok_or_else(|| Problem::bad_parameter("the query", "is too long"))?;
    let own = lenient::read(&mut fields);
    let paging = lenient::read(&mut fields).unwrap_or_default();
    let language = lenient::read(&mut fields).unwrap_or_default();
    let reader = lenient::read(&mut fields).unwrap_or_default();
    if let Some(fault) = fields.first_error() {
        return Err(refusal(&fault, &sent));
    }
    let own = own.ok_or_else(|| Problem::internal("a query's type cannot be read"))?;
    let mut warnings = Vec::new();
    for name in fields.unread().iter().take(WARNINGS_MAX) {
        warnings.push(format!("unknown parameter {} was ignored", reading.quoted(name)));
    }
    Ok(Parameters { own, paging, language, reader, warnings })
}

/// The parameters as a JSON object, in which one that has several different values is a list.
fn group(query: &str) -> Result<Map<String, Value>, Problem> {
    let pairs: Vec<(String, String)> =
        serde_html_form::from_str(query).map_err(|error| Problem::bad_parameter("the query", error))?;
    let mut grouped = Map::new();
    for (name, value) in pairs {
        if value.is_empty() {
            continue;
        }
        let value = Value::String(value);
        match grouped.get_mut(&name) {
            None => {
                grouped.insert(name, value);
            }
            // One value too many is enough to refuse a list, and keeps this search short.
            Some(Value::Array(values)) if values.len() > VALUES_MAX || values.contains(&value) => {}
            Some(Value::Array(values)) => values.push(value),
            Some(first) if *first == value => {}
            Some(first) => *first = Value::Array(vec![first.take(), value]),
        }
    }
    Ok(grouped)
}

fn refusal(fault: &FieldFault, sent: &Map<String, Value>) -> Problem {
    if sent.get(&fault.field).is_some_and(Value::is_array) {
        return Problem::bad_parameter(&fault.field, "may be given only once");
    }
    let name = fault.field.split('[').next().unwrap_or_default();
    Problem::bad_parameter(name, &fault.message)
}

/// Refuses a repeated parameter that has too many values.
pub fn bounded<T>(name: &str, values: Vec<T>) -> Result<Vec<T>, Problem> {
    if values.len() > VALUES_MAX {
        return Err(Problem::bad_parameter(name, format!("takes at most {VALUES_MAX} values")));
    }
    Ok(values)
}

/// The distinct words of a parameter that is repeated or holds a comma list, in lower case.
pub fn comma_list(name: &str, sent: &[String]) -> Result<Vec<String>, Problem> {
    let mut words = Vec::new();
    for word in sent.iter().flat_map(|list| list.split(',')) {
        if word.contains(char::is_control) {
            return Err(Problem::bad_parameter(name, "may hold no control character"));
        }
        if !word.trim().is_empty() {
            words.push(word.trim().to_lowercase());
        }
    }
    words.sort();
    words.dedup();
    bounded(name, words)
}
