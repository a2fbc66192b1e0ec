//! A file of public keys; and after a zero byte a ticket, or else the claims of one that is well signed.
#![no_main]

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use mordant_host::Config;
use ring::hmac;

const SECRET: &str = "a secret of thirty-two bytes or so";

libfuzzer_sys::fuzz_target!(|text: &str| {
    mordant_fuzz::allow_megabytes(4);
    let (keys, ticket) = text.split_once('\0').unwrap_or(("", text));
    let mut config = Config::default();
    config.set("auth.secret", SECRET).unwrap();
    if !keys.is_empty() {
        let path = mordant_fuzz::file("keys", keys.as_bytes());
        config.set("auth.public_key", path.to_str().unwrap()).unwrap();
    }
    let Some(verifier) = config.auth().ok().and_then(|it| it.verifier) else { return };
    _ = verifier.verify(ticket);

    let message = format!("{}.{}", BASE64.encode(r#"{"alg":"HS256"}"#), BASE64.encode(ticket));
    let signed = |secret: &str| {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        format!("{message}.{}", BASE64.encode(hmac::sign(&key, message.as_bytes())))
    };
    assert!(verifier.verify(&signed("another")).is_err());
    if let Ok(taken) = verifier.verify(&signed(SECRET)) {
        let claims: serde_json::Value = serde_json::from_str(ticket).unwrap_or_default();
        assert!(claims.is_null() || claims["sub"] == *taken.subject && claims["exp"].is_number());
    }
});
