//! Reads one JSON object field by field, collecting what is wrong instead of stopping at it.
//!
//! Free text leaves only through [`Fields::text`], [`Fields::content`] and [`Fields::json`], which hide secrets.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::{json, time};
use crate::base::secrets::Secrets;
use crate::domain::listed::{Listed, words};
use crate::domain::text::cut;

pub const ID_CHARS_MAX: usize = 256;
pub const ID_RULE: &str = "a string of 1 to 256 characters with no control character (not . or ..), or an integer";
/// Of one object, so that a reply stays small whatever was sent.
const NOTES_MAX: usize = 20;

pub fn is_id(text: &str) -> bool {
    (1..=ID_CHARS_MAX).contains(&text.chars().count())
        && !text.contains(char::is_control)
        && !matches!(text, "." | "..")
}

#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub secrets: &'a Secrets,
    pub now_ms: i64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Remarks {
    /// A field, and what is wrong with it.
    pub errors: Vec<(String, String)>,
    pub warnings: Vec<String>,
}

pub struct Fields<'a> {
    members: Vec<(Cow<'a, str>, &'a RawValue)>,
    read: Vec<bool>,
    /// Precedes field names in remarks, such as `waits[2].`.
    prefix: String,
    reading: Reading<'a>,
    remarks: Remarks,
}

impl<'a> Fields<'a> {
    /// `None` unless the value is an object.
    pub fn of(value: &'a RawValue, reading: Reading<'a>) -> Option<Self> {
        let members = json::members(value)?;
        Some(Self {
            read: vec![false; members.len()],
            members,
            prefix: String::new(),
            reading,
            remarks: Remarks::default(),
        })
    }

    pub fn error(&mut self, name: &str, message: impl Into<String>) {
        if self.remarks.errors.len() < NOTES_MAX {
            self.remarks.errors.push((format!("{}{name}", self.prefix), message.into()));
        }
    }

    pub fn first_error(&self) -> Option<(String, String)> {
        self.remarks.errors.first().cloned()
    }

    pub fn warn(&mut self, message: String) {
        if self.remarks.warnings.len() < NOTES_MAX {
            self.remarks.warnings.push(message);
        }
    }

    /// Adds a warning for each field that nothing read.
    pub fn finish(mut self) -> Remarks {
        for name in self.unread() {
            self.warn(format!("unknown field {}{} was ignored", self.prefix, cut(&name, 60)));
        }
        self.remarks
    }

    /// The names of the fields that nothing has read yet.
    pub fn unread(&self) -> Vec<String> {
        let unread = self.members.iter().zip(&self.read).filter(|((_, value), read)| !**read && value.get() != "null");
        unread.map(|((name, _), _)| name.to_string()).collect()
    }

