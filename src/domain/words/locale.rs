//! The message catalogue. A language is one file in `locales/`, named in [`CATALOGUES`].

use std::sync::LazyLock;

use serde::Deserialize;

use super::clock::State;
use super::event::WaitKind;

const CATALOGUES: [&str; 3] =
    [include_str!("locales/en.toml"), include_str!("locales/hu.toml"), include_str!("locales/zh.toml")];

static LOCALES: LazyLock<Vec<Locale>> = LazyLock::new(|| {
    CATALOGUES.iter().map(|text| toml::from_str(text).expect("a built-in catalogue is complete")).collect()
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locale {
    pub code: String,
    working: String,
    queued: String,
    paused: String,
    finished: String,
    failed: String,
    cancelled: String,
    interrupted: String,
    question: String,
    approval: String,
    review: String,
    subagent: String,
    agent_line: String,
    request: String,
    one_file: String,
    files: String,
    seconds: String,
    minutes: String,
    hours: String,
    incomplete: String,
    unavailable: String,
}

impl Locale {
    /// Takes a language tag such as `zh-CN` or `hu_HU`.
    pub fn named(tag: &str) -> Option<&'static Self> {
        let language = tag.trim().split(['-', '_']).next()?;
        LOCALES.iter().find(|locale| locale.code.eq_ignore_ascii_case(language))
    }

    pub fn codes() -> String {
        LOCALES.iter().map(|locale| locale.code.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// The most wanted language of an `Accept-Language` header that there is a catalogue for.
    pub fn negotiate(header: &str) -> Option<&'static Self> {
        let offers = header.rsplit(',').filter_map(|offer| {
            let (tag, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
            let weight: f32 = weight.trim().strip_prefix("q=")?.parse().ok()?;
            Some((Self::named(tag)?, weight)).filter(|_| weight > 0.0)
        });
        offers.max_by(|left, right| left.1.total_cmp(&right.1)).map(|(locale, _)| locale)
    }

    pub fn state(&self, state: State) -> &str {
        match state {
            State::Queued => &self.queued,
            State::Paused => &self.paused,
            State::Finished => &self.finished,
            State::Failed => &self.failed,
            State::Cancelled => &self.cancelled,
            State::Interrupted => &self.interrupted,
            State::Running | State::Waiting | State::Idle => &self.working,
        }
    }

    pub fn wait(&self, kind: WaitKind) -> &str {
        match kind {
            WaitKind::Question => &self.question,
            WaitKind::Approval => &self.approval,
            WaitKind::Review => &self.review,
        }
    }

    pub fn agent_line(&self, agent: &str, text: &str) -> String {
        fill(&self.agent_line, &[if agent == "subagent" { &self.subagent } else { agent }, text])
    }

    pub fn request(&self, request: &str) -> String {
        fill(&self.request, &[request])
    }

    pub fn files(&self, count: i64) -> String {
        fill(if count == 1 { &self.one_file } else { &self.files }, &[&count.to_string()])
    }

    pub fn duration(&self, duration_ms: i64, incomplete: bool) -> String {
        let seconds = duration_ms / 1000;
        let pair = |template, large: i64, small: i64| fill(template, &[&large.to_string(), &format!("{small:02}")]);
        let text = match seconds {
            _ if incomplete && duration_ms == 0 => return self.unavailable.clone(),
            ..60 => fill(&self.seconds, &[&seconds.to_string()]),
            60..3600 => pair(&self.minutes, seconds / 60, seconds % 60),
            _ => pair(&self.hours, seconds / 3600, seconds / 60 % 60),
        };
        if incomplete { fill(&self.incomplete, &[&text]) } else { text }
    }
}

/// Puts the values in place of each `{}`, in order. The values themselves are never scanned.
fn fill(template: &str, values: &[&str]) -> String {
    let (mut text, mut rest) = (String::with_capacity(32), template);
    for value in values {
        let Some((before, after)) = rest.split_once('{').and_then(|(a, b)| Some((a, b.strip_prefix('}')?))) else {
            break;
        };
        text.extend([before, value]);
        rest = after;
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_round_down() {
        let english = Locale::named("en").unwrap();
        let shown = [0, 9999, 65_000, 3_599_999, 7_380_000].map(|ms| english.duration(ms, false));
        assert_eq!(shown, ["0s", "9s", "1m 05s", "59m 59s", "2h 03m"]);
        assert_eq!([0, 9000].map(|ms| english.duration(ms, true)), ["unavailable", "9s (incomplete)"]);
    }

    #[test]
    fn the_most_wanted_known_language_wins() {
        let code = |header| Locale::negotiate(header).map(|locale| locale.code.as_str());
        assert_eq!(code("fr, en;q=0.2, zh-CN;q=0.8"), Some("zh"));
        assert_eq!(code("hu-HU,en"), Some("hu"));
        assert_eq!(code("hu;q=0, *"), None);
    }
}
