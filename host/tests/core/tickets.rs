//! Which JWTs are good.

use mordant_core::Ticket;
use mordant_host::Config;
use ring::rand::SystemRandom;
use ring::signature::{self as scheme, EcdsaKeyPair, Ed25519KeyPair};
use serde_json::{Value, json};

use crate::jwt::{SECRET, encode, hs256, now_s, signed};
use crate::rig::config;

fn verify(config: &Config, ticket: &str) -> Result<Ticket, String> {
    config.auth().unwrap().verifier.unwrap().verify(ticket)
}

/// As Windows saves it.
fn with_key_file(text: &str) -> (Config, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let text = Vec::from_iter(text.lines()).join("\r\n");
    std::fs::write(folder.path().join("key"), format!("\u{feff}{text}\r\n")).unwrap();
    (config(&[&format!("auth.public_key={}", folder.path().join("key").display())]), folder)
}

#[test]
fn each_claim_is_checked_for_its_value_its_type_and_its_presence() {
    let config =
        config(&[&format!("auth.secret={SECRET}"), "auth.audience=game", "auth.issuer=site"]);
    let good = json!({"sub": "u1", "exp": now_s() + 600, "nbf": now_s(), "aud": ["web", "game"], "iss": "site"});
    assert_eq!(verify(&config, &hs256(SECRET, &good)).unwrap().subject, "u1");
    for (claim, value, why) in [
        ("exp", Some(json!(now_s() - 30)), "expired"),
        ("exp", Some(json!("9999999999")), "exp is"),
        ("exp", Some(json!(-1)), "exp is"),
        ("exp", None, "exp is missing"),
        ("nbf", Some(json!(now_s() + 600)), "not valid yet"),
        ("nbf", Some(json!("9999999999")), "nbf is of the wrong type"),
        ("aud", Some(json!("web")), "auth.audience"),
        ("aud", Some(json!([])), "auth.audience"),
        ("aud", Some(json!(7)), "aud is"),
        ("aud", None, "aud is missing"),
        ("iss", Some(json!("other")), "auth.issuer"),
        ("iss", Some(json!(["site"])), "wrong type"),
        ("iss", None, "iss is missing"),
        ("sub", Some(json!(7)), "wrong type"),
        ("sub", None, "sub is missing"),
        ("iat", Some(json!("now")), "wrong type"),
    ] {
        let mut claims = good.as_object().unwrap().clone();
        claims.remove(claim);
        claims.extend(value.map(|it| (claim.to_owned(), it)));
        let error = verify(&config, &hs256(SECRET, &claims.into())).unwrap_err();
        assert!(error.contains(why), "{claim}: {error}");
    }
    assert_eq!(verify(&config, &hs256("another", &good)).unwrap_err(), "its signature is wrong");
    let unsigned = signed(json!({"alg": "none"}), &good, |_| Vec::new());
    assert!([&*unsigned, "a.b.c", "."].iter().all(|it| verify(&config, it).is_err()));
    assert!(!format!("{config:?} {:?}", config.auth()).contains("thirty"));
}

#[test]
fn a_pem_key_fixes_the_algorithm() {
    let (claims, random) = (json!({"sub": "u1", "exp": now_s() + 600}), SystemRandom::new());
    let mut cases = Vec::new();
    for (alg, kind, ring) in [
        ("ES256", &rcgen::PKCS_ECDSA_P256_SHA256, Some(&scheme::ECDSA_P256_SHA256_FIXED_SIGNING)),
        ("ES384", &rcgen::PKCS_ECDSA_P384_SHA384, Some(&scheme::ECDSA_P384_SHA384_FIXED_SIGNING)),
        ("EdDSA", &rcgen::PKCS_ED25519, None),
    ] {
        let pair = rcgen::KeyPair::generate_for(kind).unwrap();
        let sign = |message: &[u8]| match ring {
            Some(ring) => {
                let key = EcdsaKeyPair::from_pkcs8(ring, &pair.serialize_der(), &random).unwrap();
                key.sign(&random, message).unwrap().as_ref().to_vec()
            }
            None => Ed25519KeyPair::from_pkcs8(&pair.serialize_der())
                .unwrap()
                .sign(message)
                .as_ref()
                .to_vec(),
        };
        cases.push((pair.public_key_pem(), signed(json!({"alg": alg}), &claims, sign)));
        let error = with_key_file(&pair.serialize_pem()).0.auth().unwrap_err().to_string();
        assert!(error.contains("it is a private key"), "{error}");
    }
    let rsa: Value = serde_json::from_str(include_str!("keys/rsa.json")).unwrap();
    cases.push((include_str!("keys/rsa.pem").into(), rsa["RS256"].as_str().unwrap().into()));
    for (pem, own) in &cases {
        let (config, _folder) = with_key_file(pem);
        let forged = hs256(pem, &claims);
        let others = [&*forged, rsa["PS256"].as_str().unwrap(), &own[..own.len() - 4]];
        for ticket in cases.iter().map(|it| &*it.1).chain(others) {
            assert_eq!(verify(&config, ticket).is_ok(), ticket == own, "{pem} {ticket}");
        }
    }
}

#[test]
fn a_jwks_gives_each_key_its_algorithm_and_its_id_and_no_secret() {
    let rsa: Value = serde_json::from_str(include_str!("keys/rsa.json")).unwrap();
    let takes = |more: Value| {
        let mut key = json!({"kty": "RSA", "n": rsa["n"], "e": "AQAB"});
        key.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let others = [
            json!({"kty": "oct", "k": encode(SECRET)}),
            json!({"kty": "new"}),
            json!({"kty": "OKP", "crv": "Ed25519", "x": encode([9; 32])}),
        ];
        let (config, _folder) =
            with_key_file(&json!({"keys": ([&others[..], &[key]].concat())}).to_string());
        assert!(verify(&config, &crate::jwt::ticket("u1")).is_err());
        ["RS256", "PS256"].map(|alg| verify(&config, rsa[alg].as_str().unwrap()).is_ok())
    };
    assert_eq!(takes(json!({"kid": "r"})), [true, false]);
    assert_eq!(takes(json!({"alg": "PS256"})), [false, true]);
    for other in [json!({"kid": "s"}), json!({"use": "enc"}), json!({"alg": "HS256"})] {
        assert_eq!(takes(other), [false, false]);
    }
    assert!(with_key_file("{}").0.auth().unwrap_err().to_string().contains("it has no public key"));
    assert!(
        config(&["auth.guests=false"])
            .auth()
            .unwrap_err()
            .to_string()
            .contains("nobody could play")
    );
}
