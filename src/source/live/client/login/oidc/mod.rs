//! `auth-provider: oidc`. A refresh token can often be spent only once, so the new one is saved, as kubectl saves it.

mod issuer;
mod token_file;

use std::{collections::HashMap, fs::File, path::PathBuf};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use chrono::{TimeDelta, Utc};
use kube::config::AuthInfo;
use tokio::sync::{Mutex, MutexGuard};

use super::error::ConnectError;
use crate::model::Time;
use token_file::TokenFile;

/// A little more than the notice at which the probe has the credentials loaded again.
const EXPIRY_MARGIN: TimeDelta = TimeDelta::seconds(30);

static REFRESHING: Mutex<()> = Mutex::const_new(());

type Settings = HashMap<String, String>;

/// The sole right to refresh the tokens in these files, within this process and among all that run ktriage.
pub(super) struct Turn {
    files: Vec<PathBuf>,
    _locks: Vec<File>,
    _guard: MutexGuard<'static, ()>,
}

impl Turn {
    pub(super) async fn take(files: &[PathBuf]) -> Self {
        let guard = REFRESHING.lock().await;
        let paths = files.to_vec();
        let locks = tokio::task::spawn_blocking(move || token_file::lock_all(&paths)).await.unwrap_or_default();
        Self { files: files.to_vec(), _locks: locks, _guard: guard }
    }
}

/// To be called before the program ends, so that no token is left spent and not saved.
pub async fn finish_saving_tokens() {
    drop(REFRESHING.lock().await);
}

pub(super) fn needs_refresh(user: &AuthInfo) -> bool {
    let Some(provider) = user.auth_provider.as_ref().filter(|provider| provider.name == "oidc") else { return false };
    let expiry = setting(&provider.config, "id-token").and_then(expiry_of);
    expiry.is_none_or(|expiry| expiry < Utc::now() + EXPIRY_MARGIN)
}

/// The token to send, and when it expires.
pub(super) async fn id_token(settings: Settings, turn: Option<Turn>) -> Result<(String, Option<Time>), ConnectError> {
    let stored = setting(&settings, "id-token").unwrap_or_default().to_owned();
    let expiry = expiry_of(&stored);
    let Some(turn) = turn.filter(|_| expiry.is_none_or(|expiry| expiry < Utc::now() + EXPIRY_MARGIN)) else {
        return Ok((stored, expiry));
    };
    // As a task of its own, it goes on to save the token even if its caller gives up.
    let refreshed = tokio::spawn(async move { refresh(&settings, &turn).await }).await;
    match refreshed.unwrap_or_else(|error| Err(error.to_string())) {
        Ok(token) => Ok((token.clone(), expiry_of(&token))),
        Err(_) if expiry.is_some_and(|expiry| expiry > Utc::now()) => Ok((stored, expiry)),
        Err(why) => Err(ConnectError::new(
            format!("the OIDC login has expired, and {why}"),
            "Run a kubectl command to renew it, or log in again.",
        )),
    }
}

async fn refresh(settings: &Settings, turn: &Turn) -> Result<String, String> {
    let spent = setting(settings, "refresh-token").ok_or("it has no refresh-token")?;
    let file = TokenFile::holding(spent, &turn.files)
        .map_err(|why| format!("was not renewed, since the new token could not be saved: {why}"))?;
    let tokens = issuer::exchange(settings, spent).await.map_err(|why| format!("cannot be renewed: {why}"))?;
    let changes = [("refresh-token", &tokens.refresh_token), ("id-token", &tokens.id_token)];
    let changes = changes
        .into_iter()
        .filter_map(|(key, new)| Some((key, setting(settings, key)?, new.as_deref().filter(|new| !new.is_empty())?)));
    file.replace(changes).map_err(|error| format!("the new token could not be saved: {error}"))?;
    tokens.id_token.ok_or_else(|| "its issuer gave no new id_token".to_owned())
}

fn setting<'a>(settings: &'a Settings, key: &str) -> Option<&'a str> {
    settings.get(key).map(String::as_str).filter(|value| !value.is_empty())
}

fn expiry_of(jwt: &str) -> Option<Time> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    let seconds = serde_json::from_slice::<serde_json::Value>(&claims).ok()?["exp"].as_f64()?;
    Time::UNIX_EPOCH
        .checked_add_signed(TimeDelta::from_std(std::time::Duration::try_from_secs_f64(seconds).ok()?).ok()?)
}
