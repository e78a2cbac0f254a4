//! What a source says of itself, and the logs and whole objects that it has read.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::values::{Object, Text, each};
use crate::model::{self, GapReason, Lines, LogPlace, Time};

#[derive(Serialize, Deserialize)]
pub struct Scope {
    cluster: Text,
    label: Text,
    namespaces: Option<Vec<Text>>,
    narrowed: bool,
    command: Vec<Text>,
}

impl From<Scope> for model::Scope {
    fn from(stored: Scope) -> Self {
        Self {
            cluster: stored.cluster.into(),
            label: stored.label.into(),
            namespaces: stored.namespaces.map(each),
            narrowed: stored.narrowed,
            command: if is_client_command(&stored.command) { each(stored.command) } else { Vec::new() },
            spoke_kubeconfig: None,
        }
    }
}

/// Suggested commands begin with the scope's, so a file must not be able to make that any other program, or
/// send the reader's credentials to a `--server` of its choice.
fn is_client_command(command: &[Text]) -> bool {
    let mut words = command.iter().map(|word| word.0.as_str()).filter(|word| *word != "--insecure-skip-tls-verify");
    matches!(words.next(), Some("oc" | "kubectl"))
        && words
            .step_by(2)
            .all(|flag| matches!(flag, "--kubeconfig" | "--context" | "--cluster" | "--user" | "--as" | "--as-group"))
}

