//! The paths and queries of requests.

use std::fmt::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Every part is percent-encoded, so a name from the cluster cannot change the path or the query.
#[derive(Clone, Debug)]
pub struct Url {
    text: String,
    is_secret: bool,
    /// The API version and the plural, if it is about objects.
    resource: Option<String>,
}

/// Requests that the server handles in the same way, whatever their namespace and name.
#[derive(PartialEq, Eq, Hash)]
pub struct Endpoint {
    resource: String,
    is_watch: bool,
    is_log: bool,
}

impl Url {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

    /// `/api/v1` or `/apis/GROUP/VERSION`.
    pub fn group(api_version: &str) -> Self {
        let root = Self::top(if api_version.contains('/') { "/apis" } else { "/api" });
        api_version.splitn(2, '/').fold(root, Url::segment)
    }

    pub fn top(path: &'static str) -> Self {
        Self { text: path.to_owned(), is_secret: false, resource: None }
    }

    pub fn collection(api_version: &str, namespace: Option<&str>, plural: &str) -> Self {
        let group = Self::group(api_version);
        let parent = match namespace.filter(|namespace| !namespace.is_empty()) {
            Some(namespace) => group.segment("namespaces").segment(namespace),
            None => group,
        };
        let resource = Some(format!("{api_version}/{plural}"));
        Self { is_secret: plural.eq_ignore_ascii_case("secrets"), resource, ..parent.segment(plural) }
    }

    pub fn segment(mut self, name: &str) -> Self {
        // Dots alone would be a step up the path, and no object has such a name.
        let name = if name.bytes().all(|byte| byte == b'.') { "-" } else { name };
        let _ = write!(self.text, "/{}", utf8_percent_encode(name, Self::RESERVED));
        self
    }

    /// With the slash that asks a file server for a list.
    pub fn folder(mut self) -> Self {
        self.text.push('/');
        self
    }

    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        let separator = if self.text.contains('?') { '&' } else { '?' };
        let _ = write!(self.text, "{separator}{key}={}", utf8_percent_encode(&value.to_string(), Self::RESERVED));
        self
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_secret(&self) -> bool {
        self.is_secret
    }

    pub fn endpoint(&self) -> Option<Endpoint> {
        let (is_watch, is_log) = (self.text.contains("watch=true"), self.text.contains("/log?"));
        Some(Endpoint { resource: self.resource.clone()?, is_watch, is_log })
    }

    /// Adds `key=true`, or nothing.
    pub fn with_flag(self, key: &str, is_set: bool) -> Self {
        if is_set { self.with(key, true) } else { self }
    }

    pub fn with_some(self, key: &str, value: Option<impl fmt::Display>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn a_name_cannot_change_the_path() {
        let url = Url::collection("apps/v1", Some(".."), "deployments")
            .segment("../secrets/x?y")
            .with("labelSelector", "a=b,!c");
        assert_eq!(url.text, "/apis/apps/v1/namespaces/-/deployments/..%2Fsecrets%2Fx%3Fy?labelSelector=a%3Db%2C%21c");
        assert!(Url::collection("v1", Some("a"), "secrets").segment("b").is_secret);
        assert_eq!(Url::group("v1/namespaces/a").text, "/apis/v1/namespaces%2Fa");
    }
}
