//! Holds the source to the layers of docs/architecture.md.

mod imports;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use imports::{ItemPath, Sources};

/// Each folder, and the modules beside it that it may use. One that is not listed may use none.
const ALLOWED: &[(&str, &str)] = &[
    ("toml_file", "text"),
    ("thresholds", "toml_file"),
    ("redact", "text"),
    ("difference", "redact text"),
    ("grep", "model redact"),
    ("model", "text time"),
    ("model/log", "object"),
    ("model/object", "api"),
    ("model/feed", "api log note object timeline"),
    ("kinds", "model text time"),
    ("kinds/families", "generic spec wire"),
    ("decode", "difference kinds model text time"),
    ("decode/table", "columns pod resource"),
    ("recording", "kinds model private_file redact text time"),
    ("recording/v2", "v1"),
    ("source", "decode grep kinds model private_file recording text time"),
    ("source/demo", "feed"),
    ("source/replay", "feed"),
    ("source/text", "splitter stamp"),
    ("source/live", "feed name_filter splitter stamp"),
    ("source/live/client/login", "failure transport"),
    ("source/live/client/login/oidc", "error"),
    ("source/live/logs", "client namespaces options reporter"),
    ("source/live/monitoring", "client reporter watch"),
    (
        "source/live/supervisor",
        "changes client first_pass leads logs monitoring options reporter selection views watch",
    ),
    ("source/live/watch", "client namespaces options reporter"),
    ("source/files", "feed name_filter splitter stamp text"),
    ("source/files/documents", "limits"),
    ("source/files/pasted/objects", "kinds text"),
    ("source/files/input", "documents limits pasted"),
    ("source/files/store", "input limits lock"),
    ("source/files/logs", "shared store"),
    ("source/files/objects", "documents shared store"),
    ("source/files/layout", "documents input logs objects store"),
    ("source/files/load", "documents input layout limits lock logs objects pasted shared store"),
    ("analysis", "model redact text time toml_file"),
    ("analysis/crash", "format message pattern"),
    ("analysis/crash/go", "model trace"),
    ("analysis/signature", "call crash message"),
    ("store", "analysis decode grep kinds model text thresholds time"),
    ("diagnosis", "analysis difference kinds model redact store text thresholds time"),
    ("diagnosis/finding", "title"),
    ("diagnosis/changes", "context finding"),
    ("diagnosis/dependencies", "context finding"),
    ("diagnosis/graph", "context detect finding marks"),
    ("diagnosis/trace", "context dependencies detect finding link pod_cache rule rules"),
    ("diagnosis/context", "commands finding title"),
    ("diagnosis/upgrade", "context finding link"),
    ("diagnosis/baseline", "context finding identity"),
    ("diagnosis/preflight", "context finding mutes title upgrade"),
    ("diagnosis/preflight/checks", "inspection"),
    ("diagnosis/rules", "absence context dependencies finding rule title upgrade"),
    ("diagnosis/links", "context finding link rule rules title"),
    ("session", "analysis diagnosis kinds model store text thresholds time"),
    ("report", "analysis diagnosis kinds model redact session store text time"),
    ("report/markdown", "brief input summary"),
    ("ui", "analysis diagnosis kinds model redact report session store text time toml_file"),
    ("ui/input", "effect"),
    ("ui/pane", "effect input theme"),
    ("ui/widgets", "input pane"),
    ("ui/widgets/table", "cells labels scroll"),
    ("ui/pages", "effect input pane theme widgets"),
    ("ui/pages/describe", "content yaml"),
    ("ui/lists", "input pages pane widgets"),
    ("ui/dialogs", "input pane widgets"),
    ("ui/tabs", "effect input pages pane widgets"),
    ("ui/tabs/events", "tab"),
    ("ui/tabs/fleet", "tab"),
    ("ui/tabs/logs", "tab"),
    ("ui/tabs/upgrade", "tab"),
    ("ui/tabs/pods", "logs tab"),
    ("ui/tabs/triage", "logs pods tab"),
    ("ui/frame", "input pane tabs widgets"),
    ("ui/app", "dialogs effect frame input lists pages pane tabs theme widgets"),
    (
        "cli",
        "analysis diagnosis grep kinds model private_file recording redact report session source store text thresholds time toml_file ui",
    ),
    ("cli/terminal", "args"),
    ("cli/scan", "args baseline clusters config intake progress stderr terminal"),
    ("cli/search", "args config intake progress stderr"),
    ("cli/dashboard", "args baseline clusters config intake stderr terminal"),
];