impl From<model::Scope> for Scope {
    fn from(scope: model::Scope) -> Self {
        Self {
            cluster: scope.cluster.into(),
            label: scope.label.into(),
            namespaces: scope.namespaces.map(each),
            narrowed: scope.narrowed,
            command: each(scope.command),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Connection {
    Connecting,
    Live,
    Down { since: Time, why: Text, advice: Text, retry_at: Time },
    Archive { began: Time },
    Files,
}

impl From<Connection> for model::ConnectionState {
    fn from(stored: Connection) -> Self {
        match stored {
            Connection::Connecting => Self::Connecting,
            Connection::Live => Self::Live,
            Connection::Down { since, why, advice, retry_at } => {
                Self::Down { since, why: why.into(), advice: advice.into(), retry_at }
            }
            Connection::Archive { began } => Self::Archive { began },
            Connection::Files => Self::Offline,
        }
    }
}

impl From<model::ConnectionState> for Connection {
    fn from(connection: model::ConnectionState) -> Self {
        match connection {
            model::ConnectionState::Connecting => Self::Connecting,
            model::ConnectionState::Live => Self::Live,
            model::ConnectionState::Down { since, why, advice, retry_at } => {
                Self::Down { since, why: why.into(), advice: advice.into(), retry_at }
            }
            model::ConnectionState::Archive { began } => Self::Archive { began },
            model::ConnectionState::Offline => Self::Files,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Listing {
    Pending,
    Known,
    Refused,
    Absent,
}

impl From<Listing> for model::Listing {
    fn from(stored: Listing) -> Self {
        match stored {
            Listing::Pending => Self::Pending,
            Listing::Known => Self::Known,
            Listing::Refused => Self::Refused,
            Listing::Absent => Self::Absent,
        }
    }
}

impl From<model::Listing> for Listing {
    fn from(listing: model::Listing) -> Self {
        match listing {
            model::Listing::Pending | model::Listing::NotRecorded => Self::Pending,
            model::Listing::Known => Self::Known,
            model::Listing::Refused => Self::Refused,
            model::Listing::Absent => Self::Absent,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum LogState {
    Queued,
    Followed,
    Polled {
        time: Time,
    },
    Complete,
    /// `place` is `in scope`, `in NAMESPACE` or `on node NAME`.
    Unread {
        place: Text,
        why: Text,
    },
}

impl From<LogState> for model::LogState {
    fn from(stored: LogState) -> Self {
        match stored {
            LogState::Queued => Self::Queued,
            LogState::Followed => Self::Followed,
            LogState::Polled { time } => Self::Polled(time),
            LogState::Complete => Self::Complete,
            LogState::Unread { place, why } => Self::Unread { place: place_from(&place.0), reason: reason_from(why) },
        }
    }
}

impl From<model::LogState> for LogState {
    fn from(state: model::LogState) -> Self {
        match state {
            model::LogState::Queued => Self::Queued,
            model::LogState::Followed => Self::Followed,
            model::LogState::Polled(time) => Self::Polled { time },
            model::LogState::Complete => Self::Complete,
            model::LogState::Unread { place, reason } => {
                Self::Unread { place: place_into(&place), why: reason_into(reason) }
            }
        }
    }
}

fn place_from(stored: &str) -> LogPlace {
    match (stored.strip_prefix("on node "), stored.strip_prefix("in ")) {
        (Some(node), _) => LogPlace::Node(node.into()),
        (None, Some("scope") | None) => LogPlace::Scope,
        (None, Some(namespace)) => LogPlace::Namespace(namespace.into()),
    }
}

fn place_into(place: &LogPlace) -> Text {
    Text(match place {
        LogPlace::Scope => "in scope".to_owned(),
        LogPlace::Namespace(name) => format!("in {name}"),
        LogPlace::Node(name) => format!("on node {name}"),
    })
}

pub fn reason_from(stored: Text) -> GapReason {
    match stored.0.as_str() {
        "forbidden" => GapReason::Forbidden,
        "not collected" => GapReason::NotCollected,
        _ => GapReason::Other(stored.0),
    }
}

pub fn reason_into(reason: GapReason) -> Text {
    Text(match reason {
        GapReason::Forbidden => "forbidden".to_owned(),
        GapReason::NotCollected => "not collected".to_owned(),
        GapReason::Other(reason) => reason,
    })
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum LogEvent {
    Lines { lines: StoredLines },
    Break { time: Time, why: Text },
    End,
}

#[derive(Serialize, Deserialize)]
pub struct StoredLines {
    /// In nanoseconds since 1970.
    times: Vec<Option<i64>>,
    /// `Lines` cleans these.
    texts: Vec<String>,
}

impl From<LogEvent> for model::LogEvent {
    fn from(stored: LogEvent) -> Self {
        match stored {
            LogEvent::Lines { lines: StoredLines { times, texts } } => {
                let mut lines = Lines::default();
                for (time, text) in times.into_iter().zip(texts) {
                    lines.push(time.map(Time::from_timestamp_nanos), text.as_bytes());
                }
                Self::Lines(lines)
            }
            LogEvent::Break { time, why } => Self::Break(time, why.into()),
            LogEvent::End => Self::End,
        }
    }
}

impl LogEvent {
    /// `None` for older lines that the user scrolled back to, which are not recorded.
    pub fn of(event: model::LogEvent) -> Option<Self> {
        match event {
            model::LogEvent::Lines(lines) => {
                let times = lines.iter().map(|line| line.time?.timestamp_nanos_opt()).collect();
                let texts = lines.iter().map(|line| line.text.to_owned()).collect();
                Some(Self::Lines { lines: StoredLines { times, texts } })
            }
            model::LogEvent::Break(time, why) => Some(Self::Break { time, why: why.into() }),
            model::LogEvent::End => Some(Self::End),
            model::LogEvent::Older(..) | model::LogEvent::Skipped(_) => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Manifest {
    /// As structure and not as text, so that redaction sees its keys.
    Json {
        object: Value,
    },
    NotFound,
    Unreadable {
        why: Text,
    },
}

impl From<Manifest> for model::Manifest {
    fn from(stored: Manifest) -> Self {
        match stored {
            Manifest::Json { object } => Self::Json(object.to_string().into()),
            Manifest::NotFound => Self::NotFound,
            Manifest::Unreadable { why } => Self::Unreadable(why.into()),
        }
    }
}

impl From<model::Manifest> for Manifest {
    fn from(manifest: model::Manifest) -> Self {
        match manifest {
            model::Manifest::Json(json) => Self::Json { object: serde_json::from_str(&json).unwrap_or_default() },
            model::Manifest::NotFound => Self::NotFound,
            model::Manifest::Unreadable(why) => Self::Unreadable { why: why.into() },
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct PastEntry {
    time: Time,
    change: Change,
    trouble: bool,
    object: Object,
    text: Text,
}

impl From<PastEntry> for model::PastEntry {
    fn from(stored: PastEntry) -> Self {
        Self {
            time: stored.time,
            change: stored.change.into(),
            is_trouble: stored.trouble,
            object: stored.object.into(),
            text: stored.text.into(),
        }
    }
}

impl From<model::PastEntry> for PastEntry {
    fn from(entry: model::PastEntry) -> Self {
        Self {
            time: entry.time,
            change: entry.change.into(),
            trouble: entry.is_trouble,
            object: entry.object.into(),
            text: entry.text.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Change {
    Image,
    Rollout,
    Exit,
    Phase,
    Opened,
    Resolved,
    Gap,
    Note,
}

impl From<Change> for model::Change {
    fn from(stored: Change) -> Self {
        match stored {
            Change::Image => Self::Image,
            Change::Rollout => Self::Rollout,
            Change::Exit => Self::Restart,
            Change::Phase => Self::Phase,
            Change::Opened => Self::Opened,
            Change::Resolved => Self::Resolved,
            Change::Gap => Self::Gap,
            Change::Note => Self::Note,
        }
    }
}

impl From<model::Change> for Change {
    fn from(change: model::Change) -> Self {
        match change {
            model::Change::Image => Self::Image,
            // A change to a spec has a record of its own, and is never written as one of these.
            model::Change::Rollout | model::Change::Spec => Self::Rollout,
            model::Change::Restart => Self::Exit,
            model::Change::Phase => Self::Phase,
            model::Change::Opened => Self::Opened,
            model::Change::Resolved => Self::Resolved,
            model::Change::Gap => Self::Gap,
            model::Change::Note => Self::Note,
        }
    }
}
