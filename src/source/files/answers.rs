//! Answers the dashboard's requests from what has been kept of the files.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;

use super::{shared::SharedState, store::HeldKind};
use crate::{
    decode::TableMaker,
    grep::Grep,
    kinds::{
        self, admission,
        wire::{items, text},
    },
    model::{
        ApiResource, Gap, GapReason, GapSubject, Kind, Manifest, Name, ObjectRef, Observation, Request, SearchEvent,
        SearchRequest, TableEvent, TableRequest,
    },
};

pub fn answer(shared: &Arc<SharedState>, request: Request) {
    match request {
        Request::Manifest(wanted) => {
            let manifest = shared.manifests.get(&shared.spool, &wanted.object);
            shared.send(Observation::Manifest(wanted.object, manifest));
        }
        Request::LogPage(wanted) => {
            let page = shared.log_pages.find(&shared.spool, &wanted);
            shared.send(Observation::LogPage(wanted.into(), page));
        }
        Request::Table(requests) => {
            for request in requests {
                when_loaded(shared, move |shared| send_table(shared, &request));
            }
        }
        Request::Search(request) => {
            let serial = shared.begin_search();
            if let Some(request) = request {
                when_loaded(shared, move |shared| search(shared, &request, serial));
            }
        }
        Request::Older(_) | Request::Focus(_) | Request::Follow(..) | Request::Hurry(_) | Request::Playback(_) => {}
    }
}

/// On a thread of its own, so that an object or a page can be fetched meanwhile.
fn when_loaded(shared: &Arc<SharedState>, work: impl FnOnce(&SharedState) + Send + 'static) {
    let shared = shared.clone();
    std::thread::spawn(move || {
        shared.await_loading();
        work(&shared);
    });
}

/// Tells each cluster's kinds: those that it has objects of, and those that its CRDs define.
pub fn send_kinds(shared: &SharedState) {
    let mut clusters = BTreeMap::<Name, BTreeMap<Kind, ApiResource>>::new();
    for HeldKind { cluster, kind, api_version, is_namespaced } in shared.manifests.kinds() {
        let plural = kinds::guess_plural(kind.name());
        let guessed = ApiResource { kind: kind.clone(), api_version, plural, short_names: Vec::new(), is_namespaced };
        let resource = kinds::find(&kind).map_or(guessed, kinds::KindSpec::api_resource);
        clusters.entry(cluster).or_default().insert(kind, resource);
    }
    for (cluster, mut kinds) in clusters {
        for definition in shared.manifests.all(&shared.spool, &cluster, &admission::CRD).flatten() {
            let mut defined = defined_by(&definition);
            if let Some(held) = kinds.remove(&defined.kind) {
                defined.api_version = held.api_version;
            }
            kinds.insert(defined.kind.clone(), defined);
        }
        shared.send(Observation::Served(cluster, kinds.into_values().collect()));
    }
}

fn defined_by(definition: &Value) -> ApiResource {
    let (spec, names) = (&definition["spec"], &definition["spec"]["names"]);
    let group = text(&spec["group"]);
    ApiResource {
        kind: Kind::new(&group, &text(&names["kind"])),
        api_version: format!("{group}/{}", text(&spec["versions"][0]["name"])),
        plural: text(&names["plural"]).to_string(),
        short_names: items(&names["shortNames"]).map(|name| text(name).to_string()).collect(),
        is_namespaced: spec["scope"] == "Namespaced",
    }
}

fn send_table(shared: &SharedState, request: &Arc<TableRequest>) {
    let TableRequest { cluster, resource, .. } = &**request;
    let name = format!("{}.{}", resource.plural, resource.kind.group()).into();
    let id = ObjectRef { cluster: cluster.clone(), kind: admission::CRD, name, ..ObjectRef::default() };
    let definition: Option<Value> = match shared.manifests.get(&shared.spool, &id) {
        Manifest::Json(json) => serde_json::from_str(&json).ok(),
        Manifest::NotFound | Manifest::Unreadable(_) => None,
    };
    let mut maker = TableMaker::new(request, definition.as_ref());
    let mut problem = None;
    for object in shared.manifests.all(&shared.spool, cluster, &resource.kind) {
        match object {
            Ok(object) => maker.add(&object),
            Err(why) => problem = Some(GapReason::from(why)),
        }
    }
    let part = maker.finish();
    let problem = problem.or(part.rows.is_empty().then_some(GapReason::NotCollected));
    let end = problem.map_or(TableEvent::Listed(Name::default()), |reason| TableEvent::Unread(Name::default(), reason));
    for event in [TableEvent::Rows(part), end] {
        shared.send(Observation::Table(request.clone(), event));
    }
}

fn search(shared: &SharedState, request: &Arc<SearchRequest>, serial: u64) {
    let Ok(grep) = Grep::new(&request.query) else { return };
    let send = |event| shared.send(Observation::Search(request.clone(), event));
    let streams = shared.log_pages.streams();
    let progress = |done| SearchEvent::Progress { cluster: Name::default(), done, total: streams.len() };
    for (done, stream) in streams.iter().enumerate() {
        send(progress(done));
        let mut grep = grep.clone();
        for batch in shared.log_pages.batches(&shared.spool, stream) {
            match batch.map(|lines| grep.feed(&lines)) {
                _ if !shared.is_latest_search(serial) => return,
                Ok(found) if found.is_empty() => {}
                Ok(found) => send(SearchEvent::Found(stream.clone(), found)),
                Err(why) => send(SearchEvent::Unread(Gap::new(GapSubject::Log(stream.container.clone()), why))),
            }
        }
    }
    send(progress(streams.len()));
}
