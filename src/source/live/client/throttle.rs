//! Obeys Retry-After. It holds back only requests like the one that was refused, since one kind's watch cache can
//! refuse for ever while the rest of the server is well.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use http::{header::RETRY_AFTER, response::Parts};
use tokio::time::{Instant, sleep_until};

use super::url::{Endpoint, Url};

const LONGEST_WAIT: Duration = Duration::from_mins(1);

#[derive(Default)]
pub struct Throttle(Mutex<HashMap<Endpoint, Instant>>);

impl Throttle {
    pub fn observe(&self, url: &Url, response: &Parts) {
        let asked = response.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let seconds = match (response.status.as_u16(), asked) {
            (400.., Some(seconds)) => seconds,
            (429, None) => 1,
            _ => return,
        };
        if let Some(endpoint) = url.endpoint() {
            self.held_until().insert(endpoint, Instant::now() + Duration::from_secs(seconds).min(LONGEST_WAIT));
        }
    }

    /// Returns whether there was anything to wait for.
    pub async fn wait(&self, url: &Url) -> bool {
        let until = url.endpoint().and_then(|endpoint| self.held_until().get(&endpoint).copied());
        let Some(until) = until.filter(|until| *until > Instant::now()) else { return false };
        sleep_until(until).await;
        true
    }

    fn held_until(&self) -> MutexGuard<'_, HashMap<Endpoint, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
