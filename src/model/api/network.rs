//! Services, and the policies that limit who may call them.

use super::{
    api_structs,
    labels::Selector,
    values::{List, Map, Text},
};

api_structs! {
    pub struct Service {
        pub spec: ServiceSpec,
    }

    pub struct ServiceSpec {
        #[serde(rename = "clusterIP")]
        pub cluster_ip: Text,
        pub external_name: Text,
        pub selector: Map,
        pub ports: List<ServicePort>,
        pub publish_not_ready_addresses: bool,
    }

    pub struct ServicePort {
        pub name: Text,
        pub port: Text,
        pub target_port: Text,
        pub protocol: Text,
    }

    /// An `EndpointSlice`, or the older Endpoints.
    pub struct Endpoints {
        pub ready: usize,
    }

    /// The Services to which an object sends requests.
    pub struct Backends {
        pub backends: List<Backend>,
    }

    /// A Service, as a webhook, an aggregated API, a conversion or a route names it.
    pub struct Backend {
        pub namespace: Text,
        pub name: Text,
        /// A number or a name. Empty where any will do.
        pub port: Text,
        /// The name of the webhook, if it is one.
        pub webhook: Text,
        /// A webhook whose failures are ignored.
        pub is_optional: bool,
        /// For an admission webhook, the requests that it is sent.
        pub admits: Option<Box<Admission>>,
    }

    pub struct Admission {
        pub rules: List<AdmissionRule>,
        pub namespace_selector: Option<Selector>,
        pub object_selector: Option<Selector>,
    }

    pub struct AdmissionRule {
        pub api_groups: List<Text>,
        pub resources: List<Text>,
    }

    pub struct NetworkPolicy {
        pub spec: PolicySpec,
    }

    pub struct PolicySpec {
        pub pod_selector: Selector,
        pub policy_types: List<Text>,
        pub ingress: List<TrafficRule>,
        pub egress: List<TrafficRule>,
    }

    /// With no peers it allows any peer, and with no ports any port.
    pub struct TrafficRule {
        #[serde(alias = "from", alias = "to")]
        pub peers: List<Peer>,
        pub ports: List<PolicyPort>,
    }

    /// With neither selector, it is a block of addresses.
    pub struct Peer {
        pub pod_selector: Option<Selector>,
        pub namespace_selector: Option<Selector>,
    }

    pub struct PolicyPort {
        pub port: Text,
        pub end_port: Text,
    }
}

impl ServiceSpec {
    /// Its name resolves to the addresses of its pods or of another host, so its own ports do not limit a client.
    pub fn is_only_a_name(&self) -> bool {
        self.cluster_ip == "None" || !self.external_name.is_empty()
    }

    /// By number or by name.
    pub fn port(&self, port: &str) -> Option<&ServicePort> {
        self.ports.iter().find(|own| own.port == port || own.name == port)
    }

    /// `80, 443`.
    pub fn port_list(&self) -> String {
        self.ports.iter().map(|port| &*port.port).collect::<Vec<_>>().join(", ")
    }
}

impl Admission {
    pub fn covers(&self, group: &str, plural: &str) -> bool {
        let has = |list: &[Text], wanted: &str| list.iter().any(|own| *own == wanted || *own == "*" || *own == "*/*");
        self.rules.iter().any(|rule| has(&rule.api_groups, group) && has(&rule.resources, plural))
    }
}

impl ServicePort {
    pub fn target(&self) -> &str {
        self.target_port.or(&self.port)
    }
}
