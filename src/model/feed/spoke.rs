//! Where the kubeconfigs of a hub's managed clusters are.

const PLACEHOLDER: &str = "{cluster}";

/// As in `clusters/{cluster}/kubeconfig`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct SpokePattern(String);

impl TryFrom<String> for SpokePattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if pattern.contains(PLACEHOLDER) {
            Ok(Self(pattern))
        } else {
            Err(format!("it must hold {PLACEHOLDER}, as in 'clusters/{PLACEHOLDER}/kubeconfig'"))
        }
    }
}

impl SpokePattern {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name comes from the hub, so it is checked to be a DNS name, which cannot lead to another folder.
    pub fn path_of(&self, cluster: &str) -> Option<String> {
        let is_label =
            |label: &str| !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if cluster.split('.').all(is_label) { Some(self.0.replace(PLACEHOLDER, cluster)) } else { None }
    }
}