/// A part of the outside world, the names that reach it, and the only modules that use them.
const OUTSIDE_WORLD: &[(&str, &str, &str)] = &[
    ("the network", "kube hyper_util std::net", "source"),
    ("the terminal", "ratatui crossterm", "cli ui"),
    ("the clock", "Instant SystemTime Utc::now Local::now", "cli recording source"),
    ("tasks and threads", "tokio std::thread", "cli recording source"),
    ("files", "std::fs", "cli private_file recording source toml_file"),
    ("the process", "std::env std::process", "cli source"),
];

/// For each module, the modules beside it that it uses.
fn sibling_uses(sources: &Sources) -> BTreeMap<ItemPath, BTreeSet<ItemPath>> {
    let mut uses: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (module, item) in sources.uses() {
        let shared = module.iter().zip(&item).take_while(|(ours, theirs)| ours == theirs).count();
        if let (Some(user), Some(used)) = (module.get(..=shared), item.get(..=shared))
            && sources.is_module(used)
        {
            uses.entry(user.to_vec()).or_default().insert(used.to_vec());
        }
    }
    uses
}

fn folder_of(module: &[String]) -> String {
    module[1..].join("/")
}

#[test]
fn each_folder_uses_only_what_it_is_allowed() {
    let allowed: BTreeMap<_, _> = ALLOWED.iter().copied().collect();
    let mut breaches = Vec::new();
    for (module, used) in sibling_uses(&Sources::read()) {
        let folder = folder_of(&module);
        if module.len() > 2 && !Path::new("src").join(&folder).is_dir() {
            continue;
        }
        let allowed = allowed.get(&*folder).copied().unwrap_or_default();
        let names = used.iter().filter_map(|path| path.last());
        let forbidden = names.filter(|name| !allowed.split_whitespace().any(|allowed| allowed == *name));
        breaches.extend(forbidden.map(|name| format!("{folder} uses {name}")));
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn only_the_edges_reach_the_outside_world() {
    let sources = Sources::read();
    for (what, items, allowed) in OUTSIDE_WORLD {
        let is_meant = |item: &ItemPath| {
            let path = format!("::{}::", item.join("::"));
            items.split_whitespace().any(|name| path.contains(&format!("::{name}::")))
        };
        let users = sources.uses().filter(|(_, item)| item[0] != "crate" && is_meant(item));
        let users: BTreeSet<_> = users.filter_map(|(module, _)| module.get(1)).map(String::as_str).collect();
        assert_eq!(users, allowed.split_whitespace().collect(), "the modules that use {what}");
    }
}

/// Removes the modules that use none of those that remain. Only cycles, and their users, are left.
fn in_cycles(mut uses: BTreeMap<ItemPath, BTreeSet<ItemPath>>) -> Vec<String> {
    loop {
        let remaining: BTreeSet<_> = uses.keys().cloned().collect();
        uses.retain(|_, used| !used.is_disjoint(&remaining));
        if uses.len() == remaining.len() {
            return uses.keys().map(|module| folder_of(module)).collect();
        }
    }
}

#[test]
fn no_modules_use_each_other_in_a_cycle() {
    let mut uses = sibling_uses(&Sources::read());
    assert_eq!(in_cycles(uses.clone()), [""; 0]);

    let module = |name: &str| vec!["crate".to_owned(), name.to_owned()];
    uses.entry(module("report")).or_default().insert(module("ui"));
    assert_eq!(in_cycles(uses), ["cli", "report", "ui"]);
}
