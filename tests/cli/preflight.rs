//! `ktriage preflight` on files.

use serde_json::json;

use crate::{gather::*, support::titles};

const ADMISSION: &str = "admissionregistration.k8s.io";

/// Plain Kubernetes, with every kind that a check reads, and a crash loop that is no hazard.
fn sound() -> Input {
    let webhooks = [
        format!("{ADMISSION}/v1 ValidatingWebhookConfiguration"),
        format!("{ADMISSION}/v1 MutatingWebhookConfiguration"),
    ];
    let approved = reporting(&condition("Approved=True", "", ""));
    gather()
        .object("v1 Node", "worker", reporting(&condition("Ready=True", "", "")))
        .object(&webhooks[0], "none", json!({}))
        .object(&webhooks[1], "none", json!({}))
        .object("apiregistration.k8s.io/v1 APIService", "v1.apps", json!({}))
        .object("certificates.k8s.io/v1 CertificateSigningRequest", "csr-1", approved)
        .complete(&["policy PodDisruptionBudget"])
        .dying("mail", "the ledger is out of balance")
}

fn blocked() -> Input {
    let status = json!({"disruptionsAllowed": 0, "expectedPods": 1, "currentHealthy": 1});
    sound().object("policy/v1 PodDisruptionBudget", "db/quorum", json!({"spec": {"selector": {}}, "status": status}))
}

#[test]
fn a_sound_cluster_exits_with_0_and_one_that_was_not_all_read_with_3() {
    let outcome = sound().run(&["preflight"]);
    assert_eq!(outcome.code, 0, "{}", outcome.stdout);
    insta::assert_snapshot!(outcome.stdout.rsplit_once(" (.tmp").unwrap().0);

    let partial = gather().object("v1 Node", "worker", reporting(&condition("Ready=True", "", "")));
    let outcome = partial.run(&["preflight", "-o", "json"]);
    let check = &outcome.json()["preflight"]["checks"][0];
    assert_eq!(
        (outcome.code, &check["result"], &check["detail"]),
        (3, &json!("not checked"), &json!("PDB: not collected"))
    );
    assert_eq!(partial.run(&["preflight", "--allow-gaps"]).code, 0);
}

#[test]
fn a_hazard_in_any_namespace_is_in_every_format_and_can_be_muted() {
    let title = "PodDisruptionBudget db/quorum allows no disruption, so it blocks a drain";
    let blocked = blocked();
    for format in ["text", "markdown"] {
        let outcome = blocked.run(&["preflight", "-n", "shop", "-o", format]);
        assert!(
            outcome.code == 1 && outcome.stdout.contains(title) && outcome.stdout.contains("all are ready"),
            "{}",
            outcome.stdout
        );
    }
    let report = blocked.run(&["preflight", "-o", "json"]).json();
    assert_eq!((titles(&report), &report["findings"][0]["id"]), (vec![title], &json!("preflight-budget-b34c9e71")));
    assert_eq!(blocked.run(&["preflight", "--fail-on", "critical"]).code, 0);

    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, format!("mutes = [{}]", report["findings"][0]["id"])).unwrap();
    assert_eq!(blocked.run(&["preflight", "--config", config.path().to_str().unwrap()]).code, 0);
}
