//! The records of format version 1. The names on the right are the file's own, and never change with the model's.

use serde_json::Value;

use super::stored::{Stored, object, record, variants};
use crate::model::{
    Anchor, Change, Columns, Component, Condition, ConnectionState, Container, ContainerRef, Detail, Event, Gap,
    Listing, LogEvent, LogState, Node, ObjectRef, Observation, PastEntry, Pod, Requirement, Resource, Role, Scope,
    State, StreamRef, Termination, TypedRef, Workload,
};

variants! {
    Observation {
        Tick "tick" { 0: cluster, 1: time },
        Scope "scope" { 0: scope },
        Connection "link" { 0: cluster, 1: link },
        Pod "pod" { 0: pod },
        Node "node" { 0: node },
        Event "event" { 0: event },
        Resource "resource" { 0: resource },
        Listing "listing" { 0: cluster, 1: kind, 2: listing },
        Deleted "deleted" { 0: object },
        Manifest "manifest" { 0: object, 1: manifest },
        Log "log" { 0: stream, 1: event },
        LogState "log-state" { 0: container, 1: state },
        Gap "gap" { 0: cluster, 1: gap },
        GapClosed "gap-closed" { 0: cluster, 1: what },
        Settled "settled" { 0: cluster },
        StartOver "start-over" {},
        FindingsChanged "landmark" { 0: opened },
        PastEntry "recalled" { 0: moment },
    }
    LogEvent {
        Lines "lines" { 0: lines },
        Break "break" { 0: time, 1: why },
        End "end" {},
    }
    ConnectionState {
        Connecting "connecting" {},
        Live "live" {},
        Down "down" { since: since, why: why, advice: advice, retry_at: retry_at },
        Archive "archive" { began: began },
        Offline "files" {},
    }
    LogState {
        Queued "queued" {},
        Followed "followed" {},
        Polled "polled" { 0: time },
        Complete "complete" {},
        Unread "unread" { place: place, why: why },
    }
    State {
        Unreported "unreported" {},
        Waiting "waiting" { reason: reason, message: message },
        Running "running" { instance: instance, started: started },
        Terminated "terminated" { 0: end },
    }
    Detail {
        None "none" {},
        Package "package" { 0: name },
        Install "install" { began: began, ended: ended },
        Components "components" { 0: components },
        Machines "machines" { updated: updated, total: total },
        Budget "budget" { allowed: allowed, selector: selector },
        Labels "labels" { 0: labels },
        Template "template" { revision: revision, images: images },
    }
    Listing { Pending "pending" {}, Known "known" {}, Refused "refused" {}, Absent "absent" {} }
    Role { Init "init" {}, Sidecar "sidecar" {}, Regular "regular" {}, Ephemeral "ephemeral" {} }
    Change {
        Image "image" {}, Rollout "rollout" {}, Restart "exit" {}, Phase "phase" {},
        Opened "opened" {}, Resolved "resolved" {}, Gap "gap" {}, Note "note" {},
    }
}

record! {
    ObjectRef { cluster: "cluster", namespace: "namespace", name: "name", kind: "kind", uid: "uid" }
    TypedRef { api_version: "api_version", object: "object" }
    ContainerRef { pod: "pod", name: "name" }
    StreamRef { container: "container", instance: "instance" }
    Scope { cluster: "cluster", label: "label", namespaces: "namespaces", narrowed: "narrowed", command: "command" }
    Gap { what: "what", why: "why" }
    Pod {
        id: "id", workload: "workload", revision: "revision", node: "node", created: "created", deletion: "deletion",
        finalizers: "finalizers", phase: "phase", reason: "reason", message: "message", conditions: "conditions",
        always_restarts: "always_restarts", containers: "containers", columns: "columns",
    }
    Workload { kind: "kind", name: "name" }
    Columns { ready: "ready", total: "total", status: "status", restarts: "restarts", last_restart: "last_restart" }
    Condition { kind: "type", status: "status", reason: "reason", message: "message", since: "since" }
    Container {
        name: "name", role: "role", image: "image", memory_limit: "memory_limit", ready: "ready", restarts: "restarts",
        state: "state", last: "last",
    }
    Termination {
        instance: "instance", exit_code: "exit_code", reason: "reason", message: "message", started: "started",
        finished: "finished",
    }
    Node {
        id: "id", ready: "ready", cordoned: "cordoned", cordoned_at: "cordoned_at", updating: "updating",
        config: "config", boot_id: "boot_id", architecture: "architecture",
    }
    Event {
        id: "id", about: "about", workload: "workload", container: "container", warning: "warning", reason: "reason",
        message: "message", count: "count", first_seen: "first_seen", last_seen: "last_seen",
    }
    Resource {
        id: "id", kind: "kind", api_version: "api_version", created: "created", conditions: "conditions",
        current: "current", desired: "desired", names: "names", detail: "detail",
    }
    Component { name: "name", kind: "kind", condition: "condition" }
    Requirement { key: "key", values: "values", is_negated: "negated" }
    PastEntry { time: "time", change: "change", is_trouble: "trouble", object: "object", text: "text" }
    Anchor { finding: "finding", object: "object", container: "container", quote: "quote", line_time: "line_time" }
}
