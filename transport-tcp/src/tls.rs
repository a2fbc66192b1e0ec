//! TLS: what a host shows, and what a client believes.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_rustls::pki_types::pem::PemObject;
use futures_rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use futures_rustls::rustls::crypto::{CryptoProvider, ring};
use futures_rustls::rustls::{self, CertificateError, ClientConfig, RootCertStore, ServerConfig};
use futures_rustls::{LazyConfigAcceptor, TlsConnector};

use crate::background;
use crate::wire::Stream;

/// One who has waited this long to be signed for is closed, and tries again. It is half of a
/// handshake's time: else in a crowd each would be served just as their time ran out.
const SIGNING_WAIT: Duration = Duration::from_millis(2500);

/// ring has no post-quantum key exchange, for which rustls deprecates it. The other provider is a
/// large C library, which everyone who installs the host would have to build.
#[allow(deprecated)]
fn provider() -> Arc<CryptoProvider> {
    ring::default_provider().into()
}

/// A host's certificate and its private key.
#[derive(Clone)]
pub struct Identity(Arc<ServerConfig>);

impl Identity {
    /// From PEM text: the host's certificate and then the rest of its chain, and the key.
    pub fn from_pem(chain: &str, key: &str) -> io::Result<Self> {
        // The parser's own message could quote the key.
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
            .map_err(|_| bad("there is no private key in PEM form, or it has a passphrase"))?;
        let builder = ServerConfig::builder_with_provider(provider());
        let builder =
            builder.with_safe_default_protocol_versions().map_err(bad)?.with_no_client_auth();
        let config =
            builder.with_single_cert(certificates(chain)?, key).map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => {
                    bad("the key is not that of the first certificate")
                }
                other => bad(other),
            })?;
        Ok(Self(config.into()))
    }

    /// For a port that is not the game's.
    #[doc(hidden)]
    pub fn acceptor(&self) -> futures_rustls::TlsAcceptor {
        self.0.clone().into()
    }

    pub(crate) async fn accept(self, stream: Stream) -> io::Result<Stream> {
        // Signing takes milliseconds. A crowd waits for that here, and not in the threads' own queue,
        // where the last steps of those who are signed would run out of time behind it.
        let hello = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), stream).await?;
        let start = Instant::now();
        let signed = {
            let _turn = background::TURNS.acquire().await;
            if start.elapsed() > SIGNING_WAIT {
                return Err(ErrorKind::TimedOut.into());
            }
            futures_lite::future::yield_now().await;
            hello.into_stream(self.0)
        };
        Ok(Box::new(signed.await?))
    }
}

impl std::fmt::Debug for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Identity").finish_non_exhaustive()
    }
}

/// The name that a host must prove, and who may vouch for it.
#[derive(Clone, Debug)]
pub(crate) struct Trust {
    name: ServerName<'static>,
    config: Arc<ClientConfig>,
}

impl Trust {
    /// With no `authorities` in PEM, the system's are believed.
    pub(crate) fn new(name: &str, authorities: Option<&str>) -> io::Result<Self> {
        let found = authorities
            .map_or_else(|| Ok(rustls_native_certs::load_native_certs().certs), certificates);
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(found?);
        let builder = ClientConfig::builder_with_provider(provider());
        let builder = builder.with_safe_default_protocol_versions().map_err(bad)?;
        let config = builder.with_root_certificates(roots).with_no_client_auth();
        Ok(Self { name: name.to_owned().try_into().map_err(bad)?, config: config.into() })
    }

    pub(crate) fn of_another(&self, name: &str) -> io::Result<Self> {
        Ok(Self { name: name.to_owned().try_into().map_err(bad)?, config: self.config.clone() })
    }

    pub(crate) async fn connect(self, stream: Stream) -> io::Result<Stream> {
        let opened = TlsConnector::from(self.config).connect(self.name, stream).await;
        Ok(Box::new(opened.map_err(explain)?))
    }
}

fn explain(error: io::Error) -> io::Error {
    let text = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature)) => {
            "its certificate is not from an authority that is trusted: name its own, as with --ca FILE".into()
        }
        Some(rustls::Error::InvalidCertificate(why)) => {
            format!("its certificate is refused: {why}")
        }
        Some(rustls::Error::InvalidMessage(_)) => "it does not speak TLS".into(),
        Some(_) => return error,
        None => format!("it closed the connection, and may not speak TLS ({error})"),
    };
    io::Error::new(error.kind(), text)
}

fn certificates(pem: &str) -> io::Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    found.ok().filter(|it| !it.is_empty()).ok_or_else(|| bad("there is no certificate in PEM form"))
}

fn bad(why: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, why.to_string())
}
