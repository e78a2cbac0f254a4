//! The core kinds that have watches of their own.

use crate::{
    kinds::{
        generic::{NEVER_AT_FAULT, decode_built_in},
        spec::{
            Behaviour,
            KindScope::{Cluster, Namespace},
            KindSpec, WatchPolicy,
        },
        wire::RawObject,
    },
    model::{Kind, Resource, api::Labelled},
};

pub fn kinds() -> Vec<KindSpec> {
    let dedicated = |kind, plural, scope, short_names| {
        KindSpec::new(kind, "v1", plural, scope, NEVER_AT_FAULT).watched(WatchPolicy::Dedicated).known_as(short_names)
    };
    vec![
        dedicated(Kind::POD, "pods", Namespace, &["po"]),
        dedicated(Kind::EVENT, "events", Namespace, &["ev"]),
        dedicated(Kind::NODE, "nodes", Cluster, &["no"]),
        KindSpec {
            behaviour: Behaviour { decode: decode_namespace, ..NEVER_AT_FAULT },
            ..dedicated(Kind::NAMESPACE, "namespaces", Cluster, &["ns"])
        },
    ]
}

fn decode_namespace(raw: &RawObject, namespace: &mut Resource) {
    decode_built_in(raw, namespace);
    namespace.body = Labelled { labels: raw.metadata.labels.clone() }.into();
}
