//! The lines that draw a finding's symptoms as a tree.

use crate::diagnosis::Symptom;

/// What stands before each symptom, such as `│ └ `.
pub fn branches<'a>(symptoms: &'a [Symptom<'_>]) -> impl Iterator<Item = String> + 'a {
    // For each level above the symptom, whether more branches follow at that level.
    let mut continues = Vec::new();
    symptoms.iter().map(move |symptom| {
        continues.truncate(symptom.depth);
        let above: String = continues.iter().map(|&continues| if continues { "│ " } else { "  " }).collect();
        continues.push(!symptom.is_last);
        format!("{above}{}", if symptom.is_last { "└ " } else { "├ " })
    })
}

#[cfg(test)]
mod tests {
    use crate::diagnosis::{CausedBy, Certainty, Finding};

    #[test]
    fn a_branch_runs_past_the_symptoms_of_its_earlier_siblings() {
        let caused_by = Some(CausedBy { via: String::new(), certainty: Certainty::Certain });
        let with = |symptoms| Finding { caused_by: caused_by.clone(), symptoms, ..Finding::default() };
        let root = with(vec![with(vec![with(vec![]), with(vec![])]), with(vec![with(vec![])])]);
        assert_eq!(super::branches(&root.all_symptoms()).collect::<Vec<_>>(), ["├ ", "│ ├ ", "│ └ ", "└ ", "  └ "]);
    }
}
