//! Loads a user's credentials, from wherever the kubeconfig says that they are.

use kube::config::AuthInfo;
use secrecy::ExposeSecret;

use super::{
    error::ConnectError,
    exec::{self, Prompting},
    oidc,
};
use crate::model::Time;

/// Leaves `user` with a token or a certificate, and returns when that expires. An OIDC token is refreshed only with a `turn`.
pub(super) async fn load(
    user: &mut AuthInfo,
    turn: Option<oidc::Turn>,
    prompting: Prompting,
) -> Result<Option<Time>, ConnectError> {
    // kubectl takes an empty field as an absent one.
    user.token.take_if(|token| token.expose_secret().is_empty());
    for field in [
        &mut user.token_file,
        &mut user.username,
        &mut user.client_certificate,
        &mut user.client_certificate_data,
        &mut user.impersonate,
    ] {
        field.take_if(|text| text.is_empty());
    }
    if user.impersonate.is_none() && user.impersonate_groups.as_ref().is_some_and(|groups| !groups.is_empty()) {
        return Err(ConnectError::new("a group cannot be impersonated without a user", "Pass --as USER as well."));
    }
    read_token_file(user)?;
    let plugin = user.exec.take();
    if let Some(provider) = user.auth_provider.take_if(|provider| provider.name == "oidc") {
        let (token, expiry) = oidc::id_token(provider.config, turn).await?;
        user.token = Some(token.into());
        return Ok(expiry);
    }
    let has_certificate = user.client_certificate.is_some() || user.client_certificate_data.is_some();
    match plugin {
        Some(plugin) if user.token.is_none() && user.username.is_none() && !has_certificate => {
            exec::authenticate(&plugin, prompting, user).await
        }
        _ => Ok(None),
    }
}

/// kube would keep the file's final newline, which makes every request invalid.
fn read_token_file(user: &mut AuthInfo) -> Result<(), ConnectError> {
    let Some(path) = user.token_file.take() else { return Ok(()) };
    match std::fs::read_to_string(&path) {
        Ok(token) => user.token = Some(token.trim().to_owned().into()),
        Err(_) if user.token.is_some() => {}
        Err(error) => {
            return Err(ConnectError::new(
                format!("cannot read the token file {path}: {error}"),
                "Check tokenFile in the kubeconfig.",
            ));
        }
    }
    Ok(())
}
