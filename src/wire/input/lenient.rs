//! Reads any plain `#[derive(Deserialize)]` struct the way people really write JSON and query strings.
//!
//! `null` means absent, listed values match in any letter case, numbers and flags may be quoted, and one value may
//! stand for a list of one. A string in a field that is named like an id is held to the rule for ids.
//!
//! serde stops at the first error, but a caller should hear of all of them. So a bad or missing value is recorded in
//! the [`Fields`], and the struct is given a stand-in. What is read is therefore only good if no error was recorded.
//!
//! A struct that is read here marks optional fields with `Option`, and uses neither `flatten` nor `default`. To
//! combine structs, read each from the same [`Fields`].

use std::borrow::Cow;
use std::fmt::Display;
use std::slice;

use serde::de::value::Error;
use serde::de::{DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use serde_json::value::RawValue;

use super::fields::{self, Fields};
use super::{json, time};
use crate::base::id::ID_RULE;

/// The largest whole number that every JSON reader keeps exact.
pub const WHOLE_MAX: i64 = (1 << 53) - 1;
/// A newtype of this name is given the milliseconds of a time, which may be sent in any accepted spelling.
const TIME_NEWTYPE: &str = "At";
/// The same for one end of a range of time.
const BOUND_NEWTYPE: &str = "Bound";
/// A newtype of this name takes an id, or the empty string.
const CLEARABLE_ID_NEWTYPE: &str = "IdOrEmpty";
/// The name by which serde_json asks for a value's own text.
const RAW_VALUE_NEWTYPE: &str = "$serde_json::private::RawValue";
/// What people often write for a listed value, and what they mean.
const OTHER_SPELLINGS: [(&str, &str); 2] = [("canceled", "cancelled"), ("completed", "finished")];

/// Reads the fields that `T` has. `None` only after an error that no stand-in could cover.
pub fn read<T: DeserializeOwned>(fields: &mut Fields) -> Option<T> {
    T::deserialize(Object(fields)).ok()
}

/// The word of `words` that a caller means.
pub fn find_word<'w>(words: &[&'w str], sent: &str) -> Option<&'w str> {
    let mut meant = sent.trim();
    for (other, usual) in OTHER_SPELLINGS {
        if meant.eq_ignore_ascii_case(other) {
            meant = usual;
        }
    }
    words.iter().copied().find(|word| word.eq_ignore_ascii_case(meant))
}

fn is_named_like_an_id(name: &str) -> bool {
    let field = name.split('[').next().unwrap_or(name);
    field.ends_with("_id") || matches!(field, "reader" | "rid")
}

struct Object<'f, 'a>(&'f mut Fields<'a>);

impl<'a> Deserializer<'a> for Object<'_, 'a> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _name: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(StructFields { fields: self.0, names: names.iter(), current: "" })
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// Offers a struct every field that it has, sent or not, so that each missing one can be named.
struct StructFields<'f, 'a> {
    fields: &'f mut Fields<'a>,
    names: slice::Iter<'static, &'static str>,
    current: &'static str,
}

impl<'a> MapAccess<'a> for StructFields<'_, 'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        let Some(name) = self.names.next() else { return Ok(None) };
        self.current = name;
        seed.deserialize(name.into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let value = self.fields.raw(self.current);
        read_field(self.fields, self.current, value, seed)
    }
}

/// A type may have a check of its own, whose error ends the reading. That one is recorded here.
fn read_field<'a, S: DeserializeSeed<'a>>(
    fields: &mut Fields<'a>,
    name: &str,
    value: Option<&'a RawValue>,
    seed: S,
) -> Result<S::Value, Error> {
    let result = seed.deserialize(Field { fields, name, value });
    if let Err(error) = &result {
        let message = fields.reading().secrets.hide(&error.to_string());
        fields.error(name, format!("is not valid: {}", message.cut(200)));
    }
    result
}

/// The items of a list, or the members of a map.
struct Entries<'f, 'a> {
    fields: &'f mut Fields<'a>,
    name: &'f str,
    entries: std::iter::Enumerate<std::vec::IntoIter<(Cow<'a, str>, &'a RawValue)>>,
    current: Option<(Cow<'a, str>, &'a RawValue)>,
}

