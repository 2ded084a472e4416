//! Turns a bearer token into what its holder may do and see.

use std::sync::Arc;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::config::{Auth, Scope};
use crate::domain::conversation::Reach;
use crate::domain::input::fields::is_id;

const AUDIENCE: &str = "turnline";
/// Each is a condition in every query.
const VIEWER_PROJECTS_MAX: usize = 500;

#[derive(Clone)]
pub struct Grant {
    scopes: Arc<[Scope]>,
    pub reach: Arc<Reach>,
    /// Set for a viewer token.
    pub expires_ms: Option<i64>,
}

pub struct Keys {
    /// Digests, so that a comparison takes the same time whatever the lengths.
    tokens: Vec<(Vec<u8>, Grant)>,
    viewers: Option<(DecodingKey, Validation)>,
    /// What everyone gets when no token is set.
    pub open: Option<Grant>,
}

#[derive(Deserialize)]
struct Claims {
    exp: f64,
    #[serde(default)]
    sub: Value,
    projects: Option<Vec<Value>>,
}

impl Grant {
    pub fn allows(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope) || self.scopes.contains(&Scope::Admin)
    }
}

impl Keys {
    pub fn new(auth: &Auth) -> anyhow::Result<Self> {
        let grant = |scopes: &[Scope], projects: &Option<Vec<String>>| {
            let reach = projects.clone().map_or(Reach::All, |projects| Reach::Only { projects, user_id: None });
            Grant { scopes: scopes.into(), reach: reach.into(), expires_ms: None }
        };
        let tokens = auth
            .tokens
            .iter()
            .map(|token| (Sha256::digest(&token.token).to_vec(), grant(&token.scopes, &token.projects)));
        let mut validation = Validation::new(Algorithm::HS256);
        validation.set_audience(&[AUDIENCE]);
        validation.set_required_spec_claims(&["exp", "aud"]);
        (validation.leeway, validation.validate_nbf) = (0, true);
        let key =
            (!auth.jwt_secret.is_empty()).then(|| DecodingKey::from_secret(auth.jwt_secret.as_bytes())).transpose()?;
        let open = (!auth.is_set()).then(|| grant(&[Scope::Admin], &None));
        Ok(Self { tokens: tokens.collect(), viewers: key.map(|key| (key, validation)), open })
    }

    /// An access token or a viewer token.
    pub fn grant(&self, token: &str, now_ms: i64) -> Result<Grant, &'static str> {
        let digest = Sha256::digest(token);
        // Compares with all, so that the time does not tell which matched.
        let matches: Vec<_> = self.tokens.iter().filter(|(known, _)| known.ct_eq(&digest).into()).collect();
        matches.first().map_or_else(|| self.viewer(token, now_ms), |(_, grant)| Ok(grant.clone()))
    }

    pub fn viewer(&self, token: &str, now_ms: i64) -> Result<Grant, &'static str> {
        const EXPIRED: &str = "the viewer token has expired";
        const INVALID: &str = "the token is not valid";
        let (key, validation) = self.viewers.as_ref().ok_or(INVALID)?;
        let Claims { exp, sub, projects } = match jsonwebtoken::decode(token, key, validation) {
            Ok(decoded) => decoded.claims,
            Err(error) => {
                return Err(match error.kind() {
                    ErrorKind::ExpiredSignature => EXPIRED,
                    ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidAudience => {
                        "a viewer token needs exp, and aud \"turnline\""
                    }
                    _ => INVALID,
                });
            }
        };
        let id = |value: &Value| {
            value.as_str().map(String::from).or_else(|| Some(value.as_i64()?.to_string())).filter(|id| is_id(id))
        };
        let projects: Vec<String> = projects.iter().flatten().filter_map(id).collect();
        match (exp * 1000.0) as i64 {
            expires_ms if expires_ms <= now_ms => Err(EXPIRED),
            _ if projects.len() > VIEWER_PROJECTS_MAX => Err("a viewer token may list at most 500 projects"),
            expires_ms => {
                let reach = Reach::Only { projects, user_id: id(&sub) }.into();
                Ok(Grant { scopes: [Scope::Read].into(), reach, expires_ms: Some(expires_ms) })
            }
        }
    }
}

pub fn viewer_token(
    secret: &str,
    user_id: Option<&str>,
    projects: &[String],
    expires_s: i64,
) -> anyhow::Result<String> {
    let mut claims = json!({"aud": AUDIENCE, "exp": expires_s, "projects": projects});
    user_id.into_iter().for_each(|user_id| claims["sub"] = user_id.into());
    Ok(jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &EncodingKey::from_secret(secret.as_bytes())?)?)
}