    /// `null` counts as absent. A field given twice must agree with itself.
    pub fn raw(&mut self, name: &str) -> Option<&'a RawValue> {
        let (mut found, mut conflict) = (None::<&RawValue>, false);
        for ((_, value), read) in self.members.iter().zip(&mut self.read).filter(|((key, _), _)| key == name) {
            *read = true;
            conflict |= found.replace(value).is_some_and(|earlier| earlier.get() != value.get());
        }
        if conflict {
            self.error(name, "is given twice, with different values");
        }
        found.filter(|value| value.get() != "null")
    }

    /// Reads a field, and on `None` records that it should have been `expected`.
    pub fn read<T>(
        &mut self,
        name: &str,
        expected: impl FnOnce() -> String,
        convert: impl FnOnce(&'a RawValue) -> Option<T>,
    ) -> Option<T> {
        let value = self.raw(name)?;
        let converted = convert(value);
        if converted.is_none() {
            self.error(name, format!("must be {}; got {}", expected(), self.shown(value)));
        }
        converted
    }

    /// Reads a field that must be there.
    pub fn required<T: Default>(&mut self, name: &str, read: impl FnOnce(&mut Self, &str) -> Option<T>) -> T {
        let errors = self.remarks.errors.len();
        read(self, name).unwrap_or_else(|| {
            if self.remarks.errors.len() == errors {
                self.error(name, "is required");
            }
            T::default()
        })
    }

    fn shown(&self, value: &RawValue) -> String {
        cut(&json::safe_value(value, self.reading.secrets), 60)
    }

    pub fn id(&mut self, name: &str) -> Option<String> {
        self.read(name, || ID_RULE.into(), id)
    }

    /// An id, or `""` to clear one.
    pub fn clearable_id(&mut self, name: &str) -> Option<Option<String>> {
        let expected = || format!("\"\" to clear it, or {ID_RULE}");
        self.read(name, expected, |value| if value.get() == "\"\"" { Some(None) } else { id(value).map(Some) })
    }

    /// A string or a number, as it was sent. For names that are compared and never kept.
    pub fn word(&mut self, name: &str) -> Option<Cow<'a, str>> {
        self.read(name, || "a string".into(), scalar)
    }

    /// Free text, whole.
    pub fn verbatim(&mut self, name: &str) -> Option<String> {
        self.word(name).map(|text| json::safe(text, self.reading.secrets).into_owned())
    }

    /// Free text. Blank counts as absent.
    pub fn text(&mut self, name: &str) -> Option<String> {
        self.verbatim(name).filter(|text| !text.trim().is_empty())
    }

    /// The readable text of a message's content.
    pub fn content(&mut self, name: &str) -> Option<String> {
        let text = json::safe(json::content_text(self.raw(name)?)?, self.reading.secrets);
        (!text.trim().is_empty()).then(|| text.into_owned())
    }

    /// Any JSON, as text.
    pub fn json(&mut self, name: &str) -> Option<String> {
        self.raw(name).map(|value| json::safe_value(value, self.reading.secrets))
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        let word = |value: &RawValue| value.get().trim_matches('"').to_ascii_lowercase().parse().ok();
        self.read(name, || "true or false".into(), word)
    }

    /// A number from 0 to `most`.
    pub fn number(&mut self, name: &str, most: f64) -> Option<f64> {
        let number = |value| scalar(value)?.trim().parse().ok().filter(|number| (0.0..=most).contains(number));
        self.read(name, || format!("a number from 0 to {most}"), number)
    }

    pub fn listed<T: Listed + PartialEq>(&mut self, name: &str, allowed: &[T]) -> Option<T> {
        let word = |value: &RawValue| T::parse(&json::string(value.get())?).filter(|word| allowed.contains(word));
        self.read(name, || format!("one of {}", words(allowed)), word)
    }

    /// Like [`Self::listed`], but an absent value is an error that gives the list too.
    pub fn required_listed<T: Listed + PartialEq>(&mut self, name: &str) -> Option<T> {
        if self.raw(name).is_none() {
            self.error(name, format!("is required; use one of {}", words(T::ALL)));
        }
        self.listed(name, T::ALL)
    }

    pub fn time(&mut self, name: &str) -> Option<i64> {
        let value = self.raw(name)?;
        let parsed = time::parse(&scalar(value).unwrap_or_default(), self.reading.now_ms);
        parsed.map_err(|fault| self.error(name, format!("{} {fault}", self.shown(value)))).ok()
    }

    /// Reads a nested object.
    pub fn object<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let value = self.raw(name)?;
        self.nested(name, value, read)
    }

    /// Reads a list of objects.
    pub fn list<T>(&mut self, name: &str, mut read: impl FnMut(&mut Self) -> T) -> Option<Vec<T>> {
        let items = self.read(name, || format!("a list of at most {} objects", json::ITEMS_MAX), json::items)?;
        let items = items.into_iter().enumerate();
        Some(items.filter_map(|(index, item)| self.nested(&format!("{name}[{index}]"), item, &mut read)).collect())
    }

    fn nested<T>(&mut self, name: &str, value: &'a RawValue, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let Some(mut inner) = Self::of(value, self.reading) else {
            self.error(name, format!("must be an object; got {}", self.shown(value)));
            return None;
        };
        inner.prefix = format!("{}{name}.", self.prefix);
        inner.remarks = std::mem::take(&mut self.remarks);
        let result = read(&mut inner);
        self.remarks = inner.finish();
        Some(result)
    }

    pub fn reading(&self) -> Reading<'a> {
        self.reading
    }
}

fn scalar(value: &RawValue) -> Option<Cow<'_, str>> {
    let json = value.get();
    json::string(json).or_else(|| json.starts_with(|c: char| c == '-' || c.is_ascii_digit()).then(|| json.into()))
}

fn id(value: &RawValue) -> Option<String> {
    let is_fraction = !value.get().starts_with('"') && value.get().contains(['.', 'e', 'E']);
    scalar(value).filter(|text| !is_fraction && is_id(text)).map(Cow::into_owned)
}
