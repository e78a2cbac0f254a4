//! Tells from a probe's spec and its answers whether the probe is at fault, and not the program.

use chrono::TimeDelta;

use crate::{
    diagnosis::{
        context::FindingTarget,
        finding::{Facts, Finding},
    },
    model::{
        Event, Termination,
        api::{ContainerSpec, PodSpec, Probe},
    },
    text, time,
};

/// Few programs that answer at all take longer than this to start.
const AMPLE_TIME: TimeDelta = TimeDelta::seconds(60);

/// What is wrong with a probe.
struct Flaw {
    /// It continues "liveness probe …".
    title: String,
    explanation: String,
    field: &'static str,
}

/// `failure` is its last `Unhealthy` event, and `end` the kill that it led to.
pub fn explain(target: &FindingTarget<'_>, finding: &mut Finding, failure: Option<&Event>, end: Option<&Termination>) {
    finding.facts = Facts::Probe { is_misaimed: false, output: String::new() };
    let (Some(pod), Some(failure)) = (target.pod().and_then(|pod| pod.spec()), failure) else { return };
    let Some(container) = target.container.as_ref().and_then(|name| pod.container(name)) else { return };
    let (name, probe) = match failure.message.split(' ').next() {
        Some("Liveness") => ("liveness", &container.liveness_probe),
        Some("Startup") => ("startup", &container.startup_probe),
        _ => ("readiness", &container.readiness_probe),
    };
    let Some(probe) = probe else { return };
    let answer = &failure.message;
    let aim = wrong_request(probe, answer).or_else(|| wrong_port(pod, probe, answer)).or_else(|| no_command(answer));
    let output = answer.split_once("failed:").filter(|_| probe.target().is_none()).map_or("", |(_, output)| output);
    finding.facts = Facts::Probe { is_misaimed: aim.is_some(), output: output.trim().to_owned() };
    if let Some(Flaw { title, explanation, field }) = aim.or_else(|| too_early(container, probe, answer, end?)) {
        finding.title = format!("{name} probe {title}");
        finding.explain(&explanation);
        finding.remedy = Some(format!("Correct the {field} of the {name}Probe of container {}.", container.name));
    }
}

fn is_unanswered(answer: &str) -> bool {
    ["connection refused", "failed to connect"].iter().any(|phrase| answer.contains(phrase))
}

fn wrong_port(pod: &PodSpec, probe: &Probe, answer: &str) -> Option<Flaw> {
    let port = &probe.target()?.port;
    // Health ports often go undeclared, and are then set in an argument or a variable.
    let is_known = pod.ports().any(|declared| declared.is(port)) || pod.mentions(port);
    let is_unknown_name = port.parse::<u16>().is_err() && !is_known;
    if !is_unknown_name && (is_known || pod.ports().next().is_none() || !is_unanswered(answer)) {
        return None;
    }
    let declared = text::listed(pod.ports().map(|declared| &declared.container_port));
    let title = format!(
        "is aimed at port {port}, and the pod declares {}",
        if declared.is_empty() { "none" } else { &declared }
    );
    Some(Flaw { title, explanation: "Nothing answers there, so the port is probably wrong.".to_owned(), field: "port" })
}

fn no_command(answer: &str) -> Option<Flaw> {
    let (command, reason) = answer.split_once("exec: \"")?.1.split_once('"')?;
    let is_missing = reason.contains("no such file or directory") || reason.contains("executable file not found");
    is_missing.then(|| Flaw {
        title: format!("runs {command}, which is not in the container"),
        explanation: "The probe cannot start, whatever the state of the program.".to_owned(),
        field: "command",
    })
}

fn wrong_request(probe: &Probe, answer: &str) -> Option<Flaw> {
    let request = probe.http_get.as_ref()?;
    let (port, path, scheme) = (&request.port, request.path.or("/"), request.scheme.or("HTTP"));
    let (title, explanation, field) = if answer.contains("HTTP response to HTTPS client") {
        (
            format!("uses HTTPS, and port {port} answers in HTTP"),
            "The server is up, and the probe has the wrong scheme.",
            "scheme",
        )
    } else if answer.contains("malformed HTTP") {
        let explanation = "The server is up. It probably speaks gRPC or TLS, which this probe does not.";
        (format!("uses {scheme}, and port {port} answers in another protocol"), explanation, "type or scheme")
    } else if answer.ends_with("statuscode: 404") {
        (format!("asks for the path {path}, and gets 404"), "The server is up, so the path is probably wrong.", "path")
    } else {
        return None;
    };
    Some(Flaw { title, explanation: explanation.to_owned(), field })
}

/// It was killed at the probe's first chance, with its port not yet open.
fn too_early(container: &ContainerSpec, probe: &Probe, answer: &str, end: &Termination) -> Option<Flaw> {
    let (period, failures) = (probe.period_seconds.unwrap_or(10), probe.failure_threshold.unwrap_or(3));
    let allowed = TimeDelta::seconds(i64::from(probe.initial_delay_seconds) + i64::from(period) * i64::from(failures));
    // A program that ignores SIGTERM lives on for its grace period.
    let grace = TimeDelta::seconds(if end.exit_code == 137 { 35 } else { 10 });
    let has_started = answer.starts_with("Liveness") && container.startup_probe.is_some();
    if !is_unanswered(answer) || has_started || allowed > AMPLE_TIME || end.run_time()? > allowed + grace {
        return None;
    }
    let allowed = time::brief(allowed);
    Some(Flaw {
        title: format!("gives it {allowed} to start, and it has not opened its port by then"),
        explanation: format!(
            "The probe has an initial delay of {}s, and allows {} {period}s apart. That may be too soon for this program.",
            probe.initial_delay_seconds,
            text::counted(failures as usize, "failure")
        ),
        field: "initialDelaySeconds or failureThreshold",
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn title(request: &Value, answer: &str) -> String {
        let container = json!({"ports": [{"containerPort": 8080}], "readinessProbe": {"httpGet": request}});
        let unready = with(running("run", 0), &json!({"ready": false}));
        let mut cluster = Cluster::fully_read();
        cluster.pod(&app("web", unready, &container)).event(
            "Pod/web-0",
            "Unhealthy",
            &format!("Readiness probe failed: {answer}"),
            80,
            895,
        );
        cluster.worst().title.clone()
    }

    #[test]
    fn a_probe_is_blamed_only_where_its_answer_shows_that_it_is_aimed_wrongly() {
        let refused = "dial tcp: connect: connection refused";
        let titles = [
            title(&json!({"port": 8081}), refused),
            title(&json!({"port": 8080, "path": "/helth"}), "HTTP probe failed with statuscode: 404"),
            title(&json!({"port": 8080, "scheme": "HTTPS"}), "http: server gave HTTP response to HTTPS client"),
            title(&json!({"port": 8080}), refused),
            title(&json!({"port": 8080}), "HTTP probe failed with statuscode: 503"),
        ];
        expect![[r#"
            readiness probe is aimed at port 8081, and the pod declares 8080
            readiness probe asks for the path /helth, and gets 404
            readiness probe uses HTTPS, and port 8080 answers in HTTP
            readiness probe failed: dial tcp: connect: connection refused
            readiness probe failed: HTTP probe failed with statuscode: 503"#]]
        .assert_eq(&titles.join("\n"));
    }
}
