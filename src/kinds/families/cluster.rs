//! The core kinds that have types and watches of their own.

use crate::{
    kinds::{
        generic::NEVER_AT_FAULT,
        spec::{
            KindScope::{Cluster, Namespace},
            KindSpec, WatchPolicy,
        },
    },
    model::Kind,
};

pub fn kinds() -> Vec<KindSpec> {
    let dedicated =
        |kind, plural, scope| KindSpec::new(kind, "v1", plural, scope, NEVER_AT_FAULT).watched(WatchPolicy::Dedicated);
    vec![
        dedicated(Kind::POD, "pods", Namespace),
        dedicated(Kind::EVENT, "events", Namespace),
        dedicated(Kind::NODE, "nodes", Cluster),
        dedicated(Kind::NAMESPACE, "namespaces", Cluster),
    ]
}
