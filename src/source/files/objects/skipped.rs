//! The YAML that is not worth parsing. It goes by the text, because parsing is the cost to avoid.

/// A definition of this size is nearly all schema.
const LARGE: usize = 32 << 10;

pub fn is_skipped(yaml: &str) -> bool {
    is_copied_csv(yaml) || is_plain_definition(yaml)
}

/// OLM copies each CSV into every namespace, and those copies can be most of an archive.
fn is_copied_csv(yaml: &str) -> bool {
    yaml.contains("  olm.copiedFrom: ")
        && yaml.matches("kind: ClusterServiceVersion\n").count() == 1
        && !yaml.contains("items:\n  - apiVersion")
}

/// A large CRD that has no conversion webhook and no false condition.
fn is_plain_definition(yaml: &str) -> bool {
    yaml.len() > LARGE
        && yaml.matches("kind: CustomResourceDefinition\n").count() == 1
        && ![
            "strategy: Webhook",
            "status: \"False\"",
            "\n  deletionTimestamp: 2",
            "\n  deletionTimestamp: \"",
            "items:\n  - apiVersion",
        ]
        .iter()
        .any(|sign| yaml.contains(sign))
}
