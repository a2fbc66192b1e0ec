//! Has `jsonwebtoken` check signatures with `ring`, which TLS uses already. Its own two choices are
//! large builds.

use jsonwebtoken::crypto::{CryptoProvider, JwtVerifier, KeyUtils};
use jsonwebtoken::errors::{ErrorKind, Result};
use jsonwebtoken::signature::{Error, Verifier};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use ring::hmac;
use ring::signature::{self as scheme, RsaPublicKeyComponents, UnparsedPublicKey};

static PROVIDER: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| Err(ErrorKind::UnsupportedAlgorithm.into()),
    verifier_factory: verifier,
    key_utils: KeyUtils::new_unimplemented(),
};

/// The program around us may have one of its own, which does as well.
pub(super) fn install() {
    if CryptoProvider::try_get_default().is_none() {
        _ = PROVIDER.install_default();
    }
}

fn verifier(algorithm: &Algorithm, key: &DecodingKey) -> Result<Box<dyn JwtVerifier>> {
    if key.family() != algorithm.family() {
        return Err(ErrorKind::InvalidKeyFormat.into());
    }
    Ok(Box::new(Ring(*algorithm, key.clone())))
}

struct Ring(Algorithm, DecodingKey);

impl JwtVerifier for Ring {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

impl Verifier<Vec<u8>> for Ring {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> std::result::Result<(), Error> {
        let bytes = self.1.try_get_as_bytes().unwrap_or_default();
        let mac = |hash| hmac::verify(&hmac::Key::new(hash, bytes), message, signature);
        let plain = |scheme: &'static dyn scheme::VerificationAlgorithm| {
            UnparsedPublicKey::new(scheme, bytes).verify(message, signature)
        };
        let rsa = |scheme: &'static scheme::RsaParameters| match self.1.kind() {
            DecodingKeyKind::RsaModulusExponent { n, e } => {
                // Some providers put a zero before the modulus.
                let (n, e) = (n.strip_prefix(&[0]).unwrap_or(n), &e[..]);
                RsaPublicKeyComponents { n, e }.verify(scheme, message, signature)
            }
            _ => plain(scheme),
        };
        let verdict = match self.0 {
            Algorithm::HS256 => mac(hmac::HMAC_SHA256),
            Algorithm::ES256 => plain(&scheme::ECDSA_P256_SHA256_FIXED),
            Algorithm::ES384 => plain(&scheme::ECDSA_P384_SHA384_FIXED),
            Algorithm::EdDSA => plain(&scheme::ED25519),
            Algorithm::RS256 => rsa(&scheme::RSA_PKCS1_2048_8192_SHA256),
            Algorithm::RS384 => rsa(&scheme::RSA_PKCS1_2048_8192_SHA384),
            Algorithm::RS512 => rsa(&scheme::RSA_PKCS1_2048_8192_SHA512),
            Algorithm::PS256 => rsa(&scheme::RSA_PSS_2048_8192_SHA256),
            Algorithm::PS384 => rsa(&scheme::RSA_PSS_2048_8192_SHA384),
            Algorithm::PS512 => rsa(&scheme::RSA_PSS_2048_8192_SHA512),
            _ => return Err(Error::new()),
        };
        verdict.map_err(|_| Error::new())
    }
}
