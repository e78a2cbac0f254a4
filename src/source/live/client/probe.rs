//! Detects outages. During one, the probe is the only request that is sent, so everything shares its back-off.

use std::{sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};

use super::{
    api::{Api, JSON},
    budget::{self, back_off},
    failure::Failure,
    login::ConnectError,
    url::Url,
};
use crate::{
    model::{ConnectionState, Observation},
    source::Outlet,
};

/// A quiet watch looks the same as a dead server, so the server is probed this often.
const HEARTBEAT: Duration = Duration::from_secs(10);
const PROBE_TIMEOUT: Duration = Duration::from_secs(8);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(5);
/// A server that has only just started refuses everyone until it has loaded its roles.
const TRIES_WHILE_FORBIDDEN: u32 = 4;

pub async fn monitor(api: Arc<Api>, outlet: Outlet) {
    loop {
        api.budget.acquire().await;
        let mut outcome = check(&api).await;
        let expires_soon = api.session().renew_at.is_some_and(|expiry| expiry <= api.now() + HEARTBEAT * 2);
        // If loading the credentials again is enough, no outage is reported.
        if (expires_soon || outcome.as_ref().is_err_and(is_login_failure)) && api.renew().await.is_ok() {
            api.budget.acquire().await;
            outcome = check(&api).await;
        }
        if let Err(failure) = outcome {
            api.set_up(false);
            wait_for_recovery(&api, failure, &outlet).await;
            api.budget.surge(budget::SURGE_DURATION);
            api.set_up(true);
        }
        outlet.send(Observation::Connection(api.cluster.clone(), ConnectionState::Live)).await;
        sleep(Duration::from_millis(500)).await;
        let _ = timeout(HEARTBEAT, api.probe_wakeup.notified()).await;
    }
}

async fn wait_for_recovery(api: &Api, mut failure: Failure, outlet: &Outlet) {
    let since = api.now();
    let mut renewal = Ok(());
    let mut refusals = 0;
    for failures in 1.. {
        let pause = back_off(FIRST_RETRY, LONGEST_RETRY, failures);
        let (why, advice) = match renewal {
            Ok(()) => describe(api, &failure),
            Err(ConnectError { why, advice }) => (why, advice),
        };
        let down = ConnectionState::Down { since, why, advice, retry_at: api.now() + pause };
        outlet.send(Observation::Connection(api.cluster.clone(), down)).await;
        sleep(pause).await;
        renewal = if is_login_failure(&failure) { api.renew().await } else { Ok(()) };
        // A connection that is dead would be used again until its ping had timed out.
        api.session().transport.reconnect();
        api.budget.acquire().await;
        match request_api_root(api).await {
            Ok(()) => return,
            Err(refusal) if refusal.code() == Some(403) && !is_login_failure(&refusal) => {
                refusals += 1;
                if refusals == TRIES_WHILE_FORBIDDEN {
                    return;
                }
            }
            Err(other) => failure = other,
        }
    }
}

/// A user who is logged in but may not read `/api` still counts as connected.
pub async fn check(api: &Api) -> Result<(), Failure> {
    match request_api_root(api).await {
        Err(failure) if failure.code() == Some(403) && !is_login_failure(&failure) => Ok(()),
        other => other,
    }
}

/// Any logged-in user may read `/api`, and nobody else, so it tests the login too.
async fn request_api_root(api: &Api) -> Result<(), Failure> {
    match timeout(api.time_limit(PROBE_TIMEOUT), api.fetch(&Url::top("/api"), JSON))
        .await
        .unwrap_or(Err(Failure::TimedOut))
    {
        Ok(_) | Err(Failure::Status(404 | 429, _)) => Ok(()),
        Err(failure) => Err(failure),
    }
}

fn is_login_failure(failure: &Failure) -> bool {
    match failure {
        // A client certificate is refused during the handshake, and a new login may bring a new authority.
        Failure::Status(401, _) | Failure::Certificate(_) => true,
        Failure::Status(403, message) => message.contains("system:anonymous") || message.contains("impersonate"),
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
        Failure::Certificate(problem) => (
            format!("no secure connection to {server}: {problem}"),
            "Check the kubeconfig's certificates. --insecure-skip-tls-verify leaves out the check of the server's.",
        ),
        _ => (
            format!("cannot reach {server}: {failure}"),
            "Check that the API server is up, and any VPN or proxy; or choose another cluster with --context (:ctx in the dashboard).",
        ),
    };
    (why, advice.to_owned())
}
