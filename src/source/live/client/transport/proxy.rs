//! Chooses a proxy by Go's rules, so that whatever kubectl reaches, we reach the same way.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

pub fn choose(
    configured: Option<&str>,
    server: &Uri,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>, String> {
    let variable = |name: &str| {
        [name.to_owned(), name.to_lowercase()]
            .iter()
            .find_map(|name| environment(name).filter(|value| !value.is_empty()))
    };
    let is_plain = server.scheme_str() == Some("http");
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let port = server.port_u16().unwrap_or(if is_plain { 80 } else { 443 });
    let is_local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let is_exempt = is_local
        || variable("NO_PROXY").is_some_and(|list| {
            list.to_lowercase().split(',').any(|entry| no_proxy_matches(entry.trim(), &host, port))
        });

    let proxy = match configured {
        Some(proxy) if !proxy.is_empty() => Some(proxy.to_owned()),
        _ if is_exempt => None,
        _ => variable(if is_plain { "HTTP_PROXY" } else { "HTTPS_PROXY" }),
    };
    let Some(proxy) = proxy else { return Ok(None) };
    let proxy = if proxy.contains("://") { proxy } else { format!("http://{proxy}") };
    proxy.parse().map(Some).map_err(|error| format!("has a proxy address that is not valid: {error}"))
}

fn no_proxy_matches(entry: &str, host: &str, port: u16) -> bool {
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        // The colons of an IPv6 address do not set off a port.
        _ if entry.parse::<IpAddr>().is_ok() => entry,
        Some((name, only_port)) if only_port.parse() == Ok(port) => name,
        Some(_) => return false,
        None => entry,
    };
    if let Ok(exempt) = name.trim_matches(['[', ']']).parse::<IpAddr>() {
        return address == Some(exempt);
    }
    match name.strip_prefix('*').unwrap_or(name) {
        "" => entry == "*",
        subdomains if subdomains.starts_with('.') => host.ends_with(subdomains),
        domain => host == domain || host.ends_with(&format!(".{domain}")),
    }
}

#[cfg(test)]
mod tests {
    fn proxy(configured: Option<&str>, server: &str, no_proxy: &str) -> Option<String> {
        let environment = |name: &str| match name {
            "https_proxy" => Some("secure:3128".to_owned()),
            "HTTP_PROXY" => Some("http://plain:3128".to_owned()),
            "no_proxy" => Some(no_proxy.to_owned()),
            _ => None,
        };
        super::choose(configured, &server.parse().unwrap(), environment).unwrap().map(|proxy| proxy.to_string())
    }

    #[test]
    fn no_proxy_reads_as_in_kubectl() {
        for (server, no_proxy, is_direct) in [
            ("https://api.example.com:6443", "example.com,", true),
            ("https://example.com", ".example.com", false),
            ("https://api.example.com", " *.Example.com", true),
            ("https://badexample.com", "example.com", false),
            ("https://api.example.com:6443", "example.com:443", false),
            ("https://api.example.com:6443", "example.com:6443", true),
            ("https://192.0.2.7:6443", "192.0.2.0/24", true),
            ("https://[2001:db8::1]:6443", "2001:db8::1", true),
            ("https://api.example.com", "*", true),
            ("https://api.example.com", ",", false),
            ("https://127.0.0.1:6443", "", true),
        ] {
            assert_eq!(proxy(None, server, no_proxy).is_none(), is_direct, "{server} with {no_proxy}");
        }
    }

    #[test]
    fn the_kubeconfig_wins_and_the_scheme_picks_the_variable() {
        assert_eq!(proxy(Some("socks5://own:1080"), "https://a.example", "*").unwrap(), "socks5://own:1080/");
        assert_eq!(proxy(None, "https://a.example", "").unwrap(), "http://secure:3128/");
        assert_eq!(proxy(None, "http://a.example", "").unwrap(), "http://plain:3128/");
    }
}
