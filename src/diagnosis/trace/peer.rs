//! Where a failed call leads to no object at fault, the address that was called is what its callers have in common.

use core::net::IpAddr;

use super::errors;
use crate::{
    analysis::call::{self, Address, CallFailure},
    diagnosis::{
        context::ClusterContext,
        finding::{Facts, Finding, SharedCause},
    },
};

const LABEL: &str = "address";

pub fn blame_peer(cluster: &ClusterContext<'_>, root: &mut Finding) {
    let is_from_log = root.exit.is_some() || matches!(root.facts, Facts::LoggedError);
    let is_named = root.is_known_bug() || root.hit.as_ref().is_some_and(|hit| hit.primary().shared);
    if !is_from_log || is_named || root.is_noise() || root.is_recovered() {
        return;
    }
    let errors = errors::own(root);
    let Some((failure, peer)) = errors.lines().find_map(call::failed_peer) else { return };
    if peer.host == "localhost" || peer.host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified()) {
        return;
    }
    // A short name means another Service in each namespace, and one Service has several names.
    let service = cluster.service_at(peer.host, &root.object().namespace);
    let host = service.map_or_else(|| peer.host.to_owned(), |id| format!("{}.{}.svc", id.name, id.namespace));
    let address = Address { host: &host, port: peer.port.filter(|_| failure != CallFailure::NoSuchHost) }.to_string();
    let title = match failure {
        CallFailure::Refused => format!("cannot connect to {address}"),
        CallFailure::Timeout => format!("calls to {address} time out"),
        CallFailure::NoSuchHost => format!("the name {address} is not found in DNS"),
        CallFailure::Resolver => format!("the DNS server at {address} does not answer"),
        CallFailure::Server => format!("{address} answers with server errors"),
        CallFailure::Tls => format!("TLS to {address} fails"),
    };
    let mut cause = match failure {
        // Each caller has its own list of what it trusts.
        CallFailure::Tls => SharedCause::likely(LABEL, [&*address, "tls"], title),
        _ => SharedCause::certain(LABEL, [&*address], title),
    };
    // Many peers may be out of reach for one reason, but each that answers speaks for itself.
    cause.is_conclusive = matches!(failure, CallFailure::Refused | CallFailure::Server);
    root.share_cause(cause);
}
