//! Reads query parameters, path ids and cursors. An empty parameter counts as absent, and an unknown one is ignored.

use std::sync::Arc;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::header;
use axum::http::request::Parts;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::Serialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use super::Api;
use super::problem::{Problem, Result};
use super::views::Voice;
use crate::domain::conversation::Row;
use crate::domain::input::fields::{ID_RULE, is_id};
use crate::domain::listed::{Listed, words};
use crate::domain::locale::Locale;
use crate::domain::search::{QUERY_TERMS_MAX, query_terms};
use crate::jobs::now_ms;
use crate::writer::Caller;

pub const LIMIT_DEFAULT: usize = 50;
pub const LIMIT_MAX: usize = 500;
/// Of a parameter that takes several values.
const VALUES_MAX: usize = 20;

pub struct Query {
    pairs: Vec<(String, String)>,
    pub locale: &'static Locale,
}

impl FromRequestParts<Arc<Api>> for Query {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()).into_owned();
        let wanted =
            parts.headers.get(header::ACCEPT_LANGUAGE).and_then(|value| Locale::negotiate(value.to_str().ok()?));
        let mut query = Self {
            pairs: pairs.filter(|(_, value)| !value.is_empty()).collect(),
            locale: wanted.unwrap_or(api.locale),
        };
        if let Some(tag) = query.one("locale")? {
            let unknown = || Problem::bad_parameter("locale", format!("must be one of {}", Locale::codes()));
            query.locale = Locale::named(tag).ok_or_else(unknown)?;
        }
        Ok(query)
    }
}

impl Query {
    /// The language, and the time of the read. Take it after reading, so that nothing read is dated later.
    pub fn voice(&self) -> Voice {
        Voice { locale: self.locale, now_ms: now_ms() }
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.pairs.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn one(&self, name: &str) -> Result<Option<&str>> {
        let mut values = self.all(name);
        let first = values.next();
        if values.any(|other| Some(other) != first) {
            Err(Problem::bad_parameter(name, "may be given only once"))
        } else {
            Ok(first)
        }
    }

    pub fn id(&self, name: &str) -> Result<Option<String>> {
        self.one(name)?.map(|id| checked_id(name, id)).transpose()
    }

    /// A repeatable id.
    pub fn ids(&self, name: &str) -> Result<Vec<String>> {
        bounded(name, self.all(name).map(|id| checked_id(name, id)))
    }

    /// A comma list, in lower case.
    pub fn words(&self, name: &str) -> Result<Vec<String>> {
        let words = self.all(name).flat_map(|list| list.split(',')).map(str::trim).filter(|word| !word.is_empty());
        bounded(name, words.map(|word| checked_id(name, &word.to_lowercase())))
    }

    pub fn listed<T: Listed>(&self, name: &str) -> Result<Option<T>> {
        self.one(name)?.map(|word| listed(name, word)).transpose()
    }

    pub fn number(&self, name: &str, default: usize, most: usize) -> Result<usize> {
        let number = self
            .one(name)?
            .map_or(Some(default), |text| text.parse().ok().filter(|number| (1..=most).contains(number)));
        number.ok_or_else(|| Problem::bad_parameter(name, format!("must be a whole number from 1 to {most}")))
    }

    pub fn limit(&self) -> Result<usize> {
        self.number("limit", LIMIT_DEFAULT, LIMIT_MAX)
    }

    pub fn cursor<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let decode = |text| {
            let json = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok()?;
            serde_json::from_str::<Vec<serde_json::Value>>(&json)
                .ok()?
                .iter()
                .all(|part| part.as_str().is_none_or(is_id))
                .then_some(())?;
            serde_json::from_str(&json).ok()
        };
        self.one("cursor")?.map(|text| decode(text).ok_or_else(bad_cursor)).transpose()
    }

