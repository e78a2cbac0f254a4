//! Reads the objects that only the dashboard's tables need, after the findings are out.

use rayon::prelude::*;

use crate::{
    decode,
    model::{Kind, Name},
    source::files::{
        documents::{self, Object},
        objects::kinds::{api_version, declared_kind, holds_credentials},
        shared::SharedState,
        store::StoredFile,
    },
    text,
};

pub fn read(shared: &SharedState, files: &[(Name, StoredFile)]) {
    files.par_iter().for_each(|(cluster, file)| {
        // The scan of the same archive does not read these, so a broken one must not make the two differ in their gaps.
        let _ = file.open(&shared.spool).and_then(|input| {
            documents::read(input, None, |_| false, &mut |Object { head, json, .. }| {
                let Some(kind) = declared_kind(&head) else { return };
                let id = decode::identify(cluster, kind, &head["metadata"]);
                let is_secret = id.kind == Kind::SECRET || holds_credentials(id.kind.group(), "");
                if !is_secret
                    && !id.name.is_empty()
                    && shared.options.includes_namespace(&id.namespace)
                    && !shared.manifests.has(&id)
                {
                    let slot = shared.spool.put(json.as_bytes()).map_err(|error| text::reason(&error));
                    shared.manifests.insert(&id, api_version(&head), slot);
                }
            })
        });
    });
}
