//! Two versions of an object as a coloured diff of their YAML.

use std::{sync::Arc, time::Duration};

use ratatui::text::Span;
use serde_json::{Value, json};
use similar::{ChangeTag, DiffTag, TextDiff};

use super::{
    content::{Content, PageWriter},
    yaml,
};
use crate::{
    diagnosis::{Subject, WorkloadRevision},
    model::{Manifest, ObjectRef, Request, SpecChange, TypedRef, api::Template},
    session::Session,
    text,
    ui::{
        effect::Effect,
        input::Action,
        pane::{PaneOutput, View},
    },
};

const CONTEXT_LINES: usize = 3;
/// After this long the diff is still right, and may be longer than it need be.
const TIME_LIMIT: Duration = Duration::from_millis(100);

pub struct DiffPage {
    object: ObjectRef,
    sides: Sides,
    is_requested: bool,
}

enum Sides {
    Seen(Arc<SpecChange>),
    /// The first revision is compared with nothing.
    Revisions(Option<Box<WorkloadRevision>>, Box<WorkloadRevision>),
}

impl DiffPage {
    pub fn of_change(change: Arc<SpecChange>) -> Self {
        Self { object: change.object.clone(), sides: Sides::Seen(change), is_requested: true }
    }

    pub fn of_revisions(workload: &ObjectRef, old: Option<WorkloadRevision>, new: WorkloadRevision) -> Self {
        Self { object: workload.clone(), sides: Sides::Revisions(old.map(Box::new), new.into()), is_requested: false }
    }
}

impl Content for DiffPage {
    fn title(&self, _: &Session) -> (&'static str, String) {
        ("Diff", self.object.to_string())
    }

    fn write(&self, page: &mut PageWriter<'_>, view: View<'_>) {
        match &self.sides {
            Sides::Seen(change) => write_change(page, view, change),
            Sides::Revisions(old, new) => write_revisions(page, view, old.as_deref(), new),
        }
    }

    fn hints(&self) -> Vec<Action> {
        vec![Action::Yaml, Action::History, Action::Related, Action::Copy]
    }

    fn refresh(&mut self, _: &Session, out: &mut PaneOutput) {
        if let Sides::Revisions(old, new) = &self.sides
            && !std::mem::replace(&mut self.is_requested, true)
        {
            for revision in old.iter().chain([new]) {
                let wanted = TypedRef { api_version: "apps/v1".into(), object: revision.object.clone() };
                out.effects.push(Effect::Request(Request::Manifest(wanted)));
            }
        }
    }

    fn subject(&self, _: &Session) -> Option<Subject> {
        Some(Subject::whole(self.object.clone()))
    }

    fn file_extension(&self) -> &'static str {
        "diff"
    }
}

fn write_change(page: &mut PageWriter<'_>, view: View<'_>, change: &SpecChange) {
    let by = change.by.as_ref().map(|manager| format!(" by {manager}")).unwrap_or_default();
    page.line(vec![Span::styled(format!("Changed{by} at {}", change.time.format("%F %TZ")), view.theme.strong)], 0);
    let Some(versions) = &change.versions else {
        page.text(&change.summary, view.theme.text);
        return page.text("The object is too large for its versions to be kept.", view.theme.dim);
    };
    write_diff(page, view, versions.each_ref().map(|json| serde_json::from_str(json).unwrap_or_default()));
}

fn write_revisions(page: &mut PageWriter<'_>, view: View<'_>, old: Option<&WorkloadRevision>, new: &WorkloadRevision) {
    let from =
        old.map_or_else(|| "the oldest that is kept".to_owned(), |old| format!("against revision {}", old.number));
    page.line(vec![Span::styled(format!("The pod template of revision {}, {from}", new.number), view.theme.strong)], 0);
    let store = view.session.store();
    let is_awaited = |own: &WorkloadRevision| store.manifest(&own.object).is_none();
    if old.into_iter().chain([new]).any(is_awaited) && store.coverage().playback().is_none() {
        return page.text("Loading…", view.theme.accent);
    }
    let whole =
        [old, Some(new)].map(|own| own.map_or(Some(json!({})), |own| template_in(store.manifest(&own.object)?)));
    if let [Some(old), Some(new)] = whole {
        return write_diff(page, view, [old, new]);
    }
    page.text("The whole revisions could not be read. These are the fields that diagnosis keeps.", view.theme.dim);
    write_diff(page, view, [old, Some(new)].map(|own| own.map_or(json!({}), |own| as_kept(&own.template))));
}

