//! The list of checks. Each file has those about one part of a cluster, with their wording and their tests.

mod admission;
mod backups;
mod budgets;
mod certificates;
mod hub;
mod nodes;
mod olm;
mod platform;
mod versions;

use super::inspection::Check;

pub static CHECKS: &[&Check] = &[
    &platform::EARLIER_UPGRADE,
    &platform::OPERATORS,
    &platform::POOLS,
    &nodes::CHECK,
    &budgets::CHECK,
    &admission::WEBHOOKS,
    &admission::API_SERVICES,
    &olm::CATALOGS,
    &olm::OPERATORS,
    &olm::PLANS,
    &versions::MAXIMUM_VERSIONS,
    &versions::REMOVED_APIS,
    &certificates::CHECK,
    &hub::CHECK,
    &backups::CHECK,
];

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    #[test]
    fn the_documented_table_is_generated_from_the_list() {
        let mut table = "\n| Check | Finds |\n|---|---|\n".to_owned();
        for check in super::CHECKS {
            writeln!(table, "| `{}` | {} |", check.id.0, check.summary).unwrap();
        }
        crate::testing::expect_generated("docs/preflight.md", &(table + "\n"));
    }
}
