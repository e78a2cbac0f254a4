//! Backups, without which there is no way back from a hub's upgrade.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    diagnosis::{
        finding::RuleId,
        preflight::inspection::{Check, Inspection},
    },
    kinds::acm::BACKUP_SCHEDULE,
    model::{Kind, Resource},
};

pub static CHECK: Check = Check {
    id: RuleId("preflight-backup"),
    name: "backups",
    summary: "A failing BackupSchedule, a Velero schedule whose latest backup failed, and a storage location that is unavailable",
    passed: "none is failing",
    skipped: "no Velero or hub backup was seen",
    run,
};

const BACKUP: Kind = Kind::from_static("Backup.velero.io");
const SCHEDULE: Kind = Kind::from_static("Schedule.velero.io");
const LOCATION: Kind = Kind::from_static("BackupStorageLocation.velero.io");

fn run(inspection: &mut Inspection<'_>) {
    let mut objects = [inspection.all(&BACKUP_SCHEDULE), inspection.all(&SCHEDULE), inspection.all(&LOCATION)].concat();
    objects.extend(latest_of_each_series(inspection.all(&BACKUP)));
    // With Velero installed and nothing set up, there is no backup to vouch for.
    inspection.applies = !objects.is_empty();
    let namespaces: BTreeSet<_> = objects.iter().map(|object| &object.id.namespace).collect();
    for namespace in namespaces {
        let velero = inspection.cluster.id(Kind::DEPLOYMENT, namespace, "velero");
        inspection.check_controller(&velero, "No backup is taken while it is down.");
    }
    for object in objects {
        let Some(phase) = object.condition(Resource::PHASE).filter(|phase| is_failure(&phase.status)) else { continue };
        let why = "An upgrade cannot be rolled back, so there may be nothing recent to restore from.";
        let remedy = "Repair it, and wait for one backup to complete.";
        inspection.reported(object, phase, &format!("is {}", phase.status), why, remedy);
    }
}

fn is_failure(phase: &str) -> bool {
    phase.contains("Failed") || matches!(phase, "BackupCollision" | "Unavailable")
}

/// Of those that have ended. A schedule's backups are named after it and their time, and all others are one series.
fn latest_of_each_series(mut backups: Vec<&Resource>) -> impl Iterator<Item = &Resource> {
    backups.retain(|backup| backup.phase() == "Completed" || is_failure(backup.phase()));
    backups.sort_by_key(|backup| backup.last_change());
    let is_time = |end: &str| end.bytes().all(|byte| byte.is_ascii_digit());
    let mut latest = BTreeMap::new();
    for backup in backups {
        let schedule = backup.id.name.rsplit_once('-').filter(|(_, end)| is_time(end)).map(|(schedule, _)| schedule);
        latest.insert((&backup.id.namespace, schedule), backup);
    }
    latest.into_values()
}

#[cfg(test)]
mod tests {
    use crate::{kinds::acm, model::Extent, testing::*};

    #[test]
    fn the_latest_backup_of_each_schedule_that_has_ended_must_have_completed() {
        let backup = |phase, second| json!({"metadata": {"creationTimestamp": at(second)}, "status": {"phase": phase}});
        let mut cluster = Cluster::fully_read();
        cluster.preflight("backup", &["skipped"]).observe(Observation::ListedIn(
            "hub".into(),
            super::BACKUP,
            Extent::Cluster,
        ));
        cluster.resource(&super::BACKUP, "ns/daily-20270101000000", &backup("PartiallyFailed", 0));
        cluster.resource(&super::BACKUP, "ns/daily-20270102000000", &backup("InProgress", 10));
        cluster.resource(&super::BACKUP, "ns/hourly-20270102000000", &backup("Completed", 20));
        cluster.preflight("backup", &["Backup daily-20270101000000 is PartiallyFailed"]);
        cluster
            .resource(&super::BACKUP, "ns/daily-20270102000000", &backup("Completed", 10))
            .preflight("backup", &["passed"]);
        cluster.resource(&acm::BACKUP_SCHEDULE, "ns/hub", &json!({"status": {"phase": "BackupCollision"}}));
        cluster.preflight("backup", &["BackupSchedule hub is BackupCollision"]);
    }
}
