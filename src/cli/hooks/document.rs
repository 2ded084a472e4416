//! Edits JSON as text, so that every byte outside an edit stays: order, spacing, escapes and the spelling of numbers.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use serde_json::Value;

const BOM: char = '\u{feff}';

/// Always a valid JSON object. A path is keys and list positions; an edit at one that leads nowhere does nothing.
pub struct Document {
    text: String,
    newline: &'static str,
    /// One level of indentation.
    step: String,
}

struct Child {
    /// Its key, or its position in a list.
    name: String,
    /// Where its key begins, if it has one.
    start: usize,
    value: Range<usize>,
}

impl Document {
    /// A blank text is an empty object.
    pub fn parse(text: &str) -> Result<Self> {
        let text = if text.trim_start_matches(BOM).trim().is_empty() { "{}\n" } else { text };
        let value: Value =
            serde_json::from_str(text.strip_prefix(BOM).unwrap_or(text)).context("it is not valid JSON")?;
        ensure!(value.is_object(), "it must hold a JSON object");
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let step = text.lines().map(indentation).find(|step| !step.is_empty()).unwrap_or("  ").into();
        Ok(Self { text: text.into(), newline, step })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn get(&self, path: &[&str]) -> Option<Value> {
        serde_json::from_str(&self.text[self.find(path)?]).ok()
    }

    pub fn set(&mut self, path: &[&str], value: &Value) {
        let Some(span) = self.find(path) else { return };
        let margin = self.text[span.clone()].contains('\n').then(|| self.margin(span.start));
        let text = self.render(value, margin);
        self.text.replace_range(span, &text);
    }

    /// Adds a last member to an object, or with no key a last item to a list, laid out like the one before it.
    pub fn append(&mut self, path: &[&str], key: Option<&str>, value: &Value) {
        let Some(span) = self.find(path) else { return };
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let on_own_line = |margin: &str| format!("{}{margin}{key}{}", self.newline, self.render(value, Some(margin)));
        let (place, text) = match self.children(&span).last() {
            Some(last) if self.text[span.start..last.start].contains('\n') => {
                (last.value.end..last.value.end, format!(",{}", on_own_line(self.margin(last.start))))
            }
            Some(last) => (last.value.end..last.value.end, format!(", {key}{value}")),
            None => {
                let margin = self.margin(span.start);
                let item = on_own_line(&format!("{margin}{}", self.step));
                (span.start + 1..span.end - 1, format!("{item}{}{margin}", self.newline))
            }
        };
        self.text.replace_range(place, &text);
    }

    /// Takes the separator with it, which makes it the exact reverse of [`Self::append`].
    pub fn remove(&mut self, path: &[&str]) {
        let Some((name, span)) = path.split_last().and_then(|(name, parent)| Some((name, self.find(parent)?))) else {
            return;
        };
        let children = self.children(&span);
        let place = match children.iter().rposition(|child| child.name == *name) {
            None => return,
            Some(0) => children.get(1).map_or(span.start + 1..span.end - 1, |next| children[0].start..next.start),
            Some(index) => children[index - 1].value.end..children[index].value.end,
        };
        self.text.replace_range(place, "");
    }

    /// Of two members with one key the last counts, as it does for the hosts.
    fn find(&self, path: &[&str]) -> Option<Range<usize>> {
        path.iter().try_fold(self.value_from(self.text.find('{')?)?, |span, name| {
            Some(self.children(&span).into_iter().rfind(|child| child.name == *name)?.value)
        })
    }

    fn children(&self, span: &Range<usize>) -> Vec<Child> {
        let parts = std::iter::successors(self.value_from(span.start + 1), |previous| self.value_from(previous.end));
        match self.text.as_bytes()[span.start] {
            b'[' => parts
                .enumerate()
                .map(|(index, value)| Child { name: index.to_string(), start: value.start, value })
                .collect(),
            b'{' => {
                let member = |pair: &[Range<usize>]| {
                    let name = serde_json::from_str(&self.text[pair[0].clone()]).ok()?;
                    Some(Child { name, start: pair[0].start, value: pair.get(1)?.clone() })
                };
                parts.collect::<Vec<_>>().chunks(2).filter_map(member).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The next key or value. `None` at a closing bracket.
    fn value_from(&self, offset: usize) -> Option<Range<usize>> {
        let start = offset + self.text.get(offset..)?.find(|c: char| !c.is_ascii_whitespace() && !",:".contains(c))?;
        let mut values = serde_json::Deserializer::from_str(&self.text[start..]).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        Some(start..start + values.byte_offset())
    }

    /// The indentation of the line that holds `offset`.
    fn margin(&self, offset: usize) -> &str {
        indentation(self.text[..offset].rsplit('\n').next().unwrap_or_default())
    }

    /// In the document's own style, or with no margin on one line.
    fn render(&self, value: &Value, margin: Option<&str>) -> String {
        let Some(margin) = margin else { return value.to_string() };
        let restyle = |line: &str| self.step.repeat(indentation(line).len() / 2) + line.trim_start();
        format!("{value:#}").lines().map(restyle).collect::<Vec<_>>().join(&format!("{}{margin}", self.newline))
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