    /// The words of `q`.
    pub fn terms(&self) -> Result<Vec<String>> {
        let terms = query_terms(self.one("q")?.unwrap_or_default());
        if terms.len() > QUERY_TERMS_MAX {
            return Err(Problem::bad_parameter("q", format!("may hold at most {QUERY_TERMS_MAX} words")));
        }
        Ok(terms)
    }
}

pub fn bad_cursor() -> Problem {
    Problem::bad_parameter("cursor", "must be a cursor that this route gave, with the same sort")
}

/// Takes a tuple.
pub fn cursor(position: &impl Serialize) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(position).unwrap_or_default())
}

pub fn listed<T: Listed>(name: &str, word: &str) -> Result<T> {
    T::parse(word).ok_or_else(|| Problem::bad_parameter(name, format!("must be one of {}", words(T::ALL))))
}

fn checked_id(name: &str, id: &str) -> Result<String> {
    if is_id(id) { Ok(id.into()) } else { Err(Problem::bad_parameter(name, format!("must be {ID_RULE}"))) }
}

fn bounded(name: &str, values: impl Iterator<Item = Result<String>>) -> Result<Vec<String>> {
    let mut values = values.collect::<Result<Vec<_>>>()?;
    values.sort();
    values.dedup();
    if values.len() > VALUES_MAX {
        Err(Problem::bad_parameter(name, format!("takes at most {VALUES_MAX} values")))
    } else {
        Ok(values)
    }
}

/// The ids in the path, in order.
pub struct Ids<const N: usize>(pub [String; N]);

impl<const N: usize> FromRequestParts<Arc<Api>> for Ids<N> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        let params = RawPathParams::from_request_parts(parts, api).await;
        let params = params.map_err(|_| Problem::bad_parameter("the path", "must be percent-encoded UTF-8"))?;
        let ids = params.iter().take(N).map(|(name, id)| checked_id(name, id)).collect::<Result<Vec<_>>>()?;
        ids.try_into().map(Self).map_err(|_| Problem::internal("the route has too few ids"))
    }
}

/// The conversation that the path names. It does not exist for a caller who may not see it.
pub struct Visible(pub Row);

impl FromRequestParts<Arc<Api>> for Visible {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self> {
        let Ids([id]) = Ids::from_request_parts(parts, api).await?;
        let caller = parts.extensions.get::<Caller>().ok_or_else(|| Problem::internal("the route is not guarded"))?;
        api.services.store.row(&id, &caller.reach).await?.map(Self).ok_or_else(|| no_conversation(&id))
    }
}

pub fn no_conversation(id: &str) -> Problem {
    Problem::not_found(format!("there is no conversation {id:?}"))
}

/// Declares parameters that several routes share, for the spec. [`Query`] and [`Ids`] do the reading.
macro_rules! documented {
    ($($name:ident in $place:ident { $($fields:tt)* })*) => {
        $(
            #[derive(IntoParams)]
            #[into_params(parameter_in = $place)]
            #[expect(dead_code, reason = "only the spec uses it")]
            pub struct $name { $($fields)* }
        )*
    };
}

documented! {
    Paging in Query {
        /// How many items at most.
        #[param(minimum = 1, maximum = 500, default = 50)]
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    }
    Language in Query {
        /// The language of `subtitle`, `meta` and `display`: en, hu or zh. It beats `Accept-Language`.
        #[param(example = "en")]
        locale: Option<String>,
    }
    Owners in Query {
        /// The project's id.
        project_id: Option<String>,
        /// The user's id.
        user_id: Option<String>,
    }
    Dated in Header {
        /// Replaces the time of receipt, for replays. RFC 3339, or Unix seconds or milliseconds.
        #[param(rename = "Turnline-At", nullable = false)]
        at: Option<String>,
    }
    ConversationPath in Path {
        /// The conversation's id, percent-encoded.
        #[param(example = "c1")]
        conversation_id: String,
    }
    TurnPath in Path {
        /// The turn's id, percent-encoded.
        #[param(example = "t1")]
        turn_id: String,
    }
}
