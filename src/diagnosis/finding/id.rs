//! The ids of rules and findings. Mutes and scripts hold them, so none may ever change.

use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuleId(pub &'static str);

/// `crash-loop-1a2b3c4d`.
pub fn make_id<'a>(label: &str, key: impl IntoIterator<Item = &'a str>) -> String {
    let hash = text::stable_hash(key);
    format!("{label}-{:08x}", (hash >> 32) ^ (hash & 0xffff_ffff))
}
