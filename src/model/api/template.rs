//! A pod's labels and spec, as a pod or its workload has them.

use internment::ArcIntern;

use super::{
    api_structs,
    labels::{Expression, Selector},
    quantity::quantity,
    values::{List, Map, Text},
};

use crate::text;

/// The pods of one workload hold one copy between them.
pub type SharedTemplate = ArcIntern<Template>;

api_structs! {
    pub struct Template {
        pub metadata: TemplateMetadata,
        pub spec: PodSpec,
    }

    pub struct TemplateMetadata {
        pub labels: Map,
        /// Kept for workloads only.
        pub annotations: Map,
    }

    pub struct PodSpec {
        pub node_name: Text,
        pub restart_policy: Text,
        pub service_account_name: Text,
        pub scheduler_name: Text,
        pub priority_class_name: Text,
        pub node_selector: Map,
        pub affinity: Option<Box<Affinity>>,
        pub tolerations: List<Toleration>,
        pub host_aliases: List<HostAlias>,
        pub volumes: List<PodVolume>,
        pub image_pull_secrets: List<Named>,
        pub init_containers: List<ContainerSpec>,
        pub containers: List<ContainerSpec>,
        pub ephemeral_containers: List<ContainerSpec>,
    }

    pub struct ContainerSpec {
        pub name: Text,
        pub image: Text,
        pub restart_policy: Text,
        pub command: List<Text>,
        pub args: List<Text>,
        pub env: List<Variable>,
        pub env_from: List<VariableSource>,
        pub ports: List<ContainerPort>,
        pub resources: Option<Amounts>,
        pub volume_mounts: List<Mount>,
        pub liveness_probe: Option<Box<Probe>>,
        pub readiness_probe: Option<Box<Probe>>,
        pub startup_probe: Option<Box<Probe>>,
    }

    pub struct Named {
        pub name: Text,
    }

    pub struct Variable {
        pub name: Text,
        pub value: Text,
        pub value_from: Option<Box<ValueSource>>,
    }

    pub struct ValueSource {
        pub config_map_key_ref: Option<KeyRef>,
    }

    pub struct KeyRef {
        pub name: Text,
        pub key: Text,
    }

    pub struct VariableSource {
        pub config_map_ref: Option<Named>,
    }

    pub struct ContainerPort {
        pub name: Text,
        pub container_port: Text,
        pub protocol: Text,
    }

    pub struct Amounts {
        pub requests: Map,
        pub limits: Map,
    }

    pub struct Mount {
        pub name: Text,
        pub mount_path: Text,
    }

    pub struct Probe {
        pub http_get: Option<ProbeTarget>,
        pub tcp_socket: Option<ProbeTarget>,
        pub grpc: Option<ProbeTarget>,
        pub initial_delay_seconds: u32,
        pub period_seconds: Option<u32>,
        pub timeout_seconds: Option<u32>,
        pub failure_threshold: Option<u32>,
    }

    pub struct ProbeTarget {
        pub port: Text,
        pub path: Text,
        pub scheme: Text,
    }

    pub struct PodVolume {
        pub name: Text,
        pub persistent_volume_claim: Option<ClaimSource>,
        pub config_map: Option<Named>,
        pub secret: Option<SecretSource>,
        pub projected: Option<Projected>,
        pub host_path: Option<HostPath>,
    }

    pub struct ClaimSource {
        pub claim_name: Text,
    }

    pub struct SecretSource {
        pub secret_name: Text,
    }

    pub struct Projected {
        pub sources: List<Projection>,
    }

    pub struct Projection {
        pub config_map: Option<Named>,
    }

    pub struct HostPath {
        pub path: Text,
    }

    pub struct HostAlias {
        pub hostnames: List<Text>,
    }

    pub struct Toleration {
        pub key: Text,
        pub operator: Text,
        pub value: Text,
        pub effect: Text,
    }

    pub struct Taint {
        pub key: Text,
        pub value: Text,
        pub effect: Text,
    }

    pub struct Affinity {
        pub node_affinity: Option<NodeAffinity>,
        pub pod_affinity: Option<PodAffinity>,
        pub pod_anti_affinity: Option<PodAffinity>,
    }

    pub struct NodeAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution", alias = "required")]
        pub required: Option<NodeSelector>,
    }

    /// A node must meet one of its terms.
    pub struct NodeSelector {
        pub node_selector_terms: List<NodeTerm>,
    }

    pub struct NodeTerm {
        pub match_expressions: List<Expression>,
    }

    pub struct PodAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        pub required: List<PodTerm>,
    }

    pub struct PodTerm {
        pub label_selector: Option<Selector>,
        pub topology_key: Text,
    }
}

