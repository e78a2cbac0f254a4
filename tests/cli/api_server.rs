//! A scripted API server on loopback. It has one namespace, `a`, and answers as a quiet cluster unless told otherwise.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    process::Command,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::ktriage;

pub const PODS: &str = "/api/v1/namespaces/a/pods";

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    /// In lower case.
    pub headers: String,
    pub body: String,
    pub at: Instant,
    /// How many earlier requests had the same path. Lists and watches are counted apart.
    pub repeat: usize,
}

impl Request {
    pub fn is_watch(&self) -> bool {
        self.query.contains("watch=true")
    }

    pub fn is_log(&self) -> bool {
        self.path.ends_with("/log")
    }

    pub fn is_follow(&self) -> bool {
        self.query.contains("follow=true")
    }

    pub fn lists_pods(&self) -> bool {
        self.path == PODS && !self.is_watch()
    }
}

pub enum Reply {
    Whole(String),
    /// Sends this, then stays open and silent.
    Open(String),
    /// Promises more than this, then closes.
    Cut(String),
    /// Stays silent for this long, then closes amid the body.
    Idle(Duration),
    Status(u16, &'static str),
    Throttled {
        seconds: u32,
    },
}

impl Reply {
    pub fn list(items: &[Value]) -> Self {
        Self::Whole(json!({"metadata": {"resourceVersion": "1"}, "items": items}).to_string())
    }
}

pub struct ApiServer {
    pub folder: TempDir,
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl ApiServer {
    pub fn start(pods: Vec<Value>, script: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            folder: TempDir::new().unwrap(),
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let answer = Arc::new(move |request: &Request| {
            script(request).unwrap_or_else(|| match request.path.as_str() {
                _ if request.is_watch() || request.is_follow() => Reply::Open(String::new()),
                _ if request.is_log() => Reply::Whole(String::new()),
                PODS | "/api/v1/pods" => Reply::list(&pods),
                "/api/v1/namespaces" => Reply::list(&[json!({"metadata": {"name": "a"}})]),
                path if path.starts_with("/apis/") => Reply::Status(404, "not found"),
                _ => Reply::list(&[]),
            })
        });
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (answer, requests) = (answer.clone(), requests.clone());
                std::thread::spawn(move || serve(stream, &*answer, &requests));
            }
        });
        server.log_in("{token: good}");
        server
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    /// Replaces the kubeconfig in one step, with this YAML for the user.
    pub fn log_in(&self, user: &str) {
        let text = format!(
            "current-context: hub\nclusters: [{{name: c, cluster: {{server: '{}'}}}}]\nusers: [{{name: u, user: {user}}}]\n\
             contexts: [{{name: hub, context: {{cluster: c, user: u, namespace: a}}}}, {{name: spoke, context: {{cluster: c, user: u}}}}]\n",
            self.url
        );
        std::fs::rename(self.write("next", &text), self.kubeconfig()).unwrap();
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    pub fn ktriage(&self, arguments: &[&str]) -> Command {
        let mut command = ktriage(arguments);
        command.env("KUBECONFIG", self.kubeconfig());
        command
    }

    pub fn requests(&self, wanted: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|request| wanted(request)).cloned().collect()
    }
}

fn serve(mut stream: TcpStream, answer: &dyn Fn(&Request) -> Reply, requests: &Mutex<Vec<Request>>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = std::io::read_to_string(reader.take(length.unwrap_or(0))).ok()?;
    let mut words = head.first()?.split(' ');
    let method = words.next()?.to_owned();
    let target = words.next()?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut request = Request {
        method,
        path: path.into(),
        query: query.into(),
        headers: head.join("\n").to_lowercase(),
        body,
        at: Instant::now(),
        repeat: 0,
    };
    {
        let mut requests = requests.lock().unwrap();
        request.repeat = requests
            .iter()
            .filter(|earlier| earlier.path == request.path && earlier.is_watch() == request.is_watch())
            .count();
        requests.push(request.clone());
    }
    let reply = answer(&request);
    let (status, header, body) = match &reply {
        Reply::Whole(body) | Reply::Open(body) => (200, String::new(), body.clone()),
        Reply::Cut(body) => (200, format!("Content-Length: {}\r\n", body.len() + 100), body.clone()),
        Reply::Idle(_) => (200, "Transfer-Encoding: chunked\r\n".to_owned(), String::new()),
        Reply::Status(code, message) => {
            (*code, String::new(), json!({"kind": "Status", "code": code, "message": message}).to_string())
        }
        Reply::Throttled { seconds } => {
            (429, format!("Retry-After: {seconds}\r\n"), "Too many requests, please try again later.".to_owned())
        }
    };
    write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\n{header}\r\n{body}").ok()?;
    match reply {
        Reply::Open(_) => drop(stream.read_to_end(&mut Vec::new())),
        Reply::Idle(time) => std::thread::sleep(time),
        _ => {}
    }
    Some(())
}

/// The kubelet's timestamp for a time shortly before the test began.
pub fn stamp(milliseconds: i64) -> String {
    static START: std::sync::LazyLock<i64> = std::sync::LazyLock::new(|| chrono::Utc::now().timestamp() - 100);
    chrono::DateTime::from_timestamp_millis(*START * 1000 + milliseconds)
        .unwrap()
        .to_rfc3339_opts(chrono::SecondsFormat::Nanos, true)
}

pub fn log(lines: &[(i64, &str)]) -> String {
    lines.iter().flat_map(|(time, text)| [stamp(*time), format!(" {text}\n")]).collect()
}

pub fn pod(name: &str) -> Value {
    json!({
        "metadata": {"name": name, "namespace": "a", "uid": name, "resourceVersion": "1"},
        "spec": {"nodeName": "n", "containers": [{"name": "c", "image": "i"}]},
        "status": {"phase": "Running", "containerStatuses": [
            {"name": "c", "containerID": "run-1", "ready": true, "restartCount": 0, "state": {"running": {"startedAt": stamp(-4_000_000)}}},
        ]},
    })
}