impl<'a> SeqAccess<'a> for Entries<'_, 'a> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some((index, (_, item))) = self.entries.next() else { return Ok(None) };
        read_field(self.fields, &format!("{}[{index}]", self.name), Some(item), seed).map(Some)
    }
}

impl<'a> MapAccess<'a> for Entries<'_, 'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        self.current = self.entries.next().map(|(_, entry)| entry);
        let Some((key, _)) = &self.current else { return Ok(None) };
        seed.deserialize(key.as_ref().into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (key, value) = self.current.take().ok_or_else(|| Error::custom("a value was asked for before its key"))?;
        let name = format!("{}.{}", self.name, self.fields.reading().quoted(&key));
        read_field(self.fields, &name, Some(value).filter(|value| !fields::is_null(value)), seed)
    }
}

/// One value, which may be absent.
struct Field<'f, 'a> {
    fields: &'f mut Fields<'a>,
    name: &'f str,
    value: Option<&'a RawValue>,
}

impl<'f, 'a> Field<'f, 'a> {
    /// The converted value. If there is none, the fault is recorded and the type's default stands in.
    fn convert<T: Default>(&mut self, expected: impl Display, convert: impl FnOnce(&'a RawValue) -> Option<T>) -> T {
        let Some(value) = self.value else {
            self.fields.error(self.name, "is required");
            return T::default();
        };
        convert(value).unwrap_or_else(|| {
            self.fields.mismatch(self.name, &expected.to_string(), value);
            T::default()
        })
    }

    fn whole(&mut self, least: i64, most: i64) -> i64 {
        let is_in_range = |number: &f64| number.fract() == 0.0 && (least as f64..=most as f64).contains(number);
        self.convert(format_args!("a whole number from {least} to {most}"), |value| {
            fields::number(value).filter(is_in_range)
        }) as i64
    }

    fn entries(self, entries: Vec<(Cow<'a, str>, &'a RawValue)>) -> Entries<'f, 'a> {
        Entries { fields: self.fields, name: self.name, entries: entries.into_iter().enumerate(), current: None }
    }
}

impl<'a> Deserializer<'a> for Field<'_, 'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.value.unwrap_or(RawValue::NULL).deserialize_any(visitor).map_err(Error::custom)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_bool<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.convert("true or false", fields::flag))
    }

    fn deserialize_i32<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i64(self.whole(i32::MIN.into(), i32::MAX.into()))
    }

    fn deserialize_i64<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i64(self.whole(-WHOLE_MAX, WHOLE_MAX))
    }

    fn deserialize_u32<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i64(self.whole(0, u32::MAX.into()))
    }

    fn deserialize_u64<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i64(self.whole(0, WHOLE_MAX))
    }

    fn deserialize_f64<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.convert("a number", fields::number))
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_string(visitor)
    }

    fn deserialize_string<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let text = if is_named_like_an_id(self.name) {
            self.convert(ID_RULE, fields::id_text)
        } else {
            self.convert("a string", json::scalar)
        };
        visitor.visit_string(text.into_owned())
    }

    fn deserialize_enum<V: Visitor<'a>>(
        mut self,
        _name: &'static str,
        words: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let sent = self.value.map(|value| json::string(value.get()).unwrap_or(value.get().into()));
        if let Some(word) = sent.and_then(|sent| find_word(words, &sent)) {
            return visitor.visit_enum(word.into_deserializer());
        }
        let listed = words.join(", ");
        if self.value.is_none() {
            self.fields.error(self.name, format!("is required; use one of {listed}"));
        }
        self.convert::<()>(format_args!("one of {listed}"), |_| None);
        visitor.visit_enum(words.first().copied().unwrap_or_default().into_deserializer())
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(mut self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        match name {
            RAW_VALUE_NEWTYPE => {
                self.value.unwrap_or(RawValue::NULL).deserialize_newtype_struct(name, visitor).map_err(Error::custom)
            }
            TIME_NEWTYPE => {
                let value = self.convert("a time", |value| Some(Some(value)));
                let at = value.and_then(|value| self.fields.time_of(self.name, value));
                visitor.visit_newtype_struct(at.unwrap_or_default().unix_ms().into_deserializer())
            }
            BOUND_NEWTYPE => {
                let expected = "a date, an RFC 3339 time with an offset, or Unix seconds or milliseconds";
                let at = self.convert(expected, |value| time::parse_bound(&json::scalar(value)?));
                visitor.visit_newtype_struct(at.unix_ms().into_deserializer())
            }
            CLEARABLE_ID_NEWTYPE => {
                let id_or_empty =
                    |value: &'a RawValue| if value.get() == "\"\"" { Some("".into()) } else { fields::id_text(value) };
                let text = self.convert(format_args!("\"\" to clear it, or {ID_RULE}"), id_or_empty);
                visitor.visit_newtype_struct(text.into_owned().into_deserializer())
            }
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let as_list = |value: &'a RawValue| match value.get().as_bytes() {
            [b'[', ..] => json::items(value),
            [b'"', ..] => Some(vec![value]),
            _ => None,
        };
        let items = self.convert(format_args!("a list of at most {} items", json::ITEMS_MAX), as_list);
        visitor.visit_seq(self.entries(items.into_iter().map(|item| (Cow::default(), item)).collect()))
    }

    fn deserialize_map<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let members = self.convert("an object", json::members);
        visitor.visit_map(self.entries(members))
    }

    fn deserialize_struct<V: Visitor<'a>>(
        mut self,
        name: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let object = self.convert("an object", |value| json::members(value).map(|_| Some(value)));
        let read = |inner: &mut Fields<'a>| Object(inner).deserialize_struct(name, names, visitor);
        let result = match object {
            Some(object) => self.fields.nested(self.name, object, read),
            // The stand-in is read from an empty object, whose own faults are of no interest.
            None => Fields::of(empty_object(), self.fields.reading()).as_mut().map(read),
        };
        result.unwrap_or_else(|| Err(Error::custom("it is not an object")))
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 u8 u16 f32 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

