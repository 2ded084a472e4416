//! The owner and the time that a request gives to whatever a host posts.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use super::permit::granted;
use super::query::Query;
use crate::api::state::Api;
use crate::base::time::Instant;
use crate::domain::owner::Owner;
use crate::service::ingest;
use crate::wire::page::{Dated, Owners};
use crate::wire::problem::Problem;

/// The spec describes it as `params(Owners, Dated)`.
#[derive(Clone)]
pub struct Envelope {
    /// From `project_id` and `user_id`. The project defaults to the token's one project.
    pub owner: Owner,
    /// From the header `Turnline-At`.
    pub at: Option<Instant>,
}

impl FromRequestParts<Arc<Api>> for Envelope {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self, Problem> {
        let Owners { project_id, user_id } = Query::from_request_parts(parts, api).await?.own;
        let owner = ingest::claim(&granted(parts)?.reach, Owner { project_id, user_id });
        let sent = parts.headers.get("turnline-at");
        let dated = Dated { at: sent.map(|sent| String::from_utf8_lossy(sent.as_bytes()).into_owned()) };
        Ok(Self { owner, at: dated.instant(api.services.clock.now())? })
    }
}
