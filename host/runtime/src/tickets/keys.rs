//! The keys that tickets are checked with. Each has one algorithm, so a ticket cannot choose another.

use jsonwebtoken::jwk::{AlgorithmParameters, EllipticCurve, Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, DecodingKey};
use serde_json::Value;

/// A provider has two or three while it changes them. A ticket that names none is tried with each.
const KEYS: usize = 16;

/// A point of P-256, uncompressed.
const P256_BYTES: usize = 65;

#[derive(Debug)]
pub(crate) struct Key {
    pub(super) id: Option<String>,
    pub(super) algorithm: Algorithm,
    pub(super) key: DecodingKey,
}

impl Key {
    pub(crate) fn of_secret(secret: &str) -> Result<Self, String> {
        let key = DecodingKey::from_secret(secret.as_bytes()).map_err(|why| why.to_string())?;
        Ok(Self { id: None, algorithm: Algorithm::HS256, key })
    }

    /// Those of a PEM file, or of a JWKS.
    pub(crate) fn all_in(text: &str) -> Result<Vec<Self>, String> {
        let keys = if text.contains("PRIVATE KEY-----") {
            return Err(
                "it is a private key: give the public one, from `openssl pkey -pubout`".into()
            );
        } else if text.trim_start().starts_with('{') {
            let json: Value = serde_json::from_str(text).map_err(|why| why.to_string())?;
            let all = json["keys"].as_array().map_or(std::slice::from_ref(&json), |it| it);
            // A set may also have keys to encrypt with, and sorts that are not known here.
            all.iter().filter_map(Self::of_jwk).collect()
        } else {
            let blocks = text.split("-----BEGIN ").skip(1);
            let keys = blocks.map(|it| Self::of_pem(format!("-----BEGIN {it}").as_bytes()));
            keys.collect::<Option<Vec<_>>>().unwrap_or_default()
        };
        match keys.len() {
            0 => {
                Err("it has no public key of RSA, P-256, P-384 or Ed25519, as PEM or as a JWKS"
                    .into())
            }
            1..=KEYS => Ok(keys),
            count => Err(format!("it has {count} keys, and may have {KEYS}")),
        }
    }

    fn of_pem(pem: &[u8]) -> Option<Self> {
        let (algorithm, key) = if let Ok(key) = DecodingKey::from_ec_pem(pem) {
            let is_p256 = key.try_get_as_bytes().ok()?.len() == P256_BYTES;
            (if is_p256 { Algorithm::ES256 } else { Algorithm::ES384 }, key)
        } else if let Ok(key) = DecodingKey::from_ed_pem(pem) {
            (Algorithm::EdDSA, key)
        } else {
            (Algorithm::RS256, DecodingKey::from_rsa_pem(pem).ok()?)
        };
        Some(Self { id: None, algorithm, key })
    }

    fn of_jwk(json: &Value) -> Option<Self> {
        let jwk: Jwk = serde_json::from_value(json.clone()).ok()?;
        let usual = match &jwk.algorithm {
            AlgorithmParameters::RSA(_) => Algorithm::RS256,
            AlgorithmParameters::EllipticCurve(it) if it.curve == EllipticCurve::P256 => {
                Algorithm::ES256
            }
            AlgorithmParameters::EllipticCurve(it) if it.curve == EllipticCurve::P384 => {
                Algorithm::ES384
            }
            AlgorithmParameters::OctetKeyPair(it) if it.curve == EllipticCurve::Ed25519 => {
                Algorithm::EdDSA
            }
            // A secret has no place in a file of public keys.
            _ => return None,
        };
        let algorithm = json["alg"].as_str().map_or(Some(usual), |it| it.parse().ok())?;
        let is_for_signing =
            jwk.common.public_key_use.as_ref().is_none_or(|it| *it == PublicKeyUse::Signature);
        let key = DecodingKey::from_jwk(&jwk).ok()?;
        (is_for_signing && key.family() == algorithm.family()).then_some(Self {
            id: jwk.common.key_id,
            algorithm,
            key,
        })
    }
}
