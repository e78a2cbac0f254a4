//! The alerts that are firing, from OpenShift's Thanos Querier or from the Prometheus operator's servers.

use std::{sync::Arc, time::Duration};

use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::{PAUSE_AFTER_FAILURE, TIME_LIMIT};
use crate::{
    decode,
    kinds::wire::{items, word},
    model::{Alert, Name, Observation},
    source::live::{
        client::{Api, JSON, Url},
        reporter::Reporter,
        watch::get,
    },
};

const INTERVAL: Duration = Duration::from_mins(1);
const SERVER_LIMIT: usize = 3;

enum Server {
    /// The API server's proxy does not pass the user's token on, and OpenShift's monitoring demands one.
    Route {
        host: Name,
        authority: String,
    },
    Service {
        namespace: Name,
    },
}

pub async fn poll(api: Arc<Api>, reporter: Reporter, once: bool) {
    let mut servers = Vec::new();
    let mut last_sent = Vec::new();
    loop {
        if servers.is_empty() {
            servers = find_servers(&api).await;
        }
        let mut alerts = Vec::new();
        for server in std::mem::take(&mut servers) {
            if let Some(own) = read(&api, &server).await {
                alerts.extend(own);
                servers.push(server);
            }
        }
        if alerts != last_sent {
            last_sent.clone_from(&alerts);
            reporter.send(Observation::Alerts(api.cluster.clone(), alerts)).await;
        }
        if once {
            return;
        }
        sleep(if servers.is_empty() { PAUSE_AFTER_FAILURE } else { INTERVAL }).await;
    }
}

async fn find_servers(api: &Api) -> Vec<Server> {
    let read = async |url: Url| get::<Value>(api, &url, JSON).await.unwrap_or_default();
    let routes = Url::collection("route.openshift.io/v1", Some("openshift-monitoring"), "routes");
    let route = read(routes.segment("thanos-querier")).await;
    if let Some(host) = word(&route["status"]["ingress"][0]["host"]) {
        let managed = Url::collection("v1", Some("openshift-config-managed"), "configmaps");
        let bundle = read(managed.segment("default-ingress-cert")).await;
        let authority = bundle["data"]["ca-bundle.crt"].as_str().unwrap_or_default().to_owned();
        return vec![Server::Route { host, authority }];
    }
    let services =
        read(Url::collection("v1", None, "services").with("fieldSelector", "metadata.name=prometheus-operated")).await;
    let namespaces = items(&services["items"]).filter_map(|service| word(&service["metadata"]["namespace"]));
    namespaces.take(SERVER_LIMIT).map(|namespace| Server::Service { namespace }).collect()
}

async fn read(api: &Api, server: &Server) -> Option<Vec<Alert>> {
    api.admit().await;
    let answer = async {
        match server {
            Server::Route { host, authority } => api.fetch_from_route(host, authority, "/api/v1/alerts").await,
            Server::Service { namespace } => {
                let service = Url::collection("v1", Some(namespace), "services").segment("prometheus-operated:9090");
                api.fetch(&["proxy", "api", "v1", "alerts"].into_iter().fold(service, Url::segment), JSON).await
            }
        }
    };
    let body = timeout(TIME_LIMIT, answer).await.ok()?.ok()?;
    Some(decode::alerts(&api.cluster, &serde_json::from_slice(&body).ok()?))
}
