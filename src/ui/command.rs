//! The commands that are typed after a colon.

use super::{action::Action, pane::Effect};

pub enum Command {
    Act(Action),
    Do(Effect),
    Mark(String),
}

pub struct Definition {
    /// The first is the one that help shows.
    pub names: &'static [&'static str],
    pub argument: &'static str,
    pub description: &'static str,
    make: fn(String) -> Command,
}

pub static COMMANDS: [Definition; 13] = [
    Definition {
        names: &["ns", "namespace"],
        argument: "A,B | all",
        description: "Read these namespaces or globs; with none, the usual ones",
        make: |names| Command::Do(Effect::SwitchNamespaces(names)),
    },
    Definition {
        names: &["ctx", "context"],
        argument: "A,B",
        description: "Read these contexts; with none, list them",
        make: |name| Command::Do(Effect::SwitchContext(name)),
    },
    Definition {
        names: &["triage", "findings"],
        argument: "",
        description: "Go to the findings",
        make: |_| Command::Act(Action::TabTriage),
    },
    Definition {
        names: &["pods", "pod", "po"],
        argument: "",
        description: "Go to the pods",
        make: |_| Command::Act(Action::TabPods),
    },
    Definition {
        names: &["logs"],
        argument: "",
        description: "Go to the logs",
        make: |_| Command::Act(Action::TabLogs),
    },
    Definition {
        names: &["events", "ev"],
        argument: "",
        description: "Go to the events",
        make: |_| Command::Act(Action::TabEvents),
    },
    Definition {
        names: &["upgrade"],
        argument: "",
        description: "Go to the upgrade",
        make: |_| Command::Act(Action::TabUpgrade),
    },
    Definition {
        names: &["fleet", "clusters"],
        argument: "",
        description: "Go to the fleet",
        make: |_| Command::Act(Action::TabFleet),
    },
    Definition {
        names: &["mark"],
        argument: "TIME",
        description: "Show only what is new since now, 10m, 14:05 or upgrade",
        make: Command::Mark,
    },
    Definition {
        names: &["bell"],
        argument: "",
        description: "Ring for a new critical finding, or stop that",
        make: |_| Command::Do(Effect::ToggleBell),
    },
    Definition {
        names: &["coverage", "gaps"],
        argument: "",
        description: "What is being read, and what is not",
        make: |_| Command::Act(Action::Coverage),
    },
    Definition { names: &["help"], argument: "", description: "This help", make: |_| Command::Act(Action::Help) },
    Definition { names: &["quit", "q", "q!"], argument: "", description: "Quit", make: |_| Command::Act(Action::Quit) },
];

pub fn parse(text: &str) -> Result<Command, String> {
    let (name, argument) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let definition = COMMANDS.iter().find(|definition| definition.names.contains(&name));
    let definition = definition.ok_or_else(|| {
        format!("try {}", COMMANDS.iter().map(|definition| definition.names[0]).collect::<Vec<_>>().join(", "))
    })?;
    Ok((definition.make)(argument.trim().to_owned()))
}

/// Extends the last word as far as all of its candidates agree.
pub fn complete(text: &str, namespaces: &[String], contexts: &[String]) -> String {
    let (before, word) = text.split_at(text.rfind([' ', ',']).map_or(0, |at| at + 1));
    let candidates: Vec<&str> = match parse(before) {
        Ok(Command::Do(Effect::SwitchNamespaces(_))) => namespaces.iter().map(String::as_str).chain(["all"]).collect(),
        Ok(Command::Do(Effect::SwitchContext(_))) => contexts.iter().map(String::as_str).collect(),
        _ => COMMANDS.iter().map(|definition| definition.names[0]).filter(|_| before.is_empty()).collect(),
    };
    let shared = candidates.into_iter().filter(|candidate| candidate.starts_with(word)).reduce(|shared, next| {
        let length = shared
            .chars()
            .zip(next.chars())
            .take_while(|(a, b)| a == b)
            .map(|(character, _)| character.len_utf8())
            .sum();
        &shared[..length]
    });
    format!("{before}{}", shared.unwrap_or(word))
}

#[cfg(test)]
mod tests {
    #[test]
    fn commands_and_their_arguments_complete() {
        let names = ["hive", "open-cluster-management", "open-cluster-management-hub"].map(String::from);
        let complete = |text| super::complete(text, &names, &["hub-1".to_owned()]);
        assert_eq!(
            ["cov", "ns hive,o", "ctx h", "zz"].map(complete),
            ["coverage", "ns hive,open-cluster-management", "ctx hub-1", "zz"]
        );
    }
}
