//! How the client commands reach a service, and what they say when they cannot.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{RequestBuilder, Response, StatusCode, Url, redirect};
use serde_json::Value;

use super::terminal;
use crate::api::LIMIT_MAX;
use crate::domain::input::fields::{ID_CHARS_MAX, is_id};
use crate::domain::text;
use crate::model::http_client;

pub const TOKEN_VARIABLE: &str = "TURNLINE_TOKEN";
/// For a reply's headers, and again for its body. A person is waiting, so it is short.
const PATIENCE: Duration = Duration::from_secs(15);
const DETAIL_CHARS_MAX: usize = 500;

/// Query parameters. Those with no value are left out.
pub type Query<'a> = [(&'a str, Option<&'a str>)];

#[derive(Args, Clone)]
#[command(next_help_heading = "Service")]
pub struct Service {
    /// Where the service is
    #[arg(long, env = "TURNLINE_URL", hide_env_values = true, default_value = "http://127.0.0.1:7411")]
    url: String,
    /// An access token, if the service asks for one
    #[arg(long, env = TOKEN_VARIABLE, hide_env_values = true)]
    token: Option<String>,
}

pub struct Client {
    base: Url,
    http: reqwest::Client,
}

/// A reply that is not a success.
#[derive(Debug, thiserror::Error)]
#[error("the service answered {status}: {detail}")]
struct Refusal {
    status: StatusCode,
    detail: String,
}

impl Service {
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }

    /// The address may end in a path, for a service behind a proxy. Errors never repeat it: it may hold a password.
    pub fn base(&self) -> Result<Url> {
        let url = Url::parse(&self.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("--url (or TURNLINE_URL) must be an address such as http://127.0.0.1:7411")?;
        ensure!(
            url.username().is_empty() && url.password().is_none() && url.query().is_none() && url.fragment().is_none(),
            "--url (or TURNLINE_URL) takes no user, password, query or fragment; a token goes in {TOKEN_VARIABLE}"
        );
        Ok(url)
    }

    pub fn client(&self) -> Result<Client> {
        let (base, mut headers) = (self.base()?, HeaderMap::new());
        if let Some(token) = self.token() {
            let mut value = HeaderValue::from_str(&format!("Bearer {token}"))
                .map_err(|_| anyhow!("--token (or {TOKEN_VARIABLE}) holds a control character"))?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        // Following a redirect would turn a POST into a GET, and report success for events that nobody stored.
        let http = http_client(base.as_str()).default_headers(headers).redirect(redirect::Policy::none()).build()?;
        Ok(Client { base, http })
    }
}

impl Client {
    pub async fn get(&self, path: &[&str], query: &Query<'_>) -> Result<Value> {
        self.json(self.open(path, query).await?).await
    }

    /// A reply whose body has not been read yet.
    pub async fn open(&self, path: &[&str], query: &Query<'_>) -> Result<Response> {
        self.send(self.http.get(address(&self.base, path, query))).await
    }

    pub async fn post(&self, path: &[&str], body: &Value) -> Result<Response> {
        self.send(self.http.post(address(&self.base, path, &[])).json(body)).await
    }

    /// The first `limit` items of a list, across its pages, and whether there are more.
    pub async fn items(&self, path: &[&str], query: &Query<'_>, limit: usize) -> Result<(Vec<Value>, bool)> {
        let (mut items, mut cursor) = (Vec::new(), None::<String>);
        loop {
            let size = (limit - items.len()).min(LIMIT_MAX).to_string();
            let paged = [query, &[("limit", Some(&*size)), ("cursor", cursor.as_deref())]].concat();
            let page = self.get(path, &paged).await?;
            items.extend_from_slice(page["items"].as_array().with_context(|| self.stranger())?);
            cursor = page["next_cursor"].as_str().map(String::from);
            if cursor.is_none() || items.len() >= limit {
                return Ok((items, cursor.is_some()));
            }
        }
    }

    pub async fn json(&self, response: Response) -> Result<Value> {
        let body = self.patiently(response.bytes()).await?;
        serde_json::from_slice(&body).ok().filter(Value::is_object).with_context(|| self.stranger())
    }

    pub fn stranger(&self) -> String {
        format!("the reply from {} is not turnline's; check --url", self.base)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = self.patiently(request.send()).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let problem = self.json(response).await.unwrap_or_default();
        let detail = problem["detail"].as_str().map(|detail| text::cut(&terminal::line(detail), DETAIL_CHARS_MAX));
        let mut detail = detail.unwrap_or_else(|| self.stranger());
        if status == StatusCode::UNAUTHORIZED {
            detail += &format!(" (set {TOKEN_VARIABLE} or pass --token)");
        }
        Err(Refusal { status, detail }.into())
    }

    async fn patiently<T>(&self, exchange: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        let late = |_| anyhow!("{} did not answer within {} s", self.base, PATIENCE.as_secs());
        tokio::time::timeout(PATIENCE, exchange).await.map_err(late)?.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            anyhow!("cannot reach turnline at {}: {cause}; start it with `turnline serve`, or set --url", self.base)
        })
    }
}

/// A route under `/v1`, with every segment and value percent-encoded.
pub fn address(base: &Url, path: &[&str], query: &Query<'_>) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().push("v1").extend(path);
    }
    for (name, value) in query.iter().filter_map(|(name, value)| Some((name, (*value)?))) {
        url.query_pairs_mut().append_pair(name, value);
    }
    url
}

/// Whether the same request would be refused again.
pub fn is_final(error: &anyhow::Error) -> bool {
    let passes = |status: StatusCode| status.is_server_error() || matches!(status.as_u16(), 408 | 429);
    error.downcast_ref::<Refusal>().is_some_and(|refusal| !passes(refusal.status))
}

/// Reads an argument that is an id.
pub fn id(text: &str) -> Result<String, String> {
    let rule = || format!("an id has 1 to {ID_CHARS_MAX} characters, no control character, and is not . or ..");
    is_id(text).then(|| text.into()).ok_or_else(rule)
}
