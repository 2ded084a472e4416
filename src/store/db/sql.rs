//! A statement under construction. It is written with `?`, whichever database runs it.

use super::value::Value;

/// Rows in one statement. Each count up to this is a statement of its own in the cache, so more costs memory.
const STATEMENT_ROWS_MAX: usize = 32;
/// The one larger size, for large batches.
const BULK_ROWS: usize = 128;

/// A statement. Its text is written here in the source, and each `?` in it is a parameter. Whatever a caller sent is
/// in `values`.
#[derive(Clone, Debug, Default)]
pub struct Sql {
    pub text: String,
    pub values: Vec<Value>,
}

impl Sql {
    pub fn new(text: impl Into<String>, values: Vec<Value>) -> Self {
        Self { text: text.into(), values }
    }

    /// As many statements as these rows need. The template's `{rows}` becomes `VALUES (?, …), (?, …)`.
    pub fn for_rows(template: &str, rows: Vec<Vec<Value>>) -> Vec<Self> {
        let mut rows = rows.into_iter();
        let mut statements = Vec::new();
        while let Some(width) = rows.as_slice().first().map(Vec::len) {
            let count = if rows.len() >= BULK_ROWS { BULK_ROWS } else { rows.len().min(STATEMENT_ROWS_MAX) };
            let tuple = placeholders(width);
            let text = template.replace("{rows}", &format!("VALUES {}", vec![tuple.as_str(); count].join(",")));
            let mut values = Vec::with_capacity(width * count);
            for row in rows.by_ref().take(count) {
                values.extend(row);
            }
            statements.push(Self { text, values });
        }
        statements
    }

    pub fn push(&mut self, text: &str, values: Vec<Value>) -> &mut Self {
        self.text.push_str(text);
        self.values.extend(values);
        self
    }

    /// Adds `text`, whose one `?` takes the value, if there is one.
    pub fn push_some(&mut self, text: &str, value: Option<impl Into<Value>>) -> &mut Self {
        match value {
            Some(value) => self.push(text, vec![value.into()]),
            None => self,
        }
    }

    pub fn append(&mut self, other: &Self) -> &mut Self {
        self.push(&other.text, other.values.clone())
    }

    /// Adds `(?,?,…)`.
    pub fn push_list(&mut self, values: Vec<Value>) -> &mut Self {
        self.push(&placeholders(values.len()), values)
    }
}

fn placeholders(count: usize) -> String {
    format!("({})", vec!["?"; count].join(","))
}
