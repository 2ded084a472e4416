//! The catalogues of messages. A language is one file in `locales/`, named by its code, which the page loads too.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use intl_pluralrules::{PluralCategory, PluralRuleType, PluralRules};
use rust_embed::Embed;
use serde_json::Value;
use unic_langid::LanguageIdentifier;

const DEFAULT_CODE: &str = "en";

#[derive(Embed)]
#[folder = "locales/"]
struct Catalogues;

static LOCALES: LazyLock<Vec<Locale>> = LazyLock::new(|| {
    let mut locales = Vec::new();
    for name in Catalogues::iter() {
        if let (Some(code), Some(file)) = (name.strip_suffix(".json"), Catalogues::get(&name)) {
            locales.push(Locale::parse(code, &file.data));
        }
    }
    locales.sort_by(|left, right| left.code.cmp(&right.code));
    locales
});

pub struct Locale {
    code: String,
    /// Messages by their dotted path, such as `state.failed` or `row.files.one`.
    messages: HashMap<String, String>,
    plurals: PluralRules,
    /// The `words` section, which only the server reads.
    words: Value,
    /// Everything else, as JSON.
    page_json: String,
}

impl Locale {
    /// The catalogues are part of the binary, and a test reads each one, so a fault in one is a bug.
    fn parse(code: &str, json: &[u8]) -> Self {
        let mut catalogue: serde_json::Map<String, Value> =
            serde_json::from_slice(json).unwrap_or_else(|error| panic!("locales/{code}.json is not valid: {error}"));
        let words = catalogue.shift_remove("words").unwrap_or_default();
        let mut messages = HashMap::new();
        for (key, value) in &catalogue {
            flatten(key.clone(), value, &mut messages);
        }
        let language: LanguageIdentifier = code.parse().expect("a catalogue is named by its language code");
        let plurals = PluralRules::create(language, PluralRuleType::CARDINAL).expect("the language has plural rules");
        Self { code: code.to_owned(), messages, plurals, words, page_json: Value::Object(catalogue).to_string() }
    }

    pub fn all() -> &'static [Self] {
        &LOCALES
    }

    pub fn english() -> &'static Self {
        Self::named(DEFAULT_CODE).expect("the English catalogue is built in")
    }

    /// Takes a language tag such as `zh-CN` or `hu_HU`.
    pub fn named(tag: &str) -> Option<&'static Self> {
        let language = tag.trim().split(['-', '_']).next()?;
        LOCALES.iter().find(|locale| locale.code.eq_ignore_ascii_case(language))
    }

    /// The codes of all languages, for a message: `en, hu, zh`.
    pub fn codes() -> String {
        LOCALES.iter().map(Self::code).collect::<Vec<_>>().join(", ")
    }

    /// The most wanted language of an `Accept-Language` header that there is a catalogue for.
    pub fn negotiate(header: &str) -> Option<&'static Self> {
        let mut best = None;
        let mut best_weight = 0.0;
        for offer in header.split(',') {
            let (tag, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
            let weight = weight.trim().strip_prefix("q=").and_then(|number| number.parse::<f32>().ok());
            if let (Some(locale), Some(weight)) = (Self::named(tag), weight)
                && weight > best_weight
            {
                best = Some(locale);
                best_weight = weight;
            }
        }
        best
    }

    pub fn code(&self) -> &str {
        &self.code
    }

    /// The catalogue as the page loads it, without the word lists.
    pub fn page_json(&self) -> &str {
        &self.page_json
    }

    pub(super) fn words(&self) -> &Value {
        &self.words
    }

    /// The message at a dotted path. One that this language lacks is given in English.
    pub fn text<'a>(&'a self, key: &'a str) -> &'a str {
        self.messages.get(key).or_else(|| Self::english().messages.get(key)).map_or(key, String::as_str)
    }

    /// The message with each `{name}` replaced by its value.
    pub fn fill(&self, key: &str, values: &[(&str, &str)]) -> String {
        fill(self.text(key), values)
    }

    /// The form of the message that suits this number, with `{count}` filled in.
    pub fn count(&self, key: &str, count: i64) -> String {
        let form = match self.plurals.select(count.unsigned_abs()) {
            Ok(PluralCategory::ZERO) => "zero",
            Ok(PluralCategory::ONE) => "one",
            Ok(PluralCategory::TWO) => "two",
            Ok(PluralCategory::FEW) => "few",
            Ok(PluralCategory::MANY) => "many",
            Ok(PluralCategory::OTHER) | Err(_) => "other",
        };
        let mut path = format!("{key}.{form}");
        if !self.messages.contains_key(&path) {
            path = format!("{key}.other");
        }
        self.fill(&path, &[("count", &count.to_string())])
    }

    pub fn duration(&self, duration_ms: i64, incomplete: bool) -> String {
        if incomplete && duration_ms == 0 {
            return self.text("duration.unavailable").to_owned();
        }
        let seconds = duration_ms / 1000;
        let minutes = seconds / 60;
        let hours = minutes / 60;
        let text = if hours > 0 {
            self.fill("duration.hours", &[("hours", &hours.to_string()), ("minutes", &format!("{:02}", minutes % 60))])
        } else if minutes > 0 {
            let seconds = format!("{:02}", seconds % 60);
            self.fill("duration.minutes", &[("minutes", &minutes.to_string()), ("seconds", &seconds)])
        } else {
            self.fill("duration.seconds", &[("seconds", &seconds.to_string())])
        };
        if incomplete { self.fill("duration.incomplete", &[("duration", &text)]) } else { text }
    }
}

