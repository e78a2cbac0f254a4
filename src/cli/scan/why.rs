//! `ktriage why`: a scan of the usual scope and of one object's namespace, cut down to what concerns that object.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use color_eyre::{
    Result,
    eyre::{bail, ensure, eyre},
};

use super::{EXIT_FINDINGS, EXIT_GAPS, once, print_report, render, session_for};
use crate::{
    cli::{
        args::{Args, WhyArgs},
        config::Config,
        intake::Intake,
        progress,
    },
    kinds,
    model::{ApiResource, Filter, GapReason, Kind, Lead, LeadState, Name, ObjectRef},
    report::ReportInput,
    session::{ScanResult, Verdict},
    source::{
        files,
        live::{Namespaces, Prompting},
    },
    store::Store,
    text,
};

pub async fn run(args: &Args, why: &WhyArgs, config: &Config) -> Result<ExitCode> {
    let written = text::clean(&why.object);
    let Some((kind, name)) = written.split_once('/').filter(|(kind, name)| !kind.is_empty() && is_name(name)) else {
        bail!("{written} is not KIND/NAME\nName one object, as in: ktriage why deploy/web -n shop");
    };
    ensure!(!kinds::means_secrets(kind), "Secrets are never read\nAsk about the workload that uses it");
    let namespace = match &args.cluster.namespace[..] {
        [] => None,
        [only] if is_name(only) => Some(Name::from(only.as_str())),
        _ => bail!("why takes one namespace, that of the object"),
    };
    ensure!(
        args.cluster.selector.is_none() && args.cluster.container.is_none(),
        "-l and -c are not for why\nIt reads all that the object depends on"
    );
    let paths = [&args.paths[..], &why.paths].concat();

    let mut intake = read(args, why, config, &paths, namespace.clone()).await?;
    let object = locate(&mut intake, kind, name, namespace).await?;
    if paths.is_empty() && intake.session.store().is_in_other_namespace(&object) {
        // What it breaks is most likely beside it.
        intake = read(args, why, config, &paths, Some(object.namespace.clone())).await?;
    }
    let workload = intake.session.store().pod(&object).map_or_else(|| object.by_name(), |pod| pod.owner());
    intake.session.ask_about(workload.clone());
    once::follow_leads(&mut intake).await?;

    let result = ScanResult::about(&intake.session, intake.session.diagnosis(), &object, &workload);
    let input = ReportInput { scan: &result, session: &intake.session, redaction: args.settings.redaction() };
    print_report(args, config, why.output, render(input, why.output)?)?;
    Ok(match result.answer.map(|answer| answer.verdict) {
        Some(Verdict::Cause | Verdict::Affected) => EXIT_FINDINGS.into(),
        Some(Verdict::Unknown | Verdict::Waiting) => EXIT_GAPS.into(),
        Some(Verdict::Healthy) | None => ExitCode::SUCCESS,
    })
}

/// It goes into a selector, where a comma or an equals sign would mean something else.
fn is_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['/', ',', '=', '*', '?', '\\', ' '])
}

async fn read(
    args: &Args,
    why: &WhyArgs,
    config: &Config,
    paths: &[PathBuf],
    namespace: Option<Name>,
) -> Result<Intake> {
    ensure!(
        args.recording.record.is_none() && !args.recording.follow,
        "--record and --follow are not for why\nUse them with scan or the dashboard"
    );
    args.cluster.refuse_with(paths)?;
    let session = session_for(why.output, config)?;
    let mut intake = if paths.is_empty() {
        let mut clusters = args.cluster.clusters(config)?;
        ensure!(clusters.logins.len() == 1, "why reads one cluster\nChoose it with --context");
        if !args.cluster.namespace.is_empty() && !args.cluster.all_namespaces {
            clusters.options.namespaces = Namespaces::Usual;
        }
        clusters.options.extra_namespace = namespace;
        clusters.options.follow = false;
        Intake::new(clusters.read(Prompting::Allowed, Duration::MAX).await?, session)
    } else {
        let options = files::Options { namespaces: Vec::new(), ..args.cluster.file_options(false)? };
        Intake::of_paths(args, paths.to_vec(), session, || Ok(options))?
    };
    once::read(&mut intake, progress::bar("reading")).await?;
    Ok(intake)
}

async fn locate(intake: &mut Intake, written_kind: &str, name: &str, namespace: Option<Name>) -> Result<ObjectRef> {
    let (kind, is_namespaced) = resolve_kind(intake.session.store(), written_kind)?;
    let namespace = namespace.filter(|_| is_namespaced).unwrap_or_default();
    let lead = Lead { kind: kind.clone(), namespace: namespace.clone(), filter: Filter::Name(name.into()) };
    if held(intake.session.store(), &kind).all(|id| &*id.name != name) {
        intake.also_follow(lead.clone());
        once::follow_leads(intake).await?;
    }
    let store = intake.session.store();
    let is_there = |id: &&ObjectRef| namespace.is_empty() || id.namespace == namespace;
    let mut found: Vec<_> = held(store, &kind).filter(is_there).filter(|id| &*id.name == name).collect();
    found.sort();
    let place = if namespace.is_empty() { String::new() } else { format!(" in {namespace}") };
    match found[..] {
        [only] => Ok(only.clone()),
        [] => {
            let similar =
                held(store, &kind).filter(|id| text::is_near(&id.name, name) || id.name.starts_with(name)).min();
            let hint = similar.map(|id| format!("\nThere is {id}")).unwrap_or_default();
            match store.clusters().find_map(|cluster| cluster.coverage.leads.get(&lead)) {
                Some(LeadState::Unread(GapReason::Forbidden)) => {
                    bail!("cannot read {lead}: forbidden\nAsk for {}", kinds::rights_for(&lead))
                }
                Some(LeadState::Unread(reason)) => bail!("cannot read {lead}: {reason}"),
                _ if store.clusters().all(|cluster| cluster.coverage.has_read(&lead)) => {
                    bail!("there is no {kind} {name}{place}{hint}")
                }
                _ => bail!("no {kind} {name}{place} is among what was read{hint}"),
            }
        }
        _ if found.iter().any(|id| id.cluster != found[0].cluster) => {
            bail!("several clusters have a {kind} {name}\nGive the files of one")
        }
        _ => bail!(
            "there is a {kind} {name} in {}\nChoose one with -n",
            text::listed(found.iter().map(|id| &id.namespace))
        ),
    }
}

fn held<'s>(store: &'s Store, kind: &'s Kind) -> impl Iterator<Item = &'s ObjectRef> {
    let pods = store.pods().map(|pod| &pod.id);
    let nodes = store.clusters().flat_map(|cluster| cluster.nodes.values()).map(|history| &history.node.id);
    let others = store.clusters().flat_map(|cluster| cluster.resources.all(kind)).map(|resource| &resource.id);
    pods.chain(nodes).chain(others).filter(move |id| id.kind == *kind)
}

/// The kind, and whether its objects have a namespace.
fn resolve_kind(store: &Store, written: &str) -> Result<(Kind, bool)> {
    let ApiResource { kind, is_namespaced, .. } = store.kind_spelled(written).ok_or_else(|| {
        eyre!("no kind is called {written}\nGive it as kubectl takes it, such as deploy, svc or certificates.cert-manager.io")
    })?;
    ensure!(kinds::is_diagnosed(&kind), "ktriage does not diagnose the kind {kind}");
    Ok((kind, is_namespaced))
}
