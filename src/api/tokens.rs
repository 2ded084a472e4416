//! Turns a bearer token into what its holder may do and see.

use std::sync::Arc;

use axum::http::StatusCode;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::{Number, Value};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::base::id::{Id, UserId};
use crate::base::time::Instant;
use crate::config::{Auth, Scope};
use crate::domain::owner::Reach;
use crate::wire::access::{AUDIENCE, ViewerClaims};
use crate::wire::problem::Problem;

/// Each is a condition in every query.
const VIEWER_PROJECTS_MAX: usize = 500;
/// How far a signer's clock may run ahead, so that a token is good from the moment it is made.
const SIGNER_AHEAD_MS_MAX: i64 = 60_000;
const MISSING_CLAIMS: &str = "a viewer token needs exp, and aud \"turnline\"";
const INVALID: &str = "the token is not valid";

/// Tells callers apart where they share a limit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Bearer {
    /// No token is set.
    Anyone,
    /// An access token, by its place in the settings.
    Token(usize),
    /// All the viewer tokens of one user. Those without a user count as one if they reach the same projects.
    Viewer(Arc<Reach>),
}

pub struct Grant {
    pub bearer: Bearer,
    /// An access token's name in the settings.
    pub name: Option<String>,
    pub reach: Arc<Reach>,
    /// Set for a viewer token.
    pub expires_at: Option<Instant>,
    /// It is a viewer token with a user and the claim `edit`.
    pub edits_own_rows: bool,
    scopes: Vec<Scope>,
}

impl Grant {
    pub fn has(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope) || self.scopes.contains(&Scope::Admin)
    }

    pub fn is_viewer(&self) -> bool {
        matches!(self.bearer, Bearer::Viewer(_))
    }

    pub fn user_id(&self) -> Option<&UserId> {
        self.reach.user_id()
    }
}

struct AccessToken {
    /// Comparing digests takes the same time whatever the tokens' lengths.
    digest: Vec<u8>,
    grant: Arc<Grant>,
}

pub struct Keys {
    access_tokens: Vec<AccessToken>,
    viewer_key: Option<DecodingKey>,
    viewer_rules: Validation,
    /// What everyone gets when no token is set.
    pub open: Option<Arc<Grant>>,
}

impl Keys {
    pub fn new(auth: &Auth) -> anyhow::Result<Self> {
        let mut access_tokens = Vec::new();
        for (index, token) in auth.tokens.iter().enumerate() {
            let reach = match &token.projects {
                Some(projects) => Reach::Only { projects: projects.iter().map(Id::trusted).collect(), user_id: None },
                None => Reach::All,
            };
            let grant = Grant {
                name: Some(token.name.clone()),
                ..lasting_grant(Bearer::Token(index), reach, token.scopes.clone())
            };
            access_tokens.push(AccessToken { digest: Sha256::digest(&token.token).to_vec(), grant: grant.into() });
        }
        let mut viewer_rules = Validation::new(Algorithm::HS256);
        viewer_rules.set_audience(&[AUDIENCE]);
        viewer_rules.set_required_spec_claims(&["aud"]);
        // The library rounds to whole seconds and reads its own clock, so the times are checked here.
        viewer_rules.validate_exp = false;
        viewer_rules.validate_nbf = false;
        let secret = Some(auth.jwt_secret.as_bytes()).filter(|secret| !secret.is_empty());
        let open = (!auth.is_set()).then(|| lasting_grant(Bearer::Anyone, Reach::All, vec![Scope::Admin]).into());
        Ok(Self { access_tokens, viewer_key: secret.map(DecodingKey::from_secret).transpose()?, viewer_rules, open })
    }

    /// Takes an access token or a viewer token.
    pub fn grant(&self, token: &str, now: Instant) -> Result<Arc<Grant>, Problem> {
        let digest = Sha256::digest(token);
        let mut found = None;
        // Compares with all of them, so that the time taken does not tell which one matched.
        for known in self.access_tokens.iter().rev() {
            if known.digest.ct_eq(&digest).into() {
                found = Some(known.grant.clone());
            }
        }
        found.map_or_else(|| self.viewer_grant(token, now), Ok)
    }

    pub fn viewer_grant(&self, token: &str, now: Instant) -> Result<Arc<Grant>, Problem> {
        let claims = self.verified_claims(token)?;
        let expires_at = claims.exp.as_ref().and_then(instant).ok_or_else(|| unauthorized(MISSING_CLAIMS))?;
        if expires_at <= now {
            // The page looks for the word "expired". A code of its own would break callers that know `unauthorized`.
            return Err(unauthorized("the viewer token has expired"));
        }
        if claims.nbf.as_ref().and_then(instant) > Some(now.plus_ms(SIGNER_AHEAD_MS_MAX)) {
            return Err(unauthorized("the viewer token is not valid yet; check its nbf and the signer's clock"));
        }
        let projects: Vec<_> = claims.projects.iter().flatten().filter_map(id).collect();
        if projects.len() > VIEWER_PROJECTS_MAX {
            return Err(unauthorized(format!("a viewer token may list at most {VIEWER_PROJECTS_MAX} projects")));
        }
        let user_id = claims.sub.as_ref().and_then(id);
        let edits_own_rows = user_id.is_some() && claims.edit == Some(Value::Bool(true));
        let reach = Arc::new(Reach::Only { projects, user_id: user_id.clone() });
        let person = match user_id {
            Some(_) => Arc::new(Reach::Only { projects: Vec::new(), user_id }),
            None => reach.clone(),
        };
        Ok(Arc::new(Grant {
            bearer: Bearer::Viewer(person),
            name: None,
            reach,
            expires_at: Some(expires_at),
            scopes: vec![Scope::Read],
            edits_own_rows,
        }))
    }

    fn verified_claims(&self, token: &str) -> Result<ViewerClaims, Problem> {
        let key = self.viewer_key.as_ref().ok_or_else(|| unauthorized(INVALID))?;
        match jsonwebtoken::decode(token, key, &self.viewer_rules) {
            Ok(decoded) => Ok(decoded.claims),
            Err(error) => Err(unauthorized(match error.kind() {
                ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidAudience => MISSING_CLAIMS,
                _ => INVALID,
            })),
        }
    }
}

pub fn unauthorized(detail: impl Into<String>) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
}

fn lasting_grant(bearer: Bearer, reach: Reach, scopes: Vec<Scope>) -> Grant {
    Grant { bearer, name: None, reach: reach.into(), expires_at: None, scopes, edits_own_rows: false }
}

fn instant(unix_seconds: &Number) -> Option<Instant> {
    Some(Instant::from_unix_ms((unix_seconds.as_f64()? * 1000.0) as i64))
}

fn id<Kind>(claim: &Value) -> Option<Id<Kind>> {
    match claim {
        Value::String(text) => Id::checked(text),
        Value::Number(number) if !number.is_f64() => Id::checked(number.to_string()),
        _ => None,
    }
}
