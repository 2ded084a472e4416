//! Rows as JSON, remembered by their stored text. Lists show the same rows again and again, and of an unchanged row
//! only the timings differ from one reply to the next.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use memchr::memmem::rfind;

use super::views::{Row, Timing, Voice, write_json};
use crate::domain::conversation as stored;
use crate::domain::tally::Tally;
use crate::store::Result;

/// Of stored text, which is about 2,000 rows. Beyond it all are forgotten.
const BYTES_MAX: usize = 1 << 20;
/// A quote within a string is escaped, so nothing that a user wrote can look like these.
const TIMINGS_START: &[u8] = br#","timing":{"#;
const TIMINGS_END: &[u8] = br#","message_stats":{"#;

#[derive(Default)]
pub struct RenderedRows(RwLock<Known>);

#[derive(Default)]
struct Known {
    by_language: HashMap<&'static str, HashMap<Box<str>, Arc<Rendered>>>,
    bytes: usize,
}

/// A row's JSON, with a gap for its timings.
struct Rendered {
    before: Box<[u8]>,
    tally: Tally,
    turn_tally: Option<Tally>,
    after: Box<[u8]>,
}

impl RenderedRows {
    /// Writes what [`Row::of`] gives for the row that is stored as this text.
    pub fn write(&self, body: &mut Vec<u8>, row_json: &str, voice: Voice) -> Result<()> {
        let row = self.get(row_json, voice)?;
        body.extend_from_slice(&row.before);
        body.extend_from_slice(br#","timing":"#);
        write_json(body, &Timing::of(row.tally, voice));
        body.extend_from_slice(br#","turn_timing":"#);
        write_json(body, &row.turn_tally.map(|tally| Timing::of(tally, voice)));
        body.extend_from_slice(&row.after);
        Ok(())
    }

    fn get(&self, row_json: &str, voice: Voice) -> Result<Arc<Rendered>> {
        let (language, known) = (voice.locale.code.as_str(), self.0.read().unwrap_or_else(PoisonError::into_inner));
        if let Some(row) = known.by_language.get(language).and_then(|rows| rows.get(row_json)) {
            return Ok(row.clone());
        }
        drop(known);
        let row = Arc::new(Rendered::of(&serde_json::from_str(row_json)?, voice));
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if known.bytes > BYTES_MAX {
            *known = Known::default();
        }
        known.bytes += row_json.len();
        known.by_language.entry(language).or_default().insert(row_json.into(), row.clone());
        Ok(row)
    }
}

impl Rendered {
    fn of(row: &stored::Row, voice: Voice) -> Self {
        let mut json = Vec::new();
        write_json(&mut json, &Row::of(row, voice));
        let [start, end] = [TIMINGS_START, TIMINGS_END].map(|key| rfind(&json, key).expect("every row has the key"));
        let turn_tally = row.turn.as_ref().map(|turn| turn.tally);
        Self { before: json[..start].into(), tally: row.tally, turn_tally, after: json[end..].into() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::locale::Locale;

    #[test]
    fn a_remembered_row_reads_as_a_fresh_one_at_any_time_and_in_any_language() {
        let trap = r#","timing":{},"turn_timing":null,"message_stats":{"#;
        let turn = json!({"state": "running", "facts": {"timing": 1, trap: 2}, "tally": [1, 0, 0, 1, 500, 0, 0, 0]});
        let busy = json!({"title": trap, "first_role": trap, "turn": turn, "tally": [2, 1, 7000, 1, 500, 9, 0, 0]});
        let rows = RenderedRows::default();
        for row_json in [busy.to_string(), r#"{"id":"idle"}"#.into()] {
            for (language, now_ms) in [("en", 1000), ("en", 90_000), ("zh", 90_000)] {
                let voice = Voice { locale: Locale::named(language).unwrap(), now_ms };
                let mut remembered = Vec::new();
                rows.write(&mut remembered, &row_json, voice).unwrap();
                let fresh = serde_json::to_string(&Row::of(&serde_json::from_str(&row_json).unwrap(), voice)).unwrap();
                assert_eq!(String::from_utf8(remembered).unwrap(), fresh);
            }
        }
    }
}