impl PodSpec {
    /// Init containers first.
    pub fn all_containers(&self) -> impl Iterator<Item = &ContainerSpec> {
        self.init_containers.iter().chain(self.containers.iter())
    }

    pub fn container(&self, name: &str) -> Option<&ContainerSpec> {
        self.all_containers().find(|container| container.name == name)
    }

    /// The pod's share of a node, as the scheduler adds it up. An init container runs beside the earlier sidecars only.
    pub fn total(&self, amount: impl Fn(&ContainerSpec) -> Option<f64>) -> f64 {
        let mut sidecars = 0.0;
        let mut at_start: f64 = 0.0;
        for container in self.init_containers.iter() {
            let own = amount(container).unwrap_or(0.0);
            at_start = at_start.max(sidecars + own);
            if container.is_sidecar() {
                sidecars += own;
            }
        }
        at_start.max(sidecars + self.containers.iter().filter_map(amount).sum::<f64>())
    }

    pub fn ports(&self) -> impl Iterator<Item = &ContainerPort> {
        self.all_containers().flat_map(|container| container.ports.iter())
    }

    /// Whether a command, an argument or a variable has this word.
    pub fn mentions(&self, word: &str) -> bool {
        self.all_containers().any(|container| {
            let values = container.env.iter().map(|variable| &variable.value);
            container
                .command
                .iter()
                .chain(container.args.iter())
                .chain(values)
                .any(|setting| text::has_name(setting, word))
        })
    }

    pub fn claims(&self) -> impl Iterator<Item = &Text> {
        self.volumes.iter().filter_map(|volume| Some(&volume.persistent_volume_claim.as_ref()?.claim_name))
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Text> {
        self.volumes.iter().filter_map(|volume| Some(&volume.secret.as_ref()?.secret_name))
    }

    /// The names of those that it mounts or takes variables from.
    pub fn config_maps(&self) -> Vec<&Text> {
        let mut names = Vec::new();
        for volume in self.volumes.iter() {
            let projections = volume.projected.iter().flat_map(|projected| projected.sources.iter());
            let maps = volume.config_map.iter().chain(projections.filter_map(|source| source.config_map.as_ref()));
            names.extend(maps.map(|map| &map.name));
        }
        for container in self.all_containers() {
            names.extend(container.env_from.iter().filter_map(|source| Some(&source.config_map_ref.as_ref()?.name)));
            names.extend(container.env.iter().filter_map(|variable| Some(&variable.key_ref()?.name)));
        }
        names.sort();
        names.dedup();
        names
    }

    pub fn node_affinity(&self) -> Option<&NodeSelector> {
        self.affinity.as_ref()?.node_affinity.as_ref()?.required.as_ref()
    }
}

impl ContainerSpec {
    /// Meaningful for an init container only.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }

    /// `resource` is `cpu` or `memory`.
    pub fn request(&self, resource: &str) -> Option<f64> {
        quantity(self.resources.as_ref()?.requests.get(resource)?).filter(|amount| *amount > 0.0)
    }

    pub fn limit(&self, resource: &str) -> Option<f64> {
        quantity(self.resources.as_ref()?.limits.get(resource)?).filter(|amount| *amount > 0.0)
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        [&self.liveness_probe, &self.readiness_probe, &self.startup_probe].into_iter().filter_map(Option::as_deref)
    }
}

impl Variable {
    pub fn key_ref(&self) -> Option<&KeyRef> {
        self.value_from.as_ref()?.config_map_key_ref.as_ref()
    }
}

impl ContainerPort {
    /// A port is referred to by its number or its name.
    pub fn is(&self, port: &str) -> bool {
        self.container_port == port || self.name == port
    }
}

impl Probe {
    /// `None` for a probe that runs a command.
    pub fn target(&self) -> Option<&ProbeTarget> {
        self.http_get.as_ref().or(self.tcp_socket.as_ref()).or(self.grpc.as_ref())
    }
}

impl Toleration {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        let has_value = self.operator == "Exists" || self.value == taint.value;
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && has_value
    }
}

impl NodeSelector {
    pub fn selects(&self, labels: &Map) -> bool {
        self.node_selector_terms.iter().any(|term| term.match_expressions.iter().all(|own| own.selects(labels)))
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.node_selector_terms.iter().flat_map(|term| term.match_expressions.iter())
    }
}
