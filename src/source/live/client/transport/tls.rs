//! The client's certificate, and the check of the server's. Both take what kubectl takes, where that is safe.

use std::{error::Error, io, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use kube::{Config, config::AuthInfo};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
    sign::{CertifiedKey, SingleCertAndKey},
};
use secrecy::ExposeSecret;
use tower::BoxError;

pub(super) fn for_server(config: &Config) -> Result<ClientConfig, BoxError> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let uses_tls = [Some(&config.cluster_url), config.proxy_url.as_ref()]
        .into_iter()
        .any(|url| url.is_some_and(|url| url.scheme_str() == Some("https")));
    let verifier: Arc<dyn ServerCertVerifier> = match &config.root_cert {
        _ if config.accept_invalid_certs || !uses_tls => Arc::new(Verifier::Off(provider.clone())),
        Some(trusted) => Arc::new(Verifier::trusting(trusted, &provider)?),
        None => Arc::new(rustls_platform_verifier::Verifier::new(provider.clone())?),
    };
    let identity = identity(&config.auth_info, &provider)?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(verifier);
    Ok(match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    })
}

/// From PEM in base64, or else from a file, as a kubeconfig gives them.
pub fn read_certificates(data: Option<&str>, path: Option<&str>) -> Result<Option<Vec<Vec<u8>>>, BoxError> {
    let Some(pem) = read_pem(data, path)? else { return Ok(None) };
    let certificates = CertificateDer::pem_slice_iter(&pem).map(|found| found.map(|der| der.to_vec()));
    let certificates = certificates.collect::<Result<Vec<_>, _>>()?;
    if certificates.is_empty() { Err("it holds no certificate in PEM".into()) } else { Ok(Some(certificates)) }
}

fn read_pem(data: Option<&str>, path: Option<&str>) -> Result<Option<Vec<u8>>, BoxError> {
    match (data, path) {
        (Some(data), _) if !data.is_empty() => {
            Ok(Some(BASE64_STANDARD.decode(data.split_whitespace().collect::<String>())?))
        }
        (_, Some(path)) if !path.is_empty() => {
            Ok(Some(std::fs::read(path).map_err(|error| format!("{path}: {error}"))?))
        }
        _ => Ok(None),
    }
}

fn identity(user: &AuthInfo, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, BoxError> {
    let chain = read_certificates(user.client_certificate_data.as_deref(), user.client_certificate.as_deref())
        .map_err(|error| format!("its client certificate cannot be read: {error}"))?;
    let Some(chain) = chain else { return Ok(None) };
    let key = read_pem(user.client_key_data.as_ref().map(ExposeSecret::expose_secret), user.client_key.as_deref())
        .map_err(|error| format!("its client key cannot be read: {error}"))?
        .ok_or("it has a client certificate but no client key")?;
    let key = PrivateKeyDer::from_pem_slice(&key).map_err(|_| "its client key is encrypted, or is not in PEM")?;
    let key = provider
        .key_provider
        .load_private_key(key)
        .map_err(|_| "its client key is none of RSA with 2,048 bits or more, P-256, P-384, P-521 and Ed25519")?;
    // rustls cannot parse an X.509 v1 certificate to compare the keys, but every version holds the public key verbatim.
    if let (Some(own), Some(public_key)) = (chain.first(), key.public_key())
        && memchr::memmem::find(own, &public_key).is_none()
    {
        return Err("its client key does not belong to its client certificate".into());
    }
    Ok(Some(CertifiedKey::new(chain.into_iter().map(CertificateDer::from).collect(), key)))
}

/// What is wrong with either side's certificate, if that is why a request failed.
pub fn certificate_problem(error: &(dyn Error + 'static)) -> Option<String> {
    // The `source` of an I/O error skips the error that it wraps.
    if let Some(wrapped) = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        return certificate_problem(wrapped);
    }
    let Some(error) = error.downcast_ref::<rustls::Error>() else { return certificate_problem(error.source()?) };
    match error {
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature) => {
            Some("its certificate is signed by an unknown authority".to_owned())
        }
        rustls::Error::InvalidCertificate(problem) if is_authority(problem) => {
            Some("its certificate is marked as an authority, and is not itself among those that are trusted".to_owned())
        }
        rustls::Error::InvalidCertificate(problem) => Some(format!("its certificate is refused: {problem}")),
        rustls::Error::AlertReceived(alert) => {
            use rustls::AlertDescription::{BadCertificate, CertificateExpired, CertificateRequired, UnknownCA};
            matches!(alert, BadCertificate | CertificateExpired | CertificateRequired | UnknownCA)
                .then(|| format!("it refuses the client certificate ({alert:?})"))
        }
        _ => None,
    }
}

fn is_authority(problem: &CertificateError) -> bool {
    matches!(problem, CertificateError::Other(other) if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

#[derive(Debug)]
enum Verifier {
    Off(Arc<CryptoProvider>),
    /// As in Go, a server may present one of the trusted certificates itself.
    Trusting {
        trusted: Vec<Vec<u8>>,
        by_chain: Arc<WebPkiServerVerifier>,
    },
}

impl Verifier {
    fn trusting(trusted: &[Vec<u8>], provider: &Arc<CryptoProvider>) -> Result<Self, BoxError> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().map(|der| CertificateDer::from(der.as_slice())));
        let by_chain = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .map_err(|_| "its certificate authority is not a valid certificate")?;
        Ok(Self::Trusting { trusted: trusted.to_vec(), by_chain })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Self::Trusting { trusted, by_chain } = self else { return Ok(ServerCertVerified::assertion()) };
        match by_chain.verify_server_cert(own, intermediates, name, ocsp, now) {
            // Its dates have passed the check by the time that either of these is found. Its name is checked last.
            Err(rustls::Error::InvalidCertificate(problem))
                if (problem == CertificateError::UnknownIssuer || is_authority(&problem))
                    && trusted.iter().any(|der| der == own.as_ref()) =>
            {
                verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self {
            Self::Off(_) => Ok(HandshakeSignatureValid::assertion()),
            Self::Trusting { by_chain, .. } => by_chain.verify_tls12_signature(message, own, signature),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self {
            Self::Off(_) => Ok(HandshakeSignatureValid::assertion()),
            Self::Trusting { by_chain, .. } => by_chain.verify_tls13_signature(message, own, signature),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        match self {
            Self::Off(provider) => provider.signature_verification_algorithms.supported_schemes(),
            Self::Trusting { by_chain, .. } => by_chain.supported_verify_schemes(),
        }
    }
}