fn empty_object() -> &'static RawValue {
    serde_json::from_str("{}").expect("this is valid JSON")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Deserialize;

    use super::*;
    use crate::base::id::TaskId;
    use crate::base::secrets::Secrets;
    use crate::base::time::Instant;
    use crate::wire::input::fields::{Reading, Remarks};

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Ending {
        Finished,
        Cancelled,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    struct Step {
        ending: Ending,
    }

    #[derive(Debug, Deserialize)]
    struct Run {
        task_id: TaskId,
        tries: Option<u32>,
        paused: Option<bool>,
        steps: Option<Vec<Step>>,
        counts: Option<BTreeMap<String, u64>>,
        extra: Option<Box<RawValue>>,
    }

    fn run(json: &str) -> (Run, Remarks) {
        let reading = Reading { secrets: &Secrets::default(), now: Instant::default() };
        let mut fields = Fields::of(serde_json::from_str(json).unwrap(), reading).unwrap();
        (read(&mut fields).unwrap(), fields.finish())
    }

    #[test]
    fn usual_variations_are_read() {
        let (run, remarks) = run(r#"{"task_id": 7, "tries": "3", "paused": "TRUE", "counts": null,
            "steps": [{"ending": "Canceled", "note": 1}], "extra": [1.10]}"#);
        assert_eq!(run.task_id.as_str(), "7");
        assert_eq!(run.tries, Some(3));
        assert_eq!(run.paused, Some(true));
        assert_eq!(run.counts, None);
        assert_eq!(run.steps, Some(vec![Step { ending: Ending::Cancelled }]));
        assert_eq!(run.extra.unwrap().get(), "[1.10]");
        assert_eq!(remarks.errors, []);
        assert_eq!(remarks.warnings, ["unknown field steps[0].note was ignored"]);
    }

    #[test]
    fn every_bad_field_is_named() {
        let (_, remarks) =
            run(r#"{"tries": -1, "paused": 2, "steps": [{}, 3, {"ending": "x"}], "counts": {"n": 0.5}}"#);
        let fields: Vec<&str> = remarks.errors.iter().map(|fault| fault.field.as_str()).collect();
        assert_eq!(
            fields,
            ["task_id", "tries", "paused", "steps[0].ending", "steps[1]", "steps[2].ending", "counts.n"]
        );
        assert_eq!(remarks.errors[5].message, r#"must be one of finished, cancelled; got "x""#);
    }
}
