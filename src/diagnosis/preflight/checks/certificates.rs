//! Certificates that wait to be approved or are about to expire, as far as objects other than Secrets show them.

use std::collections::BTreeMap;

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::FindingTarget,
        finding::{RuleId, Source, Subject},
        preflight::inspection::{Check, Inspection},
    },
    kinds::admission::SIGNING_REQUEST,
    model::{
        Kind, Resource,
        api::{Expiry, SigningRequest},
    },
    text, time,
};

pub static CHECK: Check = Check {
    id: RuleId("preflight-certificate"),
    name: "certificates",
    summary: "A CertificateSigningRequest that is pending, and a custom resource whose `status.notAfter` is within 30 days with no renewal due before then",
    passed: "none is seen to be pending or expiring",
    skipped: "",
    run,
};

const CERTIFICATE: Kind = Kind::from_static("Certificate.cert-manager.io");
const EXPIRES_SOON: TimeDelta = TimeDelta::days(30);

fn run(inspection: &mut Inspection<'_>) {
    let mut by_signer = BTreeMap::<_, Vec<_>>::new();
    for request in inspection.all(&SIGNING_REQUEST).into_iter().filter(|request| request.conditions.is_empty()) {
        let signer = request.body::<SigningRequest>().map_or("", |body| &body.spec.signer_name);
        by_signer.entry(signer).or_default().push(request);
    }
    for (signer, requests) in by_signer {
        pending(inspection, signer, &requests);
    }
    // A kind with many objects is otherwise read only in scope.
    inspection.all(&CERTIFICATE);
    for resource in inspection.cluster.state.resources.iter() {
        expiring(inspection, resource);
    }
}

/// A kubelet that gets no answer asks again every few minutes, so they come by the hundred.
fn pending(inspection: &mut Inspection<'_>, signer: &str, requests: &[&Resource]) {
    let Some(oldest) = requests.iter().min_by_key(|request| request.created) else { return };
    let (id, target) = (inspection.id_for(signer), FindingTarget::of_object(inspection.cluster, &oldest.id));
    let state = match requests.len() {
        1 => "is a certificate request that is still pending".to_owned(),
        count => format!("and {} are pending", text::counted(count - 1, "more certificate request")),
    };
    let why =
        format!("Whoever asked {signer} has no new certificate. A node that reboots without one does not come back.");
    let command = target.admin_command("certificate approve {name}").unwrap_or_default();
    let remedy = format!(
        "Check who asked for each, and approve or deny it. For the oldest, this changes the cluster: {command}"
    );
    let finding = inspection.hazard(&oldest.id, &state, &why, &remedy);
    finding.id = id;
    target.suggest(finding, "oc get {resource}");
    finding.count = requests.len() as u64;
    finding
        .subjects
        .extend(requests.iter().filter(|other| other.id != oldest.id).map(|other| Subject::whole(other.id.clone())));
    for request in requests {
        let user = request.body::<SigningRequest>().map_or("", |body| &body.spec.username);
        finding.seen(request.created);
        finding.quote(Source::Status, request.created, format!("{}: asked for by {user}", request.id.name));
    }
}

fn expiring(inspection: &mut Inspection<'_>, resource: &Resource) {
    let now = inspection.cluster.now;
    let Some(&Expiry { not_after: Some(end), renewal_time }) = resource.body() else { return };
    if end - now > EXPIRES_SOON || renewal_time.is_some_and(|renewal| (now..end).contains(&renewal)) {
        return;
    }
    let state = if end < now {
        format!("expired {} ago", time::brief(now - end))
    } else {
        format!("expires in {}", time::brief(end - now))
    };
    let why = "No renewal is due before then. An upgrade restarts every client, and they refuse a certificate that has expired.";
    let finding = inspection.hazard(
        &resource.id,
        &state,
        why,
        "Have it issued again, and check the controller that should renew it.",
    );
    finding.quote(Source::Status, None, format!("{}: notAfter {}", resource.id.name, time::rfc3339(end)));
}

#[cfg(test)]
mod tests {
    use crate::{kinds::admission::SIGNING_REQUEST, testing::*};

    #[test]
    fn the_pending_requests_of_one_signer_are_one_row() {
        let request = json!({"spec": {"signerName": "kubernetes.io/kubelet-serving"}});
        let mut cluster = Cluster::fully_read();
        cluster
            .resource(&SIGNING_REQUEST, "done", &with(conditions(&["Approved=True"]), &request))
            .preflight("certificate", &["passed"]);
        cluster.resource(&SIGNING_REQUEST, "a", &request).resource(&SIGNING_REQUEST, "b", &request);
        cluster.preflight("certificate", &["CSR a and 1 more certificate request are pending"]);
    }

    #[test]
    fn a_certificate_that_ends_soon_is_a_hazard_unless_its_renewal_is_due_before() {
        const DAY: i64 = 86_400;
        for (end, renewal, expected) in [
            (10 * DAY, Some(DAY), "passed"),
            (40 * DAY, None, "passed"),
            (10 * DAY, Some(0), "Certificate api expires in 9d"),
            (0, None, "Certificate api expired 15m ago"),
        ] {
            let status = json!({"status": {"notAfter": at(end), "renewalTime": renewal.map(at)}});
            Cluster::fully_read()
                .resource(&Kind::new("example.com", "Certificate"), "ns/api", &status)
                .preflight("certificate", &[expected]);
        }
    }
}
