//! Watches over the connection. During an outage its probe is the only request, so all else shares one back-off.

use std::{sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};

use super::{
    api::{Api, Failure, JSON, Url},
    budget::{self, back_off},
};
use crate::{
    model::{ConnectionState, Observation},
    source::Outlet,
};

/// A quiet watch says nothing of whether the server is there, so it is asked.
const HEARTBEAT: Duration = Duration::from_secs(10);
const PROBE_TIMEOUT: Duration = Duration::from_secs(8);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(5);
/// A server that has only just started refuses everyone until it has loaded its roles.
const TRIES_WHILE_FORBIDDEN: u32 = 4;

pub async fn monitor(api: Arc<Api>, outlet: Outlet) {
    loop {
        api.budget.acquire().await;
        let mut outcome = probe(&api).await;
        let is_due = api.session().renew_at.is_some_and(|expiry| expiry <= api.now() + HEARTBEAT * 2);
        // Credentials that can be renewed in silence are no outage.
        if (is_due || outcome.as_ref().is_err_and(is_about_login)) && api.renew().await.is_ok() {
            api.budget.acquire().await;
            outcome = probe(&api).await;
        }
        if let Err(failure) = outcome {
            api.set_up(false).await;
            wait_for_return(&api, failure, &outlet).await;
            api.budget.surge(budget::SURGE);
            api.set_up(true).await;
        }
        outlet.send(Observation::Connection(api.cluster.clone(), ConnectionState::Live)).await;
        sleep(Duration::from_millis(500)).await;
        let _ = timeout(HEARTBEAT, api.doubt.notified()).await;
    }
}

async fn wait_for_return(api: &Api, mut failure: Failure, outlet: &Outlet) {
    let since = api.now();
    let (mut renewal, mut refusals) = (Ok(()), 0);
    for failures in 1.. {
        let pause = back_off(FIRST_RETRY, LONGEST_RETRY, failures);
        let (why, advice) = renewal
            .err()
            .map_or_else(|| describe(api, &failure), |error: super::ConnectError| (error.why, error.advice));
        outlet
            .send(Observation::Connection(
                api.cluster.clone(),
                ConnectionState::Down { since, why, advice, retry_at: api.now() + pause },
            ))
            .await;
        sleep(pause).await;
        renewal = if is_about_login(&failure) { api.renew().await } else { Ok(()) };
        api.budget.acquire().await;
        match ask(api).await {
            Ok(()) => return,
            Err(refusal) if refusal.code() == Some(403) && !is_about_login(&refusal) => {
                refusals += 1;
                if refusals == TRIES_WHILE_FORBIDDEN {
                    return;
                }
            }
            Err(other) => failure = other,
        }
    }
}

pub async fn probe(api: &Api) -> Result<(), Failure> {
    match ask(api).await {
        Err(failure) if failure.code() == Some(403) && !is_about_login(&failure) => Ok(()),
        other => other,
    }
}

/// Any logged-in user may read `/api`, and nobody else, so it tests the login too.
async fn ask(api: &Api) -> Result<(), Failure> {
    match timeout(PROBE_TIMEOUT, api.fetch(&Url::top("/api"), JSON)).await.unwrap_or(Err(Failure::TimedOut)) {
        Ok(_) | Err(Failure::Status(404 | 429, _)) => Ok(()),
        Err(failure) => Err(failure),
    }
}

fn is_about_login(failure: &Failure) -> bool {
    match failure {
        Failure::Status(401, _) => true,
        Failure::Status(403, message) => message.contains("system:anonymous") || message.contains("impersonate"),
        // A client certificate is refused during the handshake, and a new login may bring a new authority.
        Failure::Unreachable(cause) => cause.to_lowercase().contains("certificate"),
        _ => false,
    }
}

/// What is wrong, and what to do about it.
pub fn describe(api: &Api, failure: &Failure) -> (String, String) {
    let server = &api.session().server;
    let (why, advice) = match failure {
        Failure::Status(401, _) => (
            format!("login expired or not accepted by {server}"),
            "Log in again, for example with oc login in another window.",
        ),
        Failure::Status(403, message) if message.contains("impersonate") => {
            (message.clone(), "Leave out --as, or use an account that may impersonate.")
        }
        Failure::Status(403, _) => {
            (format!("not logged in to {server}"), "Log in, for example with oc login in another window.")
        }
        _ if is_about_login(failure) => (
            format!("cannot trust {server}: {failure}"),
            "Check the kubeconfig's certificates, or pass --insecure-skip-tls-verify.",
        ),
        _ => (
            format!("cannot reach {server}: {}", lower_first(&failure.to_string())),
            "Check that the API server is up, and any VPN or proxy; or choose another cluster with --context.",
        ),
    };
    (why, advice.to_owned())
}

fn lower_first(text: &str) -> String {
    text.strip_prefix("Connection").map_or_else(|| text.to_owned(), |rest| format!("connection{rest}"))
}
