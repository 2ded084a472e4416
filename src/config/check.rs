//! Refuses values that have the right type and still make no sense.

use anyhow::{Result, ensure};

use super::{DEFAULT_ROLE, Model, Settings, Token};
use crate::base::secrets::SECRET_CHARS_MIN;
use crate::domain::locale::Locale;

/// A century: keeps every deadline far inside an `i64` of milliseconds.
const DAYS_MAX: f64 = 36_500.0;
const SECONDS_MAX: f64 = DAYS_MAX * 86_400.0;
/// Shorter keys can be guessed offline from one viewer token.
const JWT_SECRET_CHARS_MIN: usize = 16;

pub fn check(settings: &Settings) -> Result<()> {
    let Settings { timing, turn_summary: turn, session_summary: session, jobs, retention, limits, .. } = settings;
    let many = f64::from(u32::MAX);
    for (key, value, least, most) in [
        ("timing.running_ttl_seconds", timing.running_ttl_seconds, 0.0, SECONDS_MAX),
        ("timing.waiting_ttl_seconds", timing.waiting_ttl_seconds, 0.0, SECONDS_MAX),
        ("turn_summary.headline_timeout_seconds", turn.headline_timeout_seconds, 0.001, 86_400.0),
        ("turn_summary.request_timeout_seconds", turn.request_timeout_seconds, 0.001, 86_400.0),
        ("turn_summary.headline_max_tokens", turn.headline_max_tokens.into(), 1.0, many),
        ("turn_summary.max_tokens", turn.max_tokens.into(), 1.0, many),
        ("turn_summary.temperature", turn.temperature, 0.0, 2.0),
        ("session_summary.idle_seconds", session.idle_seconds, 0.0, SECONDS_MAX),
        ("session_summary.max_tokens", session.max_tokens.into(), 1.0, many),
        ("session_summary.request_timeout_seconds", session.request_timeout_seconds, 0.001, 86_400.0),
        ("jobs.max_attempts", jobs.max_attempts.into(), 1.0, 1000.0),
        ("jobs.retry_base_seconds", jobs.retry_base_seconds, 0.0, 86_400.0),
        ("retention.message_days", retention.message_days, 0.0, DAYS_MAX),
        ("retention.conversation_days", retention.conversation_days, 0.0, DAYS_MAX),
        ("retention.failed_job_days", retention.failed_job_days, 0.0, DAYS_MAX),
        ("limits.stream_clients", limits.stream_clients.into(), 1.0, 1_000_000.0),
        ("limits.body_mib_in_flight", limits.body_mib_in_flight.into(), 32.0, 1_000_000.0),
        ("limits.idle_timeout_seconds", limits.idle_timeout_seconds, 0.1, 86_400.0),
    ] {
        ensure!((least..=most).contains(&value), "setting {key}: {value} is not between {least} and {most}");
    }
    ensure!(!settings.database.trim().is_empty(), "setting database: give a path, sqlite://… or postgres://…");
    let locale = &settings.locale;
    ensure!(Locale::named(locale).is_some(), "setting locale: {locale:?} is not one of {}", Locale::codes());
    let level = &settings.log.level;
    ensure!(
        level.parse::<tracing::Level>().is_ok(),
        "setting log.level: {level:?} is not one of error, warn, info, debug, trace"
    );
    for origin in &settings.cors_origins {
        let parsed = reqwest::Url::parse(origin).map(|url| url.origin().ascii_serialization());
        ensure!(
            parsed.is_ok_and(|parsed| parsed == origin.trim_end_matches('/').to_lowercase()),
            "setting cors_origins: {origin:?} is not an origin such as \"https://app.example\""
        );
    }
    for (table, role) in [("turn_summary", &turn.model_role), ("session_summary", &session.model_role)] {
        ensure!(
            role == DEFAULT_ROLE || settings.models.contains_key(role),
            "setting {table}.model_role: {role:?} has no [models.{role}] table"
        );
    }
    settings.models.iter().try_for_each(|(role, table)| model(role, table))?;
    settings.secrets.values.iter().try_for_each(|value| secret_length("secrets.values", value))?;
    let tokens = &settings.auth.tokens;
    (0..tokens.len()).try_for_each(|index| token(&tokens[index], &tokens[..index]))?;
    let key_chars = settings.auth.jwt_secret.chars().count();
    ensure!(
        key_chars == 0 || key_chars >= JWT_SECRET_CHARS_MIN,
        "setting auth.jwt_secret: use at least {JWT_SECRET_CHARS_MIN} characters"
    );
    Ok(())
}

pub fn secret_length(key: &str, value: &str) -> Result<()> {
    ensure!(value.chars().count() >= SECRET_CHARS_MIN, "setting {key}: use at least {SECRET_CHARS_MIN} characters");
    Ok(())
}

fn model(role: &str, model: &Model) -> Result<()> {
    let url = &model.base_url;
    ensure!(
        reqwest::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")),
        "setting models.{role}.base_url (--model-url): {url:?} is not a URL such as \"http://127.0.0.1:11434/v1\""
    );
    ensure!(!model.model.is_empty(), "setting models.{role}.model (--model): name the model");
    let concurrency = model.concurrency;
    ensure!(
        (1..=1000).contains(&concurrency),
        "setting models.{role}.concurrency: {concurrency} is not between 1 and 1000"
    );
    ensure!(fits_a_header(&model.api_key), "setting models.{role}.api_key: use visible ASCII characters only");
    Ok(())
}

fn token(token: &Token, earlier: &[Token]) -> Result<()> {
    let key = format!("auth.tokens[{}]", earlier.len());
    secret_length(&format!("{key}.token"), &token.token)?;
    ensure!(fits_a_header(&token.token), "setting {key}.token: use visible ASCII characters only");
    ensure!(earlier.iter().all(|other| other.token != token.token), "setting {key}.token: an earlier entry has it too");
    ensure!(!token.scopes.is_empty(), "setting {key}.scopes: list at least one of ingest, read, admin");
    ensure!(
        token.projects.as_ref().is_none_or(|projects| !projects.is_empty()),
        "setting {key}.projects: list at least one project, or leave the key out to allow all"
    );
    Ok(())
}

fn fits_a_header(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_graphic())
}
