//! The query string, read into the struct that describes it.

use std::ops::Deref;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::permit::granted;
use crate::api::state::Api;
use crate::base::id::UserId;
use crate::base::time::Clock;
use crate::domain::words::locale::Locale;
use crate::wire::figures::RenderContext;
use crate::wire::input::fields::Reading;
use crate::wire::page::Paging;
use crate::wire::problem::Problem;
use crate::wire::query::{self, NoParameters};

/// A route's own parameters, and those that any route takes: `limit`, `cursor`, `locale` and `reader`.
pub struct Query<T = NoParameters> {
    pub own: T,
    pub paging: Paging,
    pub locale: &'static Locale,
    /// Whose read marks count.
    pub reader: Option<UserId>,
    /// For the reply. They name the parameters that were not understood.
    pub warnings: Vec<String>,
    clock: Clock,
}

impl<T> Query<T> {
    /// Take it after reading from the store, so that nothing which was read is dated later.
    pub fn context(&self) -> RenderContext<'_> {
        RenderContext { locale: self.locale, now: self.clock.now(), reader: self.reader.as_ref() }
    }
}

impl<T> Deref for Query<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.own
    }
}

impl<T: DeserializeOwned> FromRequestParts<Arc<Api>> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self, Problem> {
        let clock = api.services.clock.clone();
        let reading = Reading { secrets: &api.services.vault.current(), now: clock.now() };
        let mut sent = query::read::<T>(parts.uri.query().unwrap_or_default(), reading)?;
        let locale = match &sent.language.locale {
            Some(tag) => Locale::named(tag)
                .ok_or_else(|| Problem::bad_parameter("locale", format!("must be one of {}", Locale::codes())))?,
            None => preferred_locale(parts).unwrap_or(api.locale),
        };
        let grant = granted(parts)?;
        let mut reader = sent.reader.reader;
        if grant.is_viewer() {
            if reader.is_some() && reader.as_ref() != grant.user_id() {
                sent.warnings.push("reader was ignored, since a viewer token reads as its own user".into());
            }
            reader = grant.user_id().cloned();
        }
        Ok(Self { own: sent.own, paging: sent.paging, locale, reader, warnings: sent.warnings, clock })
    }
}

fn preferred_locale(parts: &Parts) -> Option<&'static Locale> {
    Locale::negotiate(parts.headers.get(ACCEPT_LANGUAGE)?.to_str().ok()?)
}
