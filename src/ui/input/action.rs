//! Everything that a key can do. Keymap files, hints and help all come from this one table.

/// What a tab is called in the tab bar, keymap files, commands and help.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TabNames {
    pub title: &'static str,
    /// The name in keymap files of the action that goes to the tab.
    pub action: &'static str,
    pub action_help: &'static str,
    /// The commands that go to the tab. Help shows the first.
    pub commands: &'static [&'static str],
    pub command_help: &'static str,
}

/// Each row is a variant, its name in keymap files, its hint and its help text. Help lists them in this order, with
/// the tabs' actions between the two groups.
macro_rules! actions {
    (
        before_tabs { $($before:ident $before_name:literal $before_hint:literal $before_help:literal,)* }
        after_tabs { $($after:ident $after_name:literal $after_hint:literal $after_help:literal,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Action {
            $($before,)*
            /// Go to the tab at this position.
            Tab(usize, &'static TabNames),
            $($after,)*
        }

        impl Action {
            pub fn all(tabs: impl Iterator<Item = Self>) -> Vec<Self> {
                [$(Self::$before,)*].into_iter().chain(tabs).chain([$(Self::$after,)*]).collect()
            }

            /// The name in keymap files.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$before => $before_name,)*
                    Self::Tab(_, tab) => tab.action,
                    $(Self::$after => $after_name,)*
                }
            }

            pub fn hint(self) -> &'static str {
                match self {
                    $(Self::$before => $before_hint,)*
                    Self::Tab(_, tab) => tab.title,
                    $(Self::$after => $after_hint,)*
                }
            }

            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$before => $before_help,)*
                    Self::Tab(_, tab) => tab.action_help,
                    $(Self::$after => $after_help,)*
                }
            }
        }
    };
}

actions! {
    before_tabs {
        Open "open" "open" "Open the selected row, or fold the selected log record",
        Logs "logs" "logs" "Logs of the selection",
        Previous "previous" "previous" "Log of the run that ended last",
        Events "events" "events" "Events of the selection",
        Yaml "yaml" "yaml" "YAML of the selection",
        Describe "describe" "describe" "Describe the selection",
        Related "related" "related" "What the selection depends on, and what depends on it",
        Why "why" "why" "Why the selection fails, or what was ruled out",
        History "history" "history" "The selection's revisions and the changes that were seen",
        Usage "usage" "usage" "CPU and memory of nodes and containers, against their limits",
        SearchAll "search-all" "find" "Search the whole of every log in scope",
        Search "search" "search" "Filter a list (! inverts), or search a log or page, by regex",
        Command "command" "command" "Type a command",
        Coverage "coverage" "coverage" "What is being read, and what is not",
    }
    after_tabs {
        Mark "mark" "mark" "Set the mark: now, at a typed time, or where the upgrade began",
        OnlyNew "only-new" "only new" "Show only what is new since the mark, or everything",
        Copy "copy" "copy" "Copy or save a line, a stack, a next command or a report",
        Note "note" "note" "Write a note on the finding or the log line; ctrl-d adds it",
        Brief "brief" "brief" "The causes in brief, to copy into a chat",
        Report "report" "report" "Write a report of the whole incident",
        ReportFinding "report-finding" "report" "Write a report of the selected finding",
        Record "record" "record" "Start a recording, beginning with all that is held",
        Up "up" "up" "Move up",
        Down "down" "down" "Move down",
        PageUp "page-up" "page up" "Move up a page",
        PageDown "page-down" "page down" "Move down a page",
        Top "top" "top" "Go to the top",
        Bottom "bottom" "bottom" "Go to the bottom, and follow a log again",
        Left "left" "left" "Scroll left",
        Right "right" "right" "Scroll right",
        Help "help" "help" "The keys and commands",
        Back "back" "back" "Clear the filter or search, or go back",
        Close "close" "quit" "Go back, or quit from a tab",
        Redraw "redraw" "redraw" "Draw the whole screen again",
        Suspend "suspend" "suspend" "Suspend to the shell",
        Quit "quit" "quit" "Quit",
        Play "play" "play" "In a replay: play or pause",
        Faster "faster" "faster" "In a replay: faster",
        Slower "slower" "slower" "In a replay: slower",
        SkipForward "skip-forward" "skip" "In a replay: 30 seconds on",
        SkipBack "skip-back" "back" "In a replay: 30 seconds back",
        NextFinding "next-finding" "finding" "In a replay: on to where the next finding opens",
        PreviousFinding "previous-finding" "finding" "In a replay: back to where the last finding opened",
        SwitchPane "switch-pane" "pane" "Switch between findings and pods",
        Mute "mute" "mute" "Mute or unmute the finding",
        Info "info" "info" "Show or hide info and muted findings",
        Faults "faults" "faults" "Only pods with a fault",
        Warnings "warnings" "warnings" "Only warnings on the timeline",
        Sort "sort" "sort" "Sort by the next column",
        Reverse "reverse" "reverse" "Reverse the order",
        Compare "compare" "compare" "Choose a revision to compare from, and then the one to compare it with",
        Follow "follow" "follow" "Pause or follow",
        Wrap "wrap" "wrap" "Wrap long lines",
        Timestamps "timestamps" "time" "Show the kubelet's time",
        NextMatch "next-match" "next" "Next match",
        PreviousMatch "previous-match" "previous" "Previous match",
        NextFault "next-fault" "fault" "Next error, signature or crash",
        PreviousFault "previous-fault" "last fault" "Previous error, signature or crash",
        Include "include" "include" "Only records that match a regex",
        Exclude "exclude" "exclude" "No records that match a regex",
        Level "level" "level" "Raise the lowest level shown",
        Fold "fold" "unfold" "Fold or unfold all stacks, or the gaps",
        Json "json" "json" "JSON lines as written, or made readable",
        Messages "messages" "messages" "Only each line's message and error, or all of it",
        Patterns "patterns" "patterns" "The errors in this log as patterns, with counts",
        Widen "widen" "widen" "Widen to the workload, then the whole scope",
        FullScreen "full-screen" "full" "Nothing on screen but the log",
        NextSymptom "next-symptom" "symptom" "Select the next symptom of a finding",
        PreviousSymptom "previous-symptom" "symptom" "Select the previous symptom",
        Owner "owner" "owner" "YAML of the owner",
        ManagedFields "managed-fields" "managedFields" "Show or hide managedFields",
        Save "save" "save" "Save to a file",
    }
}

impl Action {
    /// Whether it gives up its key to a keymap file that uses the key for something else. Keymaps that were written
    /// before the action existed must keep working, so this holds for every action that is added.
    pub fn yields_key(self) -> bool {
        use Action::{Brief, Compare, History, NextSymptom, PreviousSymptom, Related, SearchAll, Usage, Why};
        matches!(self, Brief | Compare | History | NextSymptom | PreviousSymptom | Related | SearchAll | Usage | Why)
    }
}

/// Whether a pane acted on an action. One that it did not handle goes on to the app.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handled {
    Yes,
    No,
}

/// Where a key applies. Each has a section in a keymap file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyContext {
    Global,
    List,
    Logs,
    Page,
}

impl KeyContext {
    pub const ALL: [Self; 4] = [Self::Global, Self::List, Self::Logs, Self::Page];

    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::List => "list",
            Self::Logs => "logs",
            Self::Page => "page",
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Global => "Everywhere",
            Self::List => "In lists",
            Self::Logs => "In logs",
            Self::Page => "In YAML and other pages",
        }
    }
}
