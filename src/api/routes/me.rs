//! What the caller's own token may do.

use axum::Json;

use crate::api::extract::{Permit, need};
use crate::config::Scope;
use crate::domain::owner::Reach;
use crate::wire::access::Me;
use crate::wire::time::Time;

/// Ask what this token may do
///
/// A page uses it to offer only what will be allowed. With no token set, everything is.
#[utoipa::path(
    get, path = "/v1/me", tag = "Service",
    responses((status = 200, description = "The token's rights.", body = Me))
)]
pub async fn get_me(permit: Permit<need::AnyToken>) -> Json<Me> {
    let grant = &permit.grant;
    let scopes = [Scope::Ingest, Scope::Read, Scope::Admin].into_iter().filter(|scope| grant.has(*scope));
    Json(Me {
        name: grant.name.clone(),
        scopes: scopes.map(|scope| scope.as_str().to_owned()).collect(),
        user_id: grant.user_id().cloned(),
        projects: match permit.reach() {
            Reach::All => None,
            Reach::Only { projects, .. } => Some(projects.clone()),
        },
        edit: grant.edits_own_rows,
        expires_at: grant.expires_at.map(Time),
    })
}
