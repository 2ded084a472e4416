//! How the commands reach a service, and what they say when they cannot.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url, redirect};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::base::net::http_client;
use crate::base::text;
use crate::wire::page::LIMIT_MAX;

pub const URL_DEFAULT: &str = "http://127.0.0.1:7411";
pub const TOKEN_VARIABLE: &str = "TURNLINE_TOKEN";
/// For a reply's headers, and again for its body. A person is waiting, so it is short.
const PATIENCE: Duration = Duration::from_secs(15);
/// A refusal's text is printed, and a stranger at that address could send any amount.
const DETAIL_CHARS_MAX: usize = 500;

#[derive(Clone)]
pub struct Client {
    base: Url,
    http: reqwest::Client,
}

/// The first items of a list.
pub struct Listing<T> {
    pub items: Vec<T>,
    pub has_more: bool,
}

/// A reply's value beside its JSON, so that `--json` also prints the fields that only a later release knows.
pub struct Received<T> {
    pub value: T,
    pub json: Value,
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Received<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer)?;
        let value = T::deserialize(&json).map_err(D::Error::custom)?;
        Ok(Self { value, json })
    }
}

/// A reply that is not a success.
#[derive(Debug, thiserror::Error)]
#[error("the service answered {status}: {detail}")]
struct Refusal {
    status: StatusCode,
    detail: String,
}

#[derive(Deserialize)]
struct Page<T> {
    items: Vec<T>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Problem {
    detail: String,
}

impl Client {
    pub fn new(url: &str, token: Option<&str>) -> Result<Self> {
        let base = base_url(url)?;
        let mut headers = HeaderMap::new();
        if let Some(token) = token {
            let mut value = HeaderValue::from_str(&format!("Bearer {token}"))
                .map_err(|_| anyhow!("--token (or {TOKEN_VARIABLE}) holds a control character"))?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        // Following a redirect would turn a POST into a GET, and report success for events that nobody stored.
        let http = http_client(base.as_str()).default_headers(headers).redirect(redirect::Policy::none()).build()?;
        Ok(Self { base, http })
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    /// A request to a route under `/v1`, for [`Self::call`] or [`Self::send`].
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.http.request(method, address(&self.base, path))
    }

    /// A request with `query` as its parameters. A list in it becomes a repeated parameter.
    pub fn request_with(&self, method: Method, path: &[&str], query: &impl Serialize) -> Result<RequestBuilder> {
        let mut url = address(&self.base, path);
        let query = serde_html_form::to_string(query)?;
        if !query.is_empty() {
            url.set_query(Some(&query));
        }
        Ok(self.http.request(method, url))
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &impl Serialize) -> Result<T> {
        self.call(self.request_with(Method::GET, path, query)?).await
    }

    /// The first `limit` items of a list, across its pages. `query` must name no limit or cursor of its own.
    pub async fn items<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &impl Serialize,
        limit: usize,
    ) -> Result<Listing<T>> {
        let mut items = Vec::new();
        let mut cursor: Option<String> = None;
        loop {
            let size = (limit - items.len()).min(LIMIT_MAX);
            let request = self.request_with(Method::GET, path, query)?;
            let page: Page<T> = self.call(request.query(&[("limit", size)]).query(&[("cursor", cursor)])).await?;
            items.extend(page.items);
            cursor = page.next_cursor;
            if cursor.is_none() || items.len() >= limit {
                return Ok(Listing { items, has_more: cursor.is_some() });
            }
        }
    }

    /// Sends the request and reads its JSON reply.
    pub async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.read(self.send(request).await?).await
    }

    /// A successful reply, whose body has not been read yet.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = self.patiently(request.send()).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let mut detail = match self.read::<Problem>(response).await {
            Ok(problem) => text::one_line(&problem.detail, DETAIL_CHARS_MAX).unwrap_or_default(),
            Err(_) => format!("the reply from {} is not turnline's; check --url", self.base),
        };
        if status == StatusCode::UNAUTHORIZED {
            detail += &format!(" (set {TOKEN_VARIABLE} or pass --token)");
        }
        Err(Refusal { status, detail }.into())
    }

    async fn read<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        let body = self.patiently(response.bytes()).await?;
        serde_json::from_slice(&body).with_context(|| {
            format!("the reply from {} is not turnline's, or is from an older release; check --url", self.base)
        })
    }

    async fn patiently<T>(&self, exchange: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        let Ok(result) = tokio::time::timeout(PATIENCE, exchange).await else {
            return Err(anyhow!("{} did not answer within {} s", self.base, PATIENCE.as_secs()));
        };
        result.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            anyhow!("cannot reach turnline at {}: {cause}; start it with `turnline serve`, or set --url", self.base)
        })
    }
}

/// The address may end in a path, for a service behind a proxy. Errors never repeat it: it may hold a password.
pub fn base_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.with_context(|| format!("--url (or TURNLINE_URL) must be an address such as {URL_DEFAULT}"))?;
    ensure!(
        url.username().is_empty() && url.password().is_none() && url.query().is_none() && url.fragment().is_none(),
        "--url (or TURNLINE_URL) takes no user, password, query or fragment; a token goes in {TOKEN_VARIABLE}"
    );
    Ok(url)
}

/// A route under `/v1`, with every segment percent-encoded.
pub fn address(base: &Url, path: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().push("v1").extend(path);
    }
    url
}

/// The status that the service refused with. `None` if it gave no answer.
pub fn status(error: &anyhow::Error) -> Option<StatusCode> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.status)
}

/// Whether the same request would be refused again.
pub fn is_final(error: &anyhow::Error) -> bool {
    let Some(status) = status(error) else { return false };
    let may_pass = matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
    !may_pass && !status.is_server_error()
}