/// Of a ReplicaSet or a `ControllerRevision`.
fn template_in(manifest: &Manifest) -> Option<Value> {
    let Manifest::Json(json) = manifest else { return None };
    let object: Value = serde_json::from_str(json).ok()?;
    object.pointer("/spec/template").or(object.pointer("/data/spec/template")).cloned().map(without_marks)
}

/// Without the fields that were not set.
fn as_kept(template: &Template) -> Value {
    fn prune(value: &mut Value) -> bool {
        match value {
            Value::Object(entries) => entries.retain(|_, entry| prune(entry)),
            Value::Array(items) => items.retain_mut(prune),
            _ => {}
        }
        ![json!(null), json!(""), json!([]), json!({})].contains(value)
    }
    let mut template = without_marks(json!(template));
    prune(&mut template);
    template
}

/// Takes out what a controller adds to tell its revisions apart.
fn without_marks(mut template: Value) -> Value {
    for (path, key) in [("", "$patch"), ("/metadata/labels", "pod-template-hash")] {
        if let Some(Value::Object(entries)) = template.pointer_mut(path) {
            entries.shift_remove(key);
        }
    }
    template
}

fn write_diff(page: &mut PageWriter<'_>, View { theme, .. }: View<'_>, mut versions: [Value; 2]) {
    for version in &mut versions {
        page.redaction.json(version);
    }
    let [old, new] = versions.map(|version| if version == json!({}) { String::new() } else { yaml::text(&version) });
    let diff = TextDiff::configure().timeout(TIME_LIMIT).diff_lines(&old, &new);
    let hunks = diff.grouped_ops(CONTEXT_LINES);
    if hunks.is_empty() {
        page.text("They do not differ, or only in values that are redacted.", theme.dim);
    }
    for hunk in hunks {
        let keys = hunk.iter().find_map(|operation| match operation.tag() {
            DiffTag::Equal => None,
            DiffTag::Delete => Some(enclosing_keys(diff.old_slices(), operation.old_range().start)),
            DiffTag::Insert | DiffTag::Replace => Some(enclosing_keys(diff.new_slices(), operation.new_range().start)),
        });
        page.heading(format!("@@ {}", keys.unwrap_or_default()));
        for change in hunk.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let (sign, style) = match change.tag() {
                ChangeTag::Delete => ('-', theme.error),
                ChangeTag::Insert => ('+', theme.good),
                ChangeTag::Equal => (' ', theme.dim),
            };
            page.line(
                vec![Span::styled(format!("{sign} {}", text::clean(change.value().trim_end_matches('\n'))), style)],
                4,
            );
        }
    }
}

/// `spec.template.spec.containers`, for a line among the containers.
fn enclosing_keys(lines: &[&str], index: usize) -> String {
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let mut inside = lines.get(index).map_or(0, |line| depth(line));
    let mut keys = Vec::new();
    for line in lines.iter().take(index).rev().filter(|line| !line.trim().is_empty()) {
        if depth(line) < inside {
            inside = depth(line);
            keys.extend(line[inside..].split_once(':').map(|(key, _)| text::clean(key)));
        }
    }
    keys.reverse();
    keys.join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunk_is_named_by_the_keys_above_it() {
        let yaml = yaml::text(
            &json!({"spec": {"replicas": 1, "containers": [{"name": "web", "env": [{"name": "A", "value": "1"}]}]}}),
        );
        let lines: Vec<_> = yaml.lines().collect();
        assert_eq!(enclosing_keys(&lines, lines.len() - 1), "spec.containers.env");
        assert_eq!(enclosing_keys(&lines, 0), "");
    }
}
