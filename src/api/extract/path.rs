//! The ids in a path, read into the struct that describes them.

use std::sync::Arc;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use crate::api::state::Api;
use crate::base::id::{ConversationId, ID_RULE, TurnId, is_id};
use crate::domain::owner::{Owner, Reach};
use crate::wire::problem::Problem;

/// Like axum's, but every part is held to the rule for ids, and a refusal is a problem reply.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Arc<Api>> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self, Problem> {
        let sent = RawPathParams::from_request_parts(parts, api).await;
        let sent = sent.map_err(|_| Problem::bad_parameter("the path", "must be percent-encoded UTF-8"))?;
        for (name, id) in &sent {
            if !is_id(id) {
                return Err(Problem::bad_parameter(name, format!("must be {ID_RULE}")));
            }
        }
        match axum::extract::Path::from_request_parts(parts, api).await {
            Ok(axum::extract::Path(ids)) => Ok(Self(ids)),
            Err(_) => Err(Problem::bad_parameter("the path", "has a part that this route does not take")),
        }
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ConversationPath {
    /// The conversation's id, percent-encoded.
    #[param(example = "c1")]
    pub conversation_id: ConversationId,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct TurnPath {
    /// The conversation's id, percent-encoded.
    #[param(example = "c1")]
    pub conversation_id: ConversationId,
    /// The turn's id, percent-encoded.
    #[param(example = "t1")]
    pub turn_id: TurnId,
}

pub fn no_conversation(id: &ConversationId) -> Problem {
    Problem::not_found(format!("there is no conversation {id:?}"))
}

impl Api {
    /// The owner of a conversation that a path names. One that is out of reach does not exist for the caller.
    pub async fn visible_owner(&self, id: &ConversationId, reach: &Reach) -> Result<Owner, Problem> {
        let owner = self.services.store.owner(id).await?;
        owner.filter(|owner| reach.covers(owner)).ok_or_else(|| no_conversation(id))
    }
}
