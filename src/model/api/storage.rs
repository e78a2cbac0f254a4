//! Claims, volumes and their classes.

use super::{
    api_structs,
    labels::{Labelled, Selector},
    template::{Amounts, NodeAffinity},
    values::{List, Map, Text},
};

api_structs! {
    pub struct Claim {
        pub spec: ClaimSpec,
    }

    pub struct ClaimSpec {
        /// `None` waits for a default class, and an empty name asks for a volume with no class.
        pub storage_class_name: Option<Text>,
        pub volume_name: Text,
        pub volume_mode: Text,
        pub access_modes: List<Text>,
        pub resources: Amounts,
        pub selector: Option<Selector>,
    }

    pub struct Volume {
        pub metadata: Labelled,
        pub spec: VolumeSpec,
    }

    pub struct VolumeSpec {
        pub storage_class_name: Text,
        pub volume_mode: Text,
        pub access_modes: List<Text>,
        pub capacity: Map,
        pub claim_ref: Option<ClaimRef>,
        pub node_affinity: Option<NodeAffinity>,
    }

    pub struct ClaimRef {
        pub namespace: Text,
        pub name: Text,
    }

    pub struct StorageClass {
        pub provisioner: Text,
        pub volume_binding_mode: Text,
    }
}
