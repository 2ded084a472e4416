//! What an endpoint and its model refuse or need, as far as their errors have shown.

use reqwest::Url;

use super::fault::{Fault, FaultKind};
use crate::config::{Model, Provider};

pub const CAP_FIELDS: [&str; 2] = ["max_tokens", "max_completion_tokens"];
/// Reasoning counts against the cap, and can take over a thousand tokens before a one-line answer.
const REASONING_TOKENS: u32 = 2048;
const AZURE_OPENAI_HOSTS: [&str; 5] = [
    ".openai.azure.com",
    ".openai.azure.us",
    ".openai.azure.cn",
    ".cognitiveservices.azure.com",
    ".services.ai.azure.com",
];
const TOO_LARGE: [&str; 6] = ["too large", "at most", "less than", "exceed", "greater than", "maximum"];
const SCHEMA_FIELDS: [&str; 4] = ["response_format", "schema", "output_config", "structured output"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quirks {
    pub refuses_temperature: bool,
    pub refuses_schema: bool,
    wants_completion_tokens: bool,
    needs_room_to_reason: bool,
    /// What the present attempt has found, so that it changes nothing back and forth.
    has_swapped_field: bool,
    has_raised_cap: bool,
    has_lowered_cap: bool,
}

/// Other servers live under `azure.com` too, such as a vLLM on a virtual machine.
pub fn is_azure_openai(base_url: &str) -> bool {
    let Ok(url) = Url::parse(base_url) else { return false };
    let host = url.host_str().unwrap_or_default();
    AZURE_OPENAI_HOSTS.iter().any(|suffix| host.ends_with(suffix)) || url.path().contains("/openai/deployments/")
}

impl Quirks {
    /// Ollama ignores `max_completion_tokens` without a word, so only those known to want it start with it.
    pub fn expected(model: &Model) -> Self {
        let is_openai = is_azure_openai(&model.base_url) || model.base_url.starts_with("https://api.openai.com/");
        Self { wants_completion_tokens: model.provider == Provider::OpenAi && is_openai, ..Self::default() }
    }

    pub fn cap_field(self) -> &'static str {
        CAP_FIELDS[usize::from(self.wants_completion_tokens)]
    }

    pub fn cap(self, max_tokens: u32) -> u32 {
        if self.needs_room_to_reason { max_tokens.saturating_add(REASONING_TOKENS) } else { max_tokens }
    }

    /// Keeps what an attempt changed before it succeeded.
    pub fn learn(&mut self, found: Self) {
        self.refuses_temperature |= found.refuses_temperature;
        self.refuses_schema |= found.refuses_schema;
        if found.has_swapped_field {
            self.wants_completion_tokens = found.wants_completion_tokens;
        }
        if found.has_raised_cap || found.has_lowered_cap {
            self.needs_room_to_reason = found.needs_room_to_reason;
        }
    }

    /// Changes what the fault complains of, and says what that was. `None` if there is nothing left to try.
    pub fn correct(&mut self, fault: &Fault, model: &Model) -> Option<&'static str> {
        match &fault.kind {
            FaultKind::CutOff => self.raise_cap(),
            FaultKind::TooLong => self.lower_cap(),
            FaultKind::Parameter(complaint) => self.correct_parameter(complaint, model),
            _ => None,
        }
    }

    fn correct_parameter(&mut self, complaint: &str, model: &Model) -> Option<&'static str> {
        let names = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
        let names_cap = names(&[self.cap_field()]);
        if names_cap && names(&TOO_LARGE) {
            self.lower_cap()
        } else if names_cap && !self.has_swapped_field && model.provider == Provider::OpenAi {
            self.wants_completion_tokens = !self.wants_completion_tokens;
            self.has_swapped_field = true;
            Some("swapped max_tokens and max_completion_tokens")
        } else if names(&["temperature"]) && !self.refuses_temperature {
            self.refuses_temperature = true;
            Some("dropped temperature")
        } else if names(&SCHEMA_FIELDS) && !self.refuses_schema {
            self.refuses_schema = true;
            Some("dropped the JSON schema")
        } else {
            None
        }
    }

    fn raise_cap(&mut self) -> Option<&'static str> {
        if self.needs_room_to_reason {
            return None;
        }
        self.needs_room_to_reason = true;
        self.has_raised_cap = true;
        Some("raised the token cap")
    }

    /// The cap shares the context window with the prompt. So a cap that was raised for some earlier call gives way
    /// before the prompt has to.
    fn lower_cap(&mut self) -> Option<&'static str> {
        if !self.needs_room_to_reason || self.has_raised_cap {
            return None;
        }
        self.needs_room_to_reason = false;
        self.has_lowered_cap = true;
        Some("lowered the token cap again")
    }
}
