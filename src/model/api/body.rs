//! The part of an object that only its kind has.

use serde::{Deserialize, Serialize};

use super::{
    access::{Binding, Expiry, Quota, Rights},
    labels::Labelled,
    network::{Backends, Endpoints, NetworkPolicy, Service},
    platform::{ApiUsage, Budget, Bundle, ClusterOperator, Pool, Release, SigningRequest},
    storage::{Claim, StorageClass, Volume},
    workload::{ConfigMap, Controller, ControllerRevision, Lease},
};

/// One of the types that a [`Body`] can hold.
pub trait BodyType: Into<Body> {
    fn of(body: &Body) -> Option<&Self>;
}

macro_rules! bodies {
    ($($name:ident),*) => {
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Body {
            #[default]
            None,
            $($name(Box<$name>),)*
        }

        $(
            impl From<$name> for Body {
                fn from(body: $name) -> Self {
                    Self::$name(body.into())
                }
            }

            impl BodyType for $name {
                fn of(body: &Body) -> Option<&Self> {
                    if let Body::$name(body) = body { Some(body) } else { None }
                }
            }
        )*
    };
}

bodies!(
    ApiUsage,
    Backends,
    Binding,
    Budget,
    Bundle,
    Claim,
    ClusterOperator,
    ConfigMap,
    Controller,
    ControllerRevision,
    Endpoints,
    Expiry,
    Labelled,
    Lease,
    NetworkPolicy,
    Pool,
    Quota,
    Release,
    Rights,
    Service,
    SigningRequest,
    StorageClass,
    Volume
);
