//! Hides what must not be passed on: registered secrets, credentials of a well-known shape, and `<private>` text.
//! Every text from outside passes through here before it is cut or stored. The cost is in step with the text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, BuildError};

use super::credentials;
use super::redacted::Redacted;

/// Shorter values turn up in ordinary text.
pub const SECRET_CHARS_MIN: usize = 6;
const MASK: &str = "[secret]";

pub struct Secrets {
    registered: Option<AhoCorasick>,
    /// Whether credentials are also found by their shape: the setting `secrets.patterns`.
    patterns: bool,
}

/// No registered secrets, and the rest as the default settings have it.
impl Default for Secrets {
    fn default() -> Self {
        Self { registered: None, patterns: true }
    }
}

impl Secrets {
    pub fn new(values: &[String], patterns: bool) -> Result<Self, BuildError> {
        let values: Vec<_> = values.iter().filter(|value| value.chars().count() >= SECRET_CHARS_MIN).collect();
        let registered = if values.is_empty() { None } else { Some(AhoCorasick::new(values)?) };
        Ok(Self { registered, patterns })
    }

    /// Whether the text holds a registered secret.
    pub fn occur_in(&self, text: &str) -> bool {
        self.registered.as_ref().is_some_and(|registered| registered.is_match(text))
    }

    /// Makes text fit to store, show or send.
    pub fn hide(&self, text: &str) -> Redacted {
        Redacted::trusted(self.redact(text))
    }

    /// Masks only registered secrets. This is for the stored body of a native `message.saved`.
    pub fn hide_registered(&self, text: &str) -> Redacted {
        Redacted::trusted(mask(text.into(), self.find_registered(text)))
    }

    /// As [`Self::hide`], but a text with nothing to hide is not copied.
    pub fn redact<'a>(&self, text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
        // Private text goes first, because the pieces around it may join to form a secret.
        let text = drop_private(text.into());
        let mut spans = self.find_registered(&text);
        if self.patterns {
            spans.extend(credentials::find(&text));
        }
        mask(text, spans)
    }

    fn find_registered(&self, text: &str) -> Vec<Range<usize>> {
        match &self.registered {
            Some(registered) => registered.find_overlapping_iter(text).map(|found| found.range()).collect(),
            None => Vec::new(),
        }
    }
}

