//! Claims, volumes, their classes and their attachments.

use crate::{
    kinds::{
        generic::{add_reference, custom, failed_phase, set_phase, with_body},
        spec::{
            Behaviour,
            KindScope::{Cluster, Namespace},
            KindSpec,
            WatchPolicy::{InScope, OnRequest},
        },
        wire::{RawObject, timestamp, word},
    },
    model::{
        Kind, Relation, Resource,
        api::{Claim, StorageClass, Volume},
    },
};

pub const CLAIM: Kind = Kind::from_static("PersistentVolumeClaim");
pub const VOLUME: Kind = Kind::from_static("PersistentVolume");
pub const STORAGE_CLASS: Kind = Kind::from_static("StorageClass.storage.k8s.io");
pub const ATTACHMENT: Kind = Kind::from_static("VolumeAttachment.storage.k8s.io");

pub fn kinds() -> Vec<KindSpec> {
    let spec =
        |kind, plural, scope, watch, behaviour| KindSpec::new(kind, "v1", plural, scope, behaviour).watched(watch);
    let volume = Behaviour { health: failed_phase, ..with_body::<Volume>() };
    vec![
        spec(CLAIM, "persistentvolumeclaims", Namespace, InScope, with_body::<Claim>())
            .abbreviated("PVC")
            .known_as(&["pvc"]),
        spec(VOLUME, "persistentvolumes", Cluster, OnRequest, volume).abbreviated("PV").known_as(&["pv"]),
        spec(STORAGE_CLASS, "storageclasses", Cluster, OnRequest, with_body::<StorageClass>()).known_as(&["sc"]),
        spec(ATTACHMENT, "volumeattachments", Cluster, OnRequest, custom(decode_attachment, failed_phase)),
    ]
}

fn decode_attachment(RawObject { spec, status, .. }: &RawObject, attachment: &mut Resource) {
    add_reference(attachment, Relation::Serves, VOLUME, "", word(&spec["source"]["persistentVolumeName"]));
    if let Some(error) = [&status["attachError"], &status["detachError"]].into_iter().find(|error| error.is_object()) {
        set_phase(attachment, Some("Failed".into()), error, timestamp(&error["time"]));
    }
}
