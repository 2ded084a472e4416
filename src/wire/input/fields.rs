//! Reads one JSON object field by field, collecting what is wrong instead of stopping at it.
//!
//! Hosts' payloads are read with these methods. turnline's own types are read whole, by [`super::lenient`].

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::{json, time};
use crate::base::id::{ID_RULE, Id, is_id};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text;
use crate::base::time::Instant;

/// Agents, origins, roles and the names of facts.
pub const NAME_CHARS_MAX: usize = 64;
/// Errors, and warnings, about one object. It keeps a reply small whatever was sent.
const REMARKS_MAX: usize = 20;
/// How much of a caller's name or value a remark repeats.
const QUOTED_CHARS_MAX: usize = 60;

/// What reading needs to know besides the input.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub secrets: &'a Secrets,
    pub now: Instant,
}

impl Reading<'_> {
    /// Free text fit to store. Blank text counts as absent.
    pub fn text(&self, sent: &str) -> Option<Redacted> {
        Some(json::safe(sent, self.secrets)).filter(|text| !text.trim().is_empty())
    }

    /// The whole text as one line, cut.
    pub fn line(&self, sent: &str, chars_max: usize) -> Option<Redacted> {
        let line = text::one_line(&self.text(sent)?, chars_max)?;
        // Collapsing white space can put a secret together.
        Some(self.secrets.hide(&line))
    }

    /// A caller's text, fit to repeat in a reply.
    pub fn quoted(&self, sent: &str) -> String {
        json::safe(sent, self.secrets).cut(QUOTED_CHARS_MAX).into_string()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldFault {
    pub field: String,
    /// Reads on from the field's name, as in "is required".
    pub message: String,
}

impl FieldFault {
    pub fn not_an_object() -> Self {
        Self { field: String::new(), message: "must be a JSON object".into() }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Remarks {
    pub errors: Vec<FieldFault>,
    pub warnings: Vec<String>,
}

struct Member<'a> {
    name: Cow<'a, str>,
    value: &'a RawValue,
    was_read: bool,
}

pub struct Fields<'a> {
    members: Vec<Member<'a>>,
    /// Precedes field names in remarks, such as `waits[2].`.
    prefix: String,
    reading: Reading<'a>,
    remarks: Remarks,
}

impl<'a> Fields<'a> {
    /// `None` unless the value is an object.
    pub fn of(value: &'a RawValue, reading: Reading<'a>) -> Option<Self> {
        let members = json::members(value)?.into_iter().map(|(name, value)| Member { name, value, was_read: false });
        Some(Self { members: members.collect(), prefix: String::new(), reading, remarks: Remarks::default() })
    }

    pub fn reading(&self) -> Reading<'a> {
        self.reading
    }

    /// Only a field's first fault is kept, since any later one follows from it.
    pub fn error(&mut self, name: &str, message: impl Into<String>) {
        let field = format!("{}{name}", self.prefix);
        let errors = &mut self.remarks.errors;
        if errors.len() < REMARKS_MAX && errors.iter().all(|fault| fault.field != field) {
            errors.push(FieldFault { field, message: message.into() });
        }
    }

    /// Records that a value is not what was `expected`.
    pub fn mismatch(&mut self, name: &str, expected: &str, value: &RawValue) {
        if self.remarks.errors.len() < REMARKS_MAX {
            self.error(name, format!("must be {expected}; got {}", self.quoted(value)));
        }
    }

    pub fn has_error(&self, name: &str) -> bool {
        self.remarks.errors.iter().any(|fault| fault.field == name)
    }

    pub fn first_error(&self) -> Option<FieldFault> {
        self.remarks.errors.first().cloned()
    }

    pub fn warn(&mut self, message: String) {
        if self.remarks.warnings.len() < REMARKS_MAX {
            self.remarks.warnings.push(message);
        }
    }

    /// Adds a warning for each field that nothing read.
    pub fn finish(mut self) -> Remarks {
        for name in self.unread().iter().take(REMARKS_MAX) {
            self.warn(format!("unknown field {}{} was ignored", self.prefix, self.reading.quoted(name)));
        }
        self.remarks
    }

    /// The names of the fields that nothing has read yet.
    pub fn unread(&self) -> Vec<String> {
        let unread = self.members.iter().filter(|member| !member.was_read && !is_null(member.value));
        unread.map(|member| member.name.to_string()).collect()
    }

    /// `null` counts as absent. A field given twice must agree with itself.
    pub fn raw(&mut self, name: &str) -> Option<&'a RawValue> {
        let mut found: Option<&RawValue> = None;
        let mut disagrees = false;
        for member in &mut self.members {
            if member.name == name {
                member.was_read = true;
                disagrees |= found.is_some_and(|earlier| earlier.get() != member.value.get());
                found = Some(member.value);
            }
        }
        if disagrees {
            self.error(name, "is given twice, with different values");
        }
        found.filter(|value| !is_null(value))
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
            self.mismatch(name, &expected(), value);
        }
        converted
    }

    /// Reads a field that must be there.
    pub fn required<T: Default>(&mut self, name: &str, read: impl FnOnce(&mut Self, &str) -> Option<T>) -> T {
        let value = read(self, name);
        if value.is_none() {
            self.error(name, "is required");
        }
        value.unwrap_or_default()
    }

    fn quoted(&self, value: &RawValue) -> String {
        text::cut(&json::safe_value(value, self.reading.secrets), QUOTED_CHARS_MAX)
    }

    pub fn id<Kind>(&mut self, name: &str) -> Option<Id<Kind>> {
        self.read(name, || ID_RULE.into(), id_text).map(Id::trusted)
    }

    /// A string or a number, as it was sent. For names that are compared and never kept.
    pub fn word(&mut self, name: &str) -> Option<Cow<'a, str>> {
        self.read(name, || "a string".into(), json::scalar)
    }

    /// Free text. Blank counts as absent.
    pub fn text(&mut self, name: &str) -> Option<Redacted> {
        let sent = self.word(name)?;
        self.reading.text(&sent)
    }

    /// A short name, such as a subagent's role.
    pub fn name(&mut self, name: &str) -> Option<Redacted> {
        let sent = self.word(name)?;
        self.reading.line(&sent, NAME_CHARS_MAX)
    }

    /// The readable text of a message's content.
    pub fn content(&mut self, name: &str) -> Option<Redacted> {
        let sent = json::content_text(self.raw(name)?)?;
        self.reading.text(&sent)
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        self.read(name, || "true or false".into(), flag)
    }

    /// A number from 0 to `most`.
    pub fn number(&mut self, name: &str, most: f64) -> Option<f64> {
        let in_range = |value| number(value).filter(|number| (0.0..=most).contains(number));
        self.read(name, || format!("a number from 0 to {most}"), in_range)
    }

    pub fn time(&mut self, name: &str) -> Option<Instant> {
        let value = self.raw(name)?;
        self.time_of(name, value)
    }

    pub(super) fn time_of(&mut self, name: &str, value: &RawValue) -> Option<Instant> {
        match time::parse(&json::scalar(value).unwrap_or_default(), self.reading.now) {
            Ok(at) => Some(at),
            Err(fault) => {
                self.error(name, format!("{} {fault}", self.quoted(value)));
                None
            }
        }
    }

    /// Reads a nested object.
    pub fn object<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let value = self.raw(name)?;
        self.nested(name, value, read)
    }

    /// Reads a list of objects.
    pub fn list<T>(&mut self, name: &str, mut read: impl FnMut(&mut Self) -> T) -> Option<Vec<T>> {
        let items = self.read(name, || format!("a list of at most {} objects", json::ITEMS_MAX), json::items)?;
        let mut list = Vec::new();
        for (index, item) in items.into_iter().enumerate() {
            list.extend(self.nested(&format!("{name}[{index}]"), item, &mut read));
        }
        Some(list)
    }

    pub(super) fn nested<T>(
        &mut self,
        name: &str,
        value: &'a RawValue,
        read: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let Some(mut inner) = Self::of(value, self.reading) else {
            self.mismatch(name, "an object", value);
            return None;
        };
        inner.prefix = format!("{}{name}.", self.prefix);
        inner.remarks = std::mem::take(&mut self.remarks);
        let result = read(&mut inner);
        self.remarks = inner.finish();
        Some(result)
    }
}

pub(super) fn is_null(value: &RawValue) -> bool {
    value.get() == "null"
}

pub(super) fn id_text(value: &RawValue) -> Option<Cow<'_, str>> {
    let is_fraction = !value.get().starts_with('"') && value.get().contains(['.', 'e', 'E']);
    if is_fraction {
        return None;
    }
    json::scalar(value).filter(|text| is_id(text))
}

pub(super) fn flag(value: &RawValue) -> Option<bool> {
    value.get().trim_matches('"').to_ascii_lowercase().parse().ok()
}

pub(super) fn number(value: &RawValue) -> Option<f64> {
    json::scalar(value)?.trim().parse().ok().filter(|number: &f64| number.is_finite())
}