/// Overlapping spans become one mask, so that no part of either is left.
fn mask(text: Cow<'_, str>, mut spans: Vec<Range<usize>>) -> Cow<'_, str> {
    if spans.is_empty() {
        return text;
    }
    spans.sort_by_key(|span| span.start);
    let mut masked = String::with_capacity(text.len());
    let mut position = 0;
    for span in spans {
        if span.start >= position {
            masked.push_str(&text[position..span.start]);
            masked.push_str(MASK);
        }
        position = position.max(span.end);
    }
    masked.push_str(&text[position..]);
    masked.into()
}

/// Drops `<private>` elements, which may nest. One that never closes runs to the end, because its closing tag may
/// have been cut off or forgotten. A tag that stands alone between backticks is only being talked about.
fn drop_private(text: Cow<'_, str>) -> Cow<'_, str> {
    static TAGS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let builder = AhoCorasick::builder().ascii_case_insensitive(true).build(["<private>", "</private>"]);
        builder.expect("two short patterns fit")
    });
    if !text.contains('<') || !TAGS.is_match(&*text) {
        return text;
    }
    let mut kept = String::with_capacity(text.len());
    let mut position = 0;
    let mut depth = 0;
    for tag in TAGS.find_iter(&*text) {
        let opens = tag.pattern().as_usize() == 0;
        let is_mention = text[..tag.start()].ends_with('`') && text[tag.end()..].starts_with('`');
        if opens && !is_mention {
            if depth == 0 {
                kept.push_str(&text[position..tag.start()]);
            }
            depth += 1;
        } else if !opens && depth > 0 {
            depth -= 1;
            position = tag.end();
        }
    }
    if depth == 0 {
        kept.push_str(&text[position..]);
    }
    kept.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made-up keys are put together here, so that no scanner takes this file for a leak.
    fn made_up(prefix: &str, length: usize) -> String {
        prefix.to_owned() + &"K7q2".repeat(length / 4)
    }

    #[test]
    fn overlapping_and_nested_secrets_leave_nothing_behind() {
        let secrets = Secrets::new(&["abcdef", "defghi", "xxabcdefyy", "tiny"].map(String::from), true).unwrap();
        assert_eq!(secrets.redact("é abcdefghi, xxabcdefyy, tiny"), "é [secret], [secret], tiny");
        assert_eq!(secrets.redact("abcdefabcdef"), "[secret][secret]");
    }

    #[test]
    fn provider_keys_are_hidden_without_being_registered() {
        let prefixes = ["sk-", "sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "xoxb-1", "AIza", "hf_", "sk_live_"];
        let mut keys = prefixes.map(|prefix| made_up(prefix, 36)).to_vec();
        keys.push(made_up("AKIA", 16).to_uppercase());
        keys.push([made_up("eyJ", 16), made_up("eyJ", 20), made_up("", 40)].join("."));
        for key in keys {
            assert_eq!(Secrets::default().redact(format!("用{key}, please")), "用[secret], please", "{key}");
        }
    }

    #[test]
    fn a_credential_is_known_by_its_place() {
        let value = made_up("", 24);
        for (text, hidden) in [
            ("postgres://app:p@ss:wörd@db/shop".to_owned(), "postgres://app:[secret]@db/shop"),
            ("redis://:hunter2@cache:6379".to_owned(), "redis://:[secret]@cache:6379"),
            (
                "jdbc:mysql://db/shop?user=a&password=pw&ssl=1".to_owned(),
                "jdbc:mysql://db/shop?user=a&password=[secret]&ssl=1",
            ),
            (format!("Send it as bearer {value}."), "Send it as bearer [secret]."),
            ("-H 'Authorization: Basic YW5uOnB3'".to_owned(), "-H 'Authorization: Basic [secret]'"),
            (format!("AWS_SECRET_ACCESS_KEY={value}"), "AWS_SECRET_ACCESS_KEY=[secret]"),
        ] {
            assert_eq!(Secrets::default().redact(text), hidden);
        }
    }

    #[test]
    fn a_private_key_is_hidden_even_when_it_was_cut_short() {
        let start = format!("-----BEGIN RSA {} KEY-----\n{}\n{}", "PRIVATE", made_up("", 64), made_up("", 64));
        let whole = format!("Use {start}\nab==\n-----END RSA PRIVATE KEY----- here");
        assert_eq!(Secrets::default().redact(whole), "Use [secret] here");
        assert_eq!(Secrets::default().redact(format!("{start}\nIs it valid?")), "[secret]\nIs it valid?");
    }

    #[test]
    fn hashes_ids_and_placeholders_stay() {
        for text in [
            "Reverted 3f786850e387550fdab836ed7e6dc881de23001b and 123e4567-e89b-12d3-a456-426614174000",
            "task-2024-migrate-the-orders-table and sk-learn-compatible-estimators",
            "Added bearer authentication/authorization, with Authorization: Bearer YOUR_TOKEN",
            "postgres://app:${PASSWORD}@db, http://localhost:3000?to=ann@example.org, ssh://git@host:22/a",
            "token = read_token_from_keychain() and max_tokens: 4096",
            "The file starts with -----BEGIN PRIVATE KEY----- as it should",
        ] {
            assert_eq!(Secrets::default().redact(text), text);
        }
    }

    #[test]
    fn private_text_is_dropped() {
        for (text, kept) in [
            ("Pay <private>91,500</private>now", "Pay now"),
            ("a<PRIVATE>\nb<private>c</private>d\n</Private>e<private>f</private>g", "aeg"),
            ("Draft it. <private>The salary is", "Draft it. "),
            (
                "Support the `<private>` tag and a stray </private>",
                "Support the `<private>` tag and a stray </private>",
            ),
        ] {
            assert_eq!(Secrets::default().redact(text), kept);
        }
    }

    #[test]
    fn dropping_private_text_rebuilds_no_secret() {
        let secrets = Secrets::new(&["abcdef".to_owned()], false).unwrap();
        assert_eq!(secrets.redact("abc<private>x</private>def"), "[secret]");
    }

    #[test]
    fn shapes_can_be_turned_off_and_a_message_body_loses_only_registered_secrets() {
        let key = made_up("ghp_", 36);
        let text = format!("abcdef {key}<private>!</private>");
        let secrets = |patterns| Secrets::new(&["abcdef".to_owned()], patterns).unwrap();
        assert_eq!(secrets(true).hide(&text).as_str(), "[secret] [secret]");
        assert_eq!(secrets(false).hide(&text).as_str(), format!("[secret] {key}"));
        assert_eq!(secrets(true).hide_registered(&text).as_str(), format!("[secret] {key}<private>!</private>"));
    }
}
