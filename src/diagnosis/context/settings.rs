//! The addresses that a container is given in its variables and arguments.

use crate::{
    analysis::call::{self, Address},
    model::api::ContainerSpec,
};

/// A setting whose name ends like this holds a host, even with no port or scheme.
const HOST_SETTINGS: [&str; 5] = ["_host", "-host", "_hostname", "_addr", "_address"];
/// A setting with this in its name is no address to call.
const NOT_PEERS: [&str; 8] = ["no_proxy", "image", "listen", "bind", "advertise", "external", "public", "user"];

/// Each with the name of its variable or flag.
pub fn configured_addresses(container: &ContainerSpec) -> Vec<(&str, Address<'_>)> {
    let variables = container.env.iter().map(|variable| (&*variable.name, &*variable.value));
    let words = container.command.iter().chain(container.args.iter()).filter(|word| !word.contains(' '));
    let flags = words.map(|word| word.split_once('=').unwrap_or(("argument", word)));
    let mut found = Vec::new();
    for (setting, value) in
        variables.chain(flags).filter(|(_, value)| !value.is_empty() && !value.contains(['$', '{', ' ']))
    {
        let name = setting.to_ascii_lowercase();
        if !NOT_PEERS.iter().any(|part| name.contains(part)) {
            let holds_host = HOST_SETTINGS.iter().any(|ending| name.ends_with(ending));
            found.extend(
                value.split(',').filter_map(|item| address(item, holds_host)).map(|address| (setting, address)),
            );
        }
    }
    found
}

fn address(value: &str, holds_host: bool) -> Option<Address<'_>> {
    if let Some((scheme, rest)) = value.split_once("://") {
        // What follows these is a bucket or a path.
        let has_host =
            !matches!(scheme, "s3" | "s3a" | "gs" | "file" | "unix" | "docker" | "oci" | "sqlite" | "spiffe");
        let first = call::addresses(&value[scheme.len()..]).into_iter().next();
        return first.filter(|_| has_host && !rest.starts_with('/'));
    }
    let (host, port) = match value.split_once(':') {
        Some((host, port)) if port.len() > 1 && port.parse::<u16>().is_ok() => (host, Some(port)),
        None if holds_host || value.contains(".svc") => (value, None),
        _ => return None,
    };
    let is_name = host.starts_with(|c: char| c.is_ascii_lowercase())
        && host.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-._".contains(&byte));
    if is_name { Some(Address { host, port }) } else { None }
}
