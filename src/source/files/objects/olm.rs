//! OLM copies each CSV into every namespace, and those copies can be most of an archive.

/// Whether this YAML is one such copy and nothing else. It goes by the text, because parsing is the cost to avoid.
pub fn is_copied_csv(yaml: &str) -> bool {
    yaml.contains("  olm.copiedFrom: ")
        && yaml.matches("kind: ClusterServiceVersion\n").count() == 1
        && !yaml.contains("items:\n  - apiVersion")
}
