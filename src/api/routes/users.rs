//! Erasure.

use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::api::extract::{Path, Permit, need};
use crate::api::reply::Result;
use crate::api::state::State;
use crate::base::id::UserId;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct UserPath {
    /// The user's id, percent-encoded.
    #[param(example = "u2")]
    user_id: UserId,
}

/// Erase a user
///
/// Deletes each of the user's conversations that the token reaches, with all that belongs to it. Other writes go on
/// meanwhile. If it fails or is cut off, send it again.
#[utoipa::path(
    delete, path = "/v1/users/{user_id}", tag = "Data", params(UserPath),
    responses((status = 204, description = "The user has no data, or none any more."))
)]
pub async fn erase_user(permit: Permit<need::Admin>, api: State, Path(path): Path<UserPath>) -> Result<StatusCode> {
    api.services.erase_user(&path.user_id, &permit.caller).await?;
    Ok(StatusCode::NO_CONTENT)
}
