//! Remembers rows as JSON. Lists show the same rows again and again, and parsing and writing them is most of a list's
//! cost, though of an unchanged row only the last few fields differ from one reply to the next.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use serde::Serialize;

use crate::domain::conversation as stored;
use crate::store::ListedRow;
use crate::wire::figures::{RenderContext, Timing};
use crate::wire::output::write_json;
use crate::wire::row::Row;

/// Of stored text, which is about 1,500 rows and takes four times as much here. Beyond it, all are forgotten.
const STORED_BYTES_MAX: usize = 1 << 20;

#[derive(Default)]
pub struct RenderedRows {
    known: RwLock<Known>,
}

#[derive(Default)]
struct Known {
    rows: HashMap<Key, Arc<Rendered>>,
    stored_bytes: usize,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    version: i64,
    language: &'static str,
}

struct Rendered {
    /// A version can be given out again after a failover, so a hit must also have the same text.
    stored_json: String,
    row: stored::Row,
    /// The row's JSON up to where its [`Ending`] begins.
    opening: Vec<u8>,
}

/// The last fields of a [`Row`], which depend on the time and the reader.
#[derive(Serialize)]
struct Ending {
    timing: Timing,
    turn_timing: Option<Timing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unread: Option<bool>,
}

impl RenderedRows {
    /// Writes what [`Row::of`] gives for these rows, with commas between them. Damaged ones are left out.
    pub fn write(&self, body: &mut Vec<u8>, rows: &[ListedRow], context: RenderContext) {
        for (index, rendered) in rows.iter().filter_map(|row| self.get(row, context)).enumerate() {
            if index > 0 {
                body.push(b',');
            }
            body.extend_from_slice(&rendered.opening);
            write_ending(body, &rendered.row, context);
        }
    }

    fn get(&self, listed: &ListedRow, context: RenderContext) -> Option<Arc<Rendered>> {
        let key = Key { version: listed.version, language: context.locale.code() };
        if let Some(rendered) = self.known.read().unwrap_or_else(PoisonError::into_inner).rows.get(&key)
            && rendered.stored_json == listed.json
        {
            return Some(rendered.clone());
        }
        let rendered = Arc::new(render(listed, context)?);
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        if known.stored_bytes > STORED_BYTES_MAX {
            *known = Known::default();
        }
        known.stored_bytes += listed.json.len();
        known.rows.insert(key, rendered.clone());
        Some(rendered)
    }
}

fn render(listed: &ListedRow, context: RenderContext) -> Option<Rendered> {
    let row = listed.parse()?;
    let mut opening = Vec::with_capacity(listed.json.len() * 3);
    write_json(&mut opening, &Row::of(&row, context));
    let mut ending = Vec::new();
    write_ending(&mut ending, &row, context);
    opening.truncate(opening.len() - ending.len());
    Some(Rendered { stored_json: listed.json.clone(), row, opening })
}

fn write_ending(body: &mut Vec<u8>, row: &stored::Row, context: RenderContext) {
    let ending = Ending {
        timing: Timing::of(&row.totals, context),
        turn_timing: row.turn.as_ref().map(|turn| Timing::of(&turn.totals, context)),
        unread: context.reader.map(|reader| row.is_unread_for(reader)),
    };
    let start = body.len();
    write_json(body, &ending);
    // Its fields continue the row's object, so its opening brace becomes a comma.
    body[start] = b',';
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::id::UserId;
    use crate::base::time::Instant;
    use crate::domain::words::locale::Locale;

    #[test]
    fn a_remembered_row_reads_as_a_fresh_one_at_any_time_in_any_language_and_for_any_reader() {
        let running = json!({"turns": 1, "running_count": 1, "running_since_ms": 500});
        let busy =
            json!({"id": "c1", "turn": {"state": "running", "tally": running}, "tally": running, "attention_ms": 1});
        let listed = |json: String| ListedRow { id: "c1".into(), version: 7, json };
        let reader = UserId::from("u1");
        let rendered = RenderedRows::default();
        for row in [listed(busy.to_string()), listed(r#"{"id": "c1"}"#.into())] {
            for (language, now_ms, reader) in [("en", 900, Some(&reader)), ("en", 90_000, None), ("zh", 90_000, None)] {
                let locale = Locale::named(language).unwrap();
                let context = RenderContext { locale, now: Instant::from_unix_ms(now_ms), reader };
                let mut written = Vec::new();
                rendered.write(&mut written, std::slice::from_ref(&row), context);
                let fresh = serde_json::to_string(&Row::of(&row.parse().unwrap(), context)).unwrap();
                assert_eq!(String::from_utf8(written).unwrap(), fresh);
            }
        }
    }
}
