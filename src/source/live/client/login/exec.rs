//! Runs a credential plugin once. kube would run it three times, with no time limit, on the dashboard's terminal.

use std::{io::IsTerminal, process::Stdio, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

use super::error::ConnectError;
use crate::model::Time;

const TIME_LIMIT: Duration = Duration::from_secs(20);
/// Long enough to finish a login in a browser.
const INTERACTIVE_TIME_LIMIT: Duration = Duration::from_mins(5);

/// Whether a credential plugin may use the terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompting {
    Allowed,
    Never,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Credential,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Credential {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Time>,
}

/// Puts the plugin's credential into `user`, and returns when it expires.
pub(super) async fn authenticate(
    plugin: &ExecConfig,
    prompting: Prompting,
    user: &mut AuthInfo,
) -> Result<Option<Time>, ConnectError> {
    let program = plugin.command.as_deref().unwrap_or_default();
    let fail = |problem: String| {
        let advice =
            plugin.install_hint.as_deref().unwrap_or("Run a kubectl command in another window to log in again.");
        ConnectError::new(format!("the credential plugin \"{program}\" {problem}"), advice)
    };
    let interactive = prompting == Prompting::Allowed
        && plugin.interactive_mode != Some(ExecInteractiveMode::Never)
        && std::io::stdin().is_terminal();
    let request = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive, "cluster": plugin.cluster}});

    let mut command = Command::new(program);
    command
        .args(plugin.args.iter().flatten())
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdout(Stdio::piped())
        .kill_on_drop(true);
    command.envs(plugin.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value"))));
    if !interactive {
        // Outside the foreground process group, it cannot read keys even by opening the terminal itself.
        command.stdin(Stdio::null()).stderr(Stdio::piped()).process_group(0);
    }
    let child = command.spawn().map_err(|error| fail(format!("cannot be run: {error}")))?;
    let limit = if interactive { INTERACTIVE_TIME_LIMIT } else { TIME_LIMIT };
    let output = tokio::time::timeout(limit, child.wait_with_output())
        .await
        .map_err(|_| fail(format!("gave no answer in {} s", limit.as_secs())))?;
    let output = output.map_err(|error| fail(format!("failed: {error}")))?;
    if !output.status.success() {
        return Err(fail(format!("failed ({}) {}", output.status, String::from_utf8_lossy(&output.stderr).trim())));
    }

    // The parser's own message could quote the credential.
    let credential = serde_json::from_slice::<ExecCredential>(&output.stdout)
        .map_err(|_| fail("did not print an ExecCredential".to_owned()))?
        .status;
    user.token = credential.token.map(Into::into);
    if let Some((certificate, key)) = credential.client_certificate_data.zip(credential.client_key_data) {
        user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
        user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
    }
    Ok(credential.expiration_timestamp)
}
