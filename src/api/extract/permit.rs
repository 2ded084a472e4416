//! Permissions. A handler states its own as its first argument, and the registry takes no handler that does not.

use std::marker::PhantomData;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;

use crate::api::guard::Arrival;
use crate::api::state::Api;
use crate::api::tokens::{Grant, unauthorized};
use crate::config::Scope;
use crate::domain::owner::Reach;
use crate::wire::problem::Problem;
use crate::writer::Caller;

/// Proof that the caller has the permission `P`, as in `Permit<need::Read>`.
pub struct Permit<P> {
    pub caller: Caller,
    pub grant: Arc<Grant>,
    permission: PhantomData<P>,
}

impl<P> Permit<P> {
    pub fn reach(&self) -> &Reach {
        &self.caller.reach
    }
}

/// What a route asks of a token.
pub trait Permission: Send + 'static {
    /// The scope that an access token needs. With `None`, any valid token will do.
    const SCOPE: Option<Scope>;
    /// A viewer token with the claim `edit` will do too.
    const VIEWER_MAY_EDIT: bool = false;
    /// A viewer token may come as the parameter `access_token`.
    const TOKEN_IN_URL: bool = false;
}

/// The permissions.
pub mod need {
    /// No token is asked for. It stands alone as the first argument, without a `Permit`.
    pub struct Nothing;
    pub struct AnyToken;
    pub struct Read;
    /// Like [`Read`], for a client that cannot send headers.
    pub struct Stream;
    pub struct Ingest;
    /// [`Ingest`], or a viewer who may edit.
    pub struct Edit;
    /// [`Admin`], or a viewer who may edit.
    pub struct Delete;
    pub struct Admin;
}

impl Permission for need::AnyToken {
    const SCOPE: Option<Scope> = None;
}

impl Permission for need::Read {
    const SCOPE: Option<Scope> = Some(Scope::Read);
}

impl Permission for need::Stream {
    const SCOPE: Option<Scope> = Some(Scope::Read);
    const TOKEN_IN_URL: bool = true;
}

impl Permission for need::Ingest {
    const SCOPE: Option<Scope> = Some(Scope::Ingest);
}

impl Permission for need::Edit {
    const SCOPE: Option<Scope> = Some(Scope::Ingest);
    const VIEWER_MAY_EDIT: bool = true;
}

impl Permission for need::Delete {
    const SCOPE: Option<Scope> = Some(Scope::Admin);
    const VIEWER_MAY_EDIT: bool = true;
}

impl Permission for need::Admin {
    const SCOPE: Option<Scope> = Some(Scope::Admin);
}

impl FromRequestParts<Arc<Api>> for need::Nothing {
    type Rejection = Problem;

    async fn from_request_parts(_: &mut Parts, _: &Arc<Api>) -> Result<Self, Problem> {
        Ok(Self)
    }
}

impl<P: Permission> FromRequestParts<Arc<Api>> for Permit<P> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self, Problem> {
        let arrival: Arrival =
            parts.extensions.remove().ok_or_else(|| Problem::internal("the route is not guarded"))?;
        let grant = authenticate::<P>(parts, api, &arrival)?;
        authorize::<P>(&grant)?;
        let caller = Caller {
            reach: grant.reach.clone(),
            received_at: arrival.received_at,
            request_id: Some(arrival.request_id),
        };
        parts.extensions.insert(grant.clone());
        Ok(Self { caller, grant, permission: PhantomData })
    }
}

/// What the permit has granted, for the extractors that follow it.
pub(super) fn granted(parts: &Parts) -> Result<&Arc<Grant>, Problem> {
    parts.extensions.get().ok_or_else(|| Problem::internal("the route has no permit"))
}

fn authenticate<P: Permission>(parts: &Parts, api: &Api, arrival: &Arrival) -> Result<Arc<Grant>, Problem> {
    if let Some(open) = &api.keys.open {
        return Ok(open.clone());
    }
    let authorization = parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    if let Some((scheme, token)) = authorization.and_then(|value| value.split_once(' '))
        && scheme.eq_ignore_ascii_case("bearer")
    {
        return api.keys.grant(token.trim(), arrival.received_at);
    }
    // URLs end up in proxies' logs, so only tokens that expire are taken there.
    let mut parameters = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
    match parameters.find(|(name, _)| name == "access_token") {
        Some((_, token)) if P::TOKEN_IN_URL => api.keys.viewer_grant(&token, arrival.received_at),
        _ => Err(unauthorized("send a token, as in Authorization: Bearer …")),
    }
}

fn authorize<P: Permission>(grant: &Grant) -> Result<(), Problem> {
    let Some(scope) = P::SCOPE else { return Ok(()) };
    if grant.has(scope) || (P::VIEWER_MAY_EDIT && grant.edits_own_rows) {
        return Ok(());
    }
    let other_way = if P::VIEWER_MAY_EDIT { ", or a viewer token with a user and the claim edit" } else { "" };
    Err(Problem::forbidden(format!("this request needs a token with the scope {}{other_way}", scope.as_str())))
}
