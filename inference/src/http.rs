//! What the model download and the endpoint clients share: TLS, and errors that are safe to show.

use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

use crate::ModelError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A client that trusts the system's certificates and honours `HTTPS_PROXY`.
// ring lacks post-quantum key exchange, but unlike the alternative it builds with only a C compiler.
#[allow(deprecated)]
pub(crate) fn client() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .user_agent(concat!("mnemolog/", env!("CARGO_PKG_VERSION")))
}

/// The host and port of an HTTP address. The rest of it may hold a secret.
pub(crate) fn host(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    if !matches!(uri.scheme_str(), Some("http" | "https")) {
        return None;
    }
    let host = uri.host()?;
    Some(uri.port_u16().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}")))
}

/// Describes a request that got no answer.
///
/// A cause that could quote the address or a header is left out of both message and source.
pub(crate) fn unreachable(host: &str, cause: ureq::Error) -> ModelError {
    use ureq::Error as E;
    let error = match &cause {
        E::Timeout(_) | E::BodyStalled => ModelError::transient(format!("{host} timed out")),
        E::Io(cause) => ModelError::transient(format!("cannot reach {host}: {cause}")),
        E::HostNotFound | E::ConnectionFailed => {
            ModelError::transient(format!("cannot reach {host}"))
        }
        E::Tls(_) | E::Rustls(_) => ModelError::new(format!("TLS to {host} failed: {cause}")),
        E::BodyExceedsLimit(limit) => {
            ModelError::new(format!("{host} sent more than {limit} bytes"))
        }
        E::ConnectProxyFailed(_) => return ModelError::transient(format!("cannot reach {host}")),
        E::Protocol(_) => return ModelError::transient(format!("{host} sent a broken HTTP reply")),
        _ => {
            return ModelError::new(format!("cannot call {host}: check its address and any proxy"));
        }
    };
    match cause {
        E::Io(cause) => error.with_source(cause),
        cause => error.with_source(cause),
    }
}
