//! Viewer tokens, and what a caller is told of its own token.

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use super::time::Time;
use crate::base::id::{ProjectId, UserId};
use crate::base::time::Instant;

pub const AUDIENCE: &str = "turnline";

/// The claims of a viewer token. Ids are any JSON here, since signers also write them as integers.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ViewerClaims {
    pub aud: Option<Value>,
    /// Unix seconds, like `nbf`.
    pub exp: Option<serde_json::Number>,
    pub nbf: Option<serde_json::Number>,
    pub sub: Option<Value>,
    pub projects: Option<Vec<Value>>,
    /// Only `true` lets the viewer edit and delete their own rows.
    pub edit: Option<Value>,
}

impl ViewerClaims {
    pub fn new(user_id: Option<&str>, projects: &[String], may_edit: bool, expires_at: Instant) -> Self {
        Self {
            aud: Some(AUDIENCE.into()),
            exp: Some(expires_at.timestamp().as_second().into()),
            nbf: None,
            sub: user_id.map(Value::from),
            projects: Some(projects.iter().map(|project| project.as_str().into()).collect()),
            edit: may_edit.then_some(Value::Bool(true)),
        }
    }

    pub fn sign(&self, secret: &str) -> jsonwebtoken::errors::Result<String> {
        jsonwebtoken::encode(&Header::new(Algorithm::HS256), self, &EncodingKey::from_secret(secret.as_bytes())?)
    }
}

/// What the caller's token may do.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Me {
    /// An access token's name in the settings.
    #[schema(required)]
    pub name: Option<String>,
    /// Any of ingest, read and admin. A token with admin lists all three.
    #[schema(example = json!(["read"]))]
    pub scopes: Vec<String>,
    /// A viewer token's user, whose read marks rows show.
    #[schema(required)]
    pub user_id: Option<UserId>,
    /// The projects that it reaches whole. Null if it reaches everything.
    #[schema(required)]
    pub projects: Option<Vec<ProjectId>>,
    /// It is a viewer token that may edit and delete the rows of its own user.
    pub edit: bool,
    /// When a viewer token runs out.
    #[schema(required)]
    pub expires_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    #[schema(example = "ok")]
    pub status: String,
    #[schema(example = "0.2.0")]
    pub version: String,
}
