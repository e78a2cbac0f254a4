//! The object that a signature says its failure is about.

use crate::{
    analysis::signature,
    diagnosis::{
        context::{Clue, FindingTarget, SymptomContext},
        finding::{Dependency, Need},
    },
    kinds,
    model::Pod,
};

pub fn find(symptom: &SymptomContext<'_>) -> Vec<Clue> {
    about(symptom).map(Clue::Needs).into_iter().collect()
}

fn about(symptom: &SymptomContext<'_>) -> Option<Dependency> {
    let SymptomContext { cluster, finding, .. } = *symptom;
    let hit = finding.hit.as_ref()?;
    let (known, about) = hit.signatures().find_map(|known| Some((known, known.about.as_ref()?)))?;
    let mut target = FindingTarget::of_object(cluster, finding.object());
    target.history = cluster.state.pods.get(finding.object());
    let fill = |template: &str| signature::fill(template, |name| target.placeholder(name, Some(hit)));
    let namespace = match &about.namespace {
        Some(template) => fill(template)?,
        None => symptom.namespace().to_owned(),
    };
    let object = cluster.resolve(&cluster.id(kinds::parse(&fill(&about.kind)?), &namespace, &fill(&about.name)?));
    let pod = cluster.pods_in(&object.namespace).find(|pod| object.is_pod() && pod.id.name == object.name);
    let via = format!("signature {} says that it is about {object}", known.id);
    Some(Dependency::certain(&pod.map_or(object, Pod::owner), via).needing(Need::Working))
}