impl fmt::Debug for Locale {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.code)
    }
}

impl PartialEq for Locale {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code
    }
}

fn flatten(path: String, value: &Value, messages: &mut HashMap<String, String>) {
    match value {
        Value::String(message) => {
            messages.insert(path, message.clone());
        }
        Value::Object(section) => {
            for (key, value) in section {
                flatten(format!("{path}.{key}"), value, messages);
            }
        }
        _ => {}
    }
}

/// The values are never scanned, so braces in a person's text stay as they are.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut text = String::with_capacity(template.len() + 16);
    let mut rest = template;
    while let Some((before, opened)) = rest.split_once('{')
        && let Some((wanted, after)) = opened.split_once('}')
        && let Some((_, value)) = values.iter().find(|(name, _)| *name == wanted)
    {
        text.push_str(before);
        text.push_str(value);
        rest = after;
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn durations_round_down() {
        let english = Locale::english();
        let shown = [0, 9999, 65_000, 3_599_999, 7_380_000].map(|ms| english.duration(ms, false));
        assert_eq!(shown, ["0s", "9s", "1m 05s", "59m 59s", "2h 03m"]);
        assert_eq!([0, 9000].map(|ms| english.duration(ms, true)), ["unavailable", "9s (incomplete)"]);
    }

    #[test]
    fn the_most_wanted_known_language_wins() {
        let code = |header| Locale::negotiate(header).map(Locale::code);
        assert_eq!(code("fr, en;q=0.2, zh-CN;q=0.8"), Some("zh"));
        assert_eq!(code("hu-HU,en"), Some("hu"));
        assert_eq!(code("hu;q=0, *"), None);
    }

    #[test]
    fn a_count_follows_the_plural_rules_of_its_language() {
        let forms = r#"{"files": {"one": "{count} plik", "few": "{count} pliki", "other": "{count} plików"}}"#;
        let polish = Locale::parse("pl", forms.as_bytes());
        let shown = [1, 3, 12, 22].map(|count| polish.count("files", count));
        assert_eq!(shown, ["1 plik", "3 pliki", "12 plików", "22 pliki"]);
        assert_eq!([1, 2].map(|count| Locale::english().count("row.files", count)), ["±1 file", "±2 files"]);
    }

    #[test]
    fn a_missing_message_is_given_in_english() {
        assert_eq!(Locale::parse("de", b"{}").text("state.failed"), "Failed");
    }

    #[test]
    fn braces_in_a_value_stay_text() {
        let line = Locale::english().fill("row.agent_line", &[("agent", "{text}"), ("text", "{agent}")]);
        assert_eq!(line, "{text}: {agent}");
    }

    #[test]
    fn every_language_has_the_messages_and_placeholders_of_english() {
        fn outline(locale: &Locale) -> BTreeSet<String> {
            let mut outline = BTreeSet::new();
            for (key, message) in &locale.messages {
                let is_optional_form =
                    [".zero", ".one", ".two", ".few", ".many"].iter().any(|form| key.ends_with(form));
                if !is_optional_form {
                    let names: BTreeSet<_> = message.split('{').skip(1).map(|rest| rest.split('}').next()).collect();
                    outline.insert(format!("{key} {names:?}"));
                }
            }
            outline
        }
        let english = outline(Locale::english());
        for locale in Locale::all() {
            let other = outline(locale);
            let differences: Vec<_> = other.symmetric_difference(&english).collect();
            assert!(differences.is_empty(), "locales/{}.json differs from English: {differences:#?}", locale.code);
        }
    }
}
