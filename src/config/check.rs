//! Refuses values that have the right type and still make no sense. Each refusal names its key, and never a secret.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use reqwest::Url;

use super::settings::{DEFAULT_ROLE, Model, Settings, Token};
use super::webhook::Webhook;
use crate::base::named::Named;
use crate::base::secrets::SECRET_CHARS_MIN;
use crate::domain::attention::AttentionReason;
use crate::domain::policy::NoticeKind;
use crate::domain::words::locale::Locale;

const DAY_SECONDS: f64 = 86_400.0;
/// A century keeps every deadline far inside an `i64` of milliseconds.
const DAYS: RangeInclusive<f64> = 0.0..=36_500.0;
const SECONDS: RangeInclusive<f64> = 0.0..=*DAYS.end() * DAY_SECONDS;
const TIMEOUT_SECONDS: RangeInclusive<f64> = 0.001..=DAY_SECONDS;
const TOKENS: RangeInclusive<f64> = 1.0..=u32::MAX as f64;
/// Shorter keys can be guessed offline from one viewer token.
const JWT_SECRET_CHARS_MIN: usize = 16;
/// Each webhook adds a job to every commit that concerns it, and a loop that polls for them.
const WEBHOOKS_MAX: usize = 32;
const WEBHOOK_NAME_CHARS_MAX: usize = 64;

pub fn check(settings: &Settings) -> Result<()> {
    numbers(settings)?;
    general(settings)?;
    models(settings)?;
    for value in &settings.secrets.values {
        secret_length("secrets.values", value)?;
    }
    let tokens = &settings.auth.tokens;
    for (index, entry) in tokens.iter().enumerate() {
        token(entry, &tokens[..index])?;
    }
    let key_chars = settings.auth.jwt_secret.chars().count();
    ensure!(
        key_chars == 0 || key_chars >= JWT_SECRET_CHARS_MIN,
        "setting auth.jwt_secret: use at least {JWT_SECRET_CHARS_MIN} characters"
    );
    ensure!(settings.webhooks.len() <= WEBHOOKS_MAX, "setting webhooks: list at most {WEBHOOKS_MAX}");
    for (index, entry) in settings.webhooks.iter().enumerate() {
        webhook(entry, &settings.webhooks[..index])?;
    }
    Ok(())
}

pub fn secret_length(key: &str, value: &str) -> Result<()> {
    ensure!(value.chars().count() >= SECRET_CHARS_MIN, "setting {key}: use at least {SECRET_CHARS_MIN} characters");
    Ok(())
}

fn numbers(settings: &Settings) -> Result<()> {
    let Settings { timing, turn_summary: turn, session_summary: session, jobs, retention, limits, .. } = settings;
    within("timing.running_ttl_seconds", timing.running_ttl_seconds, SECONDS)?;
    within("timing.waiting_ttl_seconds", timing.waiting_ttl_seconds, SECONDS)?;
    within("turn_summary.headline_timeout_seconds", turn.headline_timeout_seconds, TIMEOUT_SECONDS)?;
    within("turn_summary.request_timeout_seconds", turn.request_timeout_seconds, TIMEOUT_SECONDS)?;
    within("turn_summary.headline_max_tokens", turn.headline_max_tokens, TOKENS)?;
    within("turn_summary.max_tokens", turn.max_tokens, TOKENS)?;
    within("turn_summary.temperature", turn.temperature, 0.0..=2.0)?;
    within("session_summary.idle_seconds", session.idle_seconds, SECONDS)?;
    within("session_summary.max_tokens", session.max_tokens, TOKENS)?;
    within("session_summary.request_timeout_seconds", session.request_timeout_seconds, TIMEOUT_SECONDS)?;
    within("jobs.max_attempts", jobs.max_attempts, 1.0..=1000.0)?;
    within("jobs.retry_base_seconds", jobs.retry_base_seconds, 0.0..=DAY_SECONDS)?;
    within("retention.message_days", retention.message_days, DAYS)?;
    within("retention.request_days", retention.request_days, DAYS)?;
    within("retention.conversation_days", retention.conversation_days, DAYS)?;
    within("retention.failed_job_days", retention.failed_job_days, DAYS)?;
    within("limits.stream_clients", limits.stream_clients, 1.0..=1_000_000.0)?;
    within("limits.body_mib_in_flight", limits.body_mib_in_flight, 32.0..=1_000_000.0)?;
    within("limits.idle_timeout_seconds", limits.idle_timeout_seconds, 0.1..=DAY_SECONDS)
}

fn within(key: &str, value: impl Into<f64>, range: RangeInclusive<f64>) -> Result<()> {
    let value = value.into();
    ensure!(range.contains(&value), "setting {key}: {value} is not between {} and {}", range.start(), range.end());
    Ok(())
}

