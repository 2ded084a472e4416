//! Recognises credentials by their shape, so that they are hidden without being registered.
//!
//! Every shape has a prefix or a context that names it. A bare run of hex digits is never one, since it is far more
//! often a commit hash or an id.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

/// Keys that their issuers mark with a prefix.
const PROVIDER_KEYS: &[&str] = &[
    r"sk-[\w-]{20,}",                                           // OpenAI, Anthropic, OpenRouter, DeepSeek
    r"(?:gsk_|xai-|pplx-|r8_|hf_)[A-Za-z0-9]{30,}",             // Groq, xAI, Perplexity, Replicate, Hugging Face
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9+/]{16,}",        // Stripe, Standard Webhooks
    r"gh[pousr]_[A-Za-z0-9]{30,}",                              // GitHub
    r"github_pat_\w{30,}",                                      // GitHub
    r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",                          // GitLab
    r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}",                // Slack
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",                             // Amazon Web Services
    r"(?:AIza|ya29\.|GOCSPX-)[\w-]{28,}",                       // Google
    r"npm_[A-Za-z0-9]{36,}",                                    // npm
    r"pypi-AgE[\w-]{40,}",                                      // PyPI
    r"dckr_pat_[\w-]{20,}",                                     // Docker
    r"SG\.[\w-]{20,}\.[\w-]{20,}",                              // SendGrid
    r"(?:dop_v1|shpat|shpss|sbp|lin_api|ntn)_[A-Za-z0-9]{32,}", // DigitalOcean, Shopify, Supabase, Linear, Notion
    r"hvs\.[\w-]{24,}",                                         // Vault
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",                           // age
    r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}",                   // A signed JSON Web Token
];

/// One way to write a credential. The first group of its pattern is the part to hide.
struct Shape {
    pattern: Regex,
    /// Tells a credential from a placeholder or a word that stands in the same place.
    is_credential: fn(&str) -> bool,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    // A key that was cut short has no last line, so its lines of base64 are taken instead.
    let private_key = r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?u:[^-]|-[^-])*-----END [A-Z0-9 ]*-----|(?:(?:\s|\\[rn])*[A-Za-z0-9+/=]{16,})+))";
    let name = r"(?i:api[_-]?key|access[_-]?key|secret[_-]?key|accountkey|secret|token|passw(?:or)?d)";
    vec![
        shape(&format!(r"(?:\b|\\n)({})", PROVIDER_KEYS.join("|")), is_not_a_phrase),
        shape(private_key, |_| true),
        shape(r#"://(?u:[^\s/:"]*):((?u:[^\s/"]+))@"#, is_url_password),
        shape(
            r#"[?&](?i:password|passwd|access_token|api_?key|client_secret)=((?u:[^\s&"'`)]+))"#,
            is_not_a_placeholder,
        ),
        shape(r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{30,})", |_| true),
        shape(r"(\d{8,10}:AA[\w-]{33})", |_| true),
        shape(r#"(?i:authorization["']?[:=] *["']?(?:bearer|basic|token)) +([\w.~+/=-]{7,}[\w=])"#, is_header_value),
        shape(r"\b(?i:bearer) +([\w.~+/=-]{15,}[\w=])", looks_random),
        shape(&format!(r#"{name}["']? *[:=] *["']?([\w+/=-]{{16,}})"#), has_letters_and_digits),
    ]
});

/// Classes are ASCII unless a pattern says otherwise, which keeps the search fast on text in any script.
fn shape(pattern: &str, is_credential: fn(&str) -> bool) -> Shape {
    let pattern = RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid");
    Shape { pattern, is_credential }
}

/// Nearly every text holds no shape at all, which one pass can tell.
static ANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let patterns: Vec<_> = SHAPES.iter().map(|shape| shape.pattern.as_str()).collect();
    shape(&patterns.join("|"), |_| true).pattern
});

/// Where the text holds credentials. The spans may overlap, and are in no order.
pub fn find(text: &str) -> Vec<Range<usize>> {
    /// No shape is shorter, and most of an event's fields are.
    const BYTES_MIN: usize = 7;
    let mut spans = Vec::new();
    if text.len() < BYTES_MIN || !ANY_SHAPE.is_match(text) {
        return spans;
    }
    for shape in SHAPES.iter() {
        for found in shape.pattern.captures_iter(text) {
            if let Some(value) = found.get(1)
                && (shape.is_credential)(value.as_str())
            {
                spans.push(value.range());
            }
        }
    }
    spans
}

/// A name such as `sk-learn-compatible-estimators` has a key's prefix, but is made of short words.
fn is_not_a_phrase(value: &str) -> bool {
    const WORD_BYTES_MAX: usize = 15;
    let is_word = |part: &str| part.len() <= WORD_BYTES_MAX && part.bytes().all(|byte| byte.is_ascii_lowercase());
    !value.split(['-', '_']).all(is_word)
}

fn is_not_a_placeholder(value: &str) -> bool {
    let is_template = ["<", "{", "[", "…", "${", "***"].iter().any(|start| value.starts_with(start));
    !is_template && !value.strip_prefix('$').is_some_and(is_variable_name)
}

fn is_variable_name(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// In `http://host:3000?to=ann@example.org`, what follows the colon is a port and a query.
fn is_url_password(value: &str) -> bool {
    let after_port = value.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_port.len() < value.len() && after_port.starts_with(['?', ',']);
    !is_port && is_not_a_placeholder(value)
}

fn is_header_value(value: &str) -> bool {
    !is_variable_name(value)
}

fn has_letters_and_digits(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_ascii_alphabetic())
}

/// Prose may follow "bearer" with a long word, but not with one that has digits or capitals inside.
fn looks_random(value: &str) -> bool {
    !is_variable_name(value) && value.chars().skip(1).any(|c| c.is_ascii_digit() || c.is_ascii_uppercase())
}
