//! The fields that diagnosis reads of the built-in kinds, named and nested as the Kubernetes API has them.
//!
//! A recording stores these as they are, so a field's name is part of its format. Any field may be missing.

mod access;
mod body;
mod labels;
mod network;
mod platform;
mod quantity;
mod storage;
mod template;
mod values;
mod workload;

pub use access::*;
pub use body::*;
pub use labels::*;
pub use network::*;
pub use platform::*;
pub use quantity::*;
pub use storage::*;
pub use template::*;
pub use values::*;
pub use workload::*;

/// Declares structs that read from the API's JSON and write back to the same shape.
macro_rules! api_structs {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        #[allow(clippy::struct_field_names, reason = "the API chose the names")]
        $item
    )*};
}
use api_structs;
