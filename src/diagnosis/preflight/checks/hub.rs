//! The hub and its engine.

use crate::{
    diagnosis::{
        finding::RuleId,
        preflight::inspection::{Check, Inspection},
    },
    kinds::acm,
    text,
};

pub static CHECK: Check = Check {
    id: RuleId("preflight-hub"),
    name: "hub and engine",
    summary: "A MultiClusterHub that is not `Running`, or a MultiClusterEngine that is not `Available`",
    passed: "running",
    skipped: "no hub was seen",
    run,
};

fn run(inspection: &mut Inspection<'_>) {
    let products = [inspection.all(&acm::HUB), inspection.all(&acm::ENGINE)].concat();
    for product in products.into_iter().filter(|product| !acm::is_running(product)) {
        let state = match product.phase() {
            "" => "reports no phase".to_owned(),
            phase => format!("is {phase}"),
        };
        let why = "An upgrade of the hub ends only when all of its components are running, and they are not now.";
        let remedy = "Repair the components that are not ready, and wait until it says that it is running.";
        let finding = match inspection.cluster.state.resources.failing(&product.id) {
            Some(failing) => inspection.reported(product, &failing.condition, &state, why, remedy),
            None => inspection.hazard(&product.id, &state, why, remedy),
        };
        let unready = text::listed(acm::unready_components(product));
        if !unready.is_empty() {
            finding.explain(&format!("It waits for {unready}."));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_hub_must_be_seen_to_be_running() {
        Cluster::new().preflight("hub", &["skipped"]).csv("Succeeded", "", "").preflight("hub", &["not checked"]);
        let mut cluster = Cluster::fully_read();
        cluster.hub("Running", "2.7.0", "2.7.0").preflight("hub", &["passed"]);
        cluster.hub("Pending", "2.7.0", "2.7.0").preflight("hub", &["MultiClusterHub hub is Pending"]);
    }
}