fn general(settings: &Settings) -> Result<()> {
    ensure!(!settings.database.trim().is_empty(), "setting database: give a path, sqlite://… or postgres://…");
    let locale = &settings.locale;
    ensure!(Locale::named(locale).is_some(), "setting locale: {locale:?} is not one of {}", Locale::codes());
    let level = &settings.log.level;
    ensure!(
        level.parse::<tracing::Level>().is_ok(),
        "setting log.level: {level:?} is not one of error, warn, info, debug, trace"
    );
    for origin in &settings.cors_origins {
        let written = origin.trim_end_matches('/').to_lowercase();
        ensure!(
            Url::parse(origin).is_ok_and(|url| url.origin().ascii_serialization() == written),
            "setting cors_origins: {origin:?} is not an origin such as \"https://app.example\""
        );
    }
    let public_url = &settings.public_url;
    ensure!(
        public_url.is_empty() || is_web_url(public_url),
        "setting public_url: {public_url:?} is not a URL such as \"https://turnline.example\""
    );
    Ok(())
}

fn models(settings: &Settings) -> Result<()> {
    let users = [
        ("turn_summary", &settings.turn_summary.model_role),
        ("session_summary", &settings.session_summary.model_role),
    ];
    for (table, role) in users {
        ensure!(
            role == DEFAULT_ROLE || settings.models.contains_key(role),
            "setting {table}.model_role: {role:?} has no [models.{role}] table"
        );
    }
    for (role, table) in &settings.models {
        model(role, table)?;
    }
    Ok(())
}

fn model(role: &str, model: &Model) -> Result<()> {
    let url = &model.base_url;
    ensure!(
        is_web_url(url),
        "setting models.{role}.base_url (--model-url): {url:?} is not a URL such as \"http://127.0.0.1:11434/v1\""
    );
    ensure!(!model.model.is_empty(), "setting models.{role}.model (--model): name the model");
    within(&format!("models.{role}.concurrency"), model.concurrency, 1.0..=1000.0)?;
    ensure!(fits_a_header(&model.api_key), "setting models.{role}.api_key: use visible ASCII characters only");
    Ok(())
}

fn token(token: &Token, earlier: &[Token]) -> Result<()> {
    let key = format!("auth.tokens[{}]", earlier.len());
    secret_length(&format!("{key}.token"), &token.token)?;
    ensure!(fits_a_header(&token.token), "setting {key}.token: use visible ASCII characters only");
    ensure!(earlier.iter().all(|other| other.token != token.token), "setting {key}.token: an earlier entry has it too");
    ensure!(!token.scopes.is_empty(), "setting {key}.scopes: list at least one of ingest, read, admin");
    some_projects(&key, token.projects.as_deref())
}

fn webhook(webhook: &Webhook, earlier: &[Webhook]) -> Result<()> {
    let key = format!("webhooks[{}]", earlier.len());
    let name = &webhook.name;
    ensure!(
        (1..=WEBHOOK_NAME_CHARS_MAX).contains(&name.chars().count()) && !name.contains(char::is_control),
        "setting {key}.name: give a name of 1 to {WEBHOOK_NAME_CHARS_MAX} characters, such as \"team\""
    );
    ensure!(earlier.iter().all(|other| other.name != *name), "setting {key}.name: an earlier entry is {name:?} too");
    ensure!(is_web_url(&webhook.url), "setting {key}.url: give an http or https URL, or name its variable in url_env");
    ensure!(
        webhook.secret.is_empty() || webhook.signing_key().is_some(),
        "setting {key}.secret: use whsec_ and then base64, as in the output of: echo whsec_$(openssl rand -base64 32)"
    );
    some_of::<NoticeKind>(&format!("{key}.events"), &webhook.events)?;
    if let Some(reasons) = &webhook.reasons {
        some_of::<AttentionReason>(&format!("{key}.reasons"), reasons)?;
    }
    within(&format!("{key}.delay_seconds"), webhook.delay_seconds, SECONDS)?;
    some_projects(&key, webhook.projects.as_deref())
}

fn some_of<T: Named>(key: &str, chosen: &[String]) -> Result<()> {
    ensure!(!chosen.is_empty(), "setting {key}: list at least one of {}", T::list());
    for word in chosen {
        ensure!(T::parse(word).is_some(), "setting {key}: {word:?} is not one of {}", T::list());
    }
    Ok(())
}

fn some_projects(key: &str, projects: Option<&[String]>) -> Result<()> {
    ensure!(
        projects.is_none_or(|projects| !projects.is_empty()),
        "setting {key}.projects: list at least one project, or leave the key out to allow all"
    );
    Ok(())
}

fn is_web_url(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

fn fits_a_header(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_graphic())
}
