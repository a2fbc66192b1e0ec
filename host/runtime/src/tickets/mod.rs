//! Checking a JWT from the maker's site or identity provider.

mod keys;
mod provider;

use jsonwebtoken::errors::{Error, ErrorKind};
use jsonwebtoken::{Algorithm, Validation};
use mordant_core::{Ticket, Verifier};
use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::keys::Key;

/// How far the issuer's clock may be from this one, in seconds.
const LEEWAY_S: u64 = 5;

/// Those that `jsonwebtoken` does not check for their types.
#[derive(Deserialize)]
struct Claims {
    sub: Option<String>,
    #[serde(rename = "iss")]
    _iss: Option<String>,
    iat: Option<f64>,
    preferred_username: Option<Value>,
    name: Option<Value>,
}

#[derive(Debug)]
pub(crate) struct JwtVerifier {
    keys: Vec<(Key, Validation)>,
}

impl JwtVerifier {
    /// An audience or an issuer that is given is required of each ticket.
    pub(crate) fn new(keys: Vec<Key>, audience: Option<&str>, issuer: Option<&str>) -> Self {
        provider::install();
        let required =
            [Some("exp"), Some("sub"), audience.and(Some("aud")), issuer.and(Some("iss"))];
        let with_rules = |key: Key| {
            let mut rules = Validation::new(key.algorithm);
            (rules.leeway, rules.validate_nbf) = (LEEWAY_S, true);
            rules.set_required_spec_claims(&Vec::from_iter(required.iter().flatten()));
            audience.iter().for_each(|it| rules.set_audience(&[it]));
            issuer.iter().for_each(|it| rules.set_issuer(&[it]));
            (key, rules)
        };
        Self { keys: keys.into_iter().map(with_rules).collect() }
    }
}

impl Verifier for JwtVerifier {
    fn verify(&self, ticket: &str) -> Result<Ticket, String> {
        let header = jsonwebtoken::decode_header(ticket).or(Err("it is not a signed JWT"))?;
        let is_named = |key: &Key| key.id.is_none() || header.kid.is_none() || key.id == header.kid;
        let mut why = "this server has no key with its alg and kid".to_owned();
        for (key, rules) in
            self.keys.iter().filter(|it| it.0.algorithm == header.alg && is_named(&it.0))
        {
            let claims: Claims = match jsonwebtoken::decode(ticket, &key.key, rules) {
                Ok(data) => data.claims,
                Err(error) if *error.kind() == ErrorKind::InvalidSignature => {
                    why = explain(&error);
                    continue;
                }
                Err(error) => return Err(explain(&error)),
            };
            let mut names = [claims.preferred_username, claims.name].into_iter().flatten();
            return Ok(Ticket {
                subject: claims.sub.unwrap_or_default(),
                name: names.find_map(|it| it.as_str().map(str::to_owned)),
                issued_s: claims.iat.map(|it| it as u64),
            });
        }
        Err(why)
    }

    fn cost(&self) -> u32 {
        let cost = |(key, _): &(Key, _)| match key.algorithm {
            Algorithm::HS256 => 0,
            Algorithm::ES384 => 8,
            _ => 1,
        };
        self.keys.iter().map(cost).sum()
    }
}

/// In our own words, as the library's may quote the ticket.
fn explain(error: &Error) -> String {
    match error.kind() {
        ErrorKind::InvalidSignature => "its signature is wrong".into(),
        ErrorKind::ExpiredSignature => "it has expired".into(),
        ErrorKind::ImmatureSignature => "it is not valid yet".into(),
        ErrorKind::InvalidAudience => "its aud is not this server's auth.audience".into(),
        ErrorKind::InvalidIssuer => "its iss is not this server's auth.issuer".into(),
        ErrorKind::MissingRequiredClaim(claim) => {
            format!("its {claim} is missing, or of the wrong type")
        }
        ErrorKind::InvalidClaimFormat(claim) => format!("its {claim} is of the wrong type"),
        ErrorKind::Json(_) => "one of its claims is of the wrong type, or they are not JSON".into(),
        _ => "it is not a JWT that this server can read".into(),
    }
}
