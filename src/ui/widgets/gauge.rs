//! What a container or a node uses of CPU or memory, against what it may use.

use chrono::TimeDelta;
use ratatui::{style::Style, text::Span};

use crate::{
    model::{
        Container, Node, Pod, Sample,
        api::{cpu_text, memory_text},
    },
    store::{NEAR_LIMIT, Store},
    time,
    ui::pane::View,
};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// The metrics server takes a sample every minute or sooner.
const STALE_AFTER: TimeDelta = TimeDelta::minutes(3);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Cpu,
    Memory,
}

impl Measure {
    pub const BOTH: [Self; 2] = [Self::Cpu, Self::Memory];

    /// As a spec names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
        }
    }

    pub fn text(self, amount: f64) -> String {
        match self {
            Self::Cpu => cpu_text(amount),
            Self::Memory => memory_text(amount),
        }
    }

    fn of(self, sample: &Sample) -> f64 {
        match self {
            Self::Cpu => sample.cpu,
            Self::Memory => sample.memory,
        }
    }
}

pub struct Gauge {
    pub measure: Measure,
    pub used: f64,
    pub request: Option<f64>,
    /// For a node, what is allocatable.
    pub limit: Option<f64>,
    limit_name: &'static str,
    /// Oldest first.
    history: Vec<f64>,
    /// The age of the latest sample, if that is too old to pass for the present.
    staleness: Option<TimeDelta>,
}

impl Gauge {
    /// `None` without metrics.
    pub fn of_container(store: &Store, pod: &Pod, container: &str, measure: Measure) -> Option<Self> {
        let samples = store.cluster(&pod.id.cluster)?.usage.of(&pod.id, Some(container));
        let spec = pod.spec().and_then(|spec| spec.container(container));
        Some(Self {
            request: spec.and_then(|spec| spec.request(measure.name())),
            limit: spec.and_then(|spec| spec.limit(measure.name())),
            ..Self::new(samples, measure, store.now_on(&pod.id.cluster))?
        })
    }

    /// One for each measure. A container that is not running has none.
    pub fn all_of(store: &Store, pod: &Pod, container: &Container) -> Vec<Self> {
        if !container.is_running() {
            return Vec::new();
        }
        Measure::BOTH
            .into_iter()
            .filter_map(|measure| Self::of_container(store, pod, &container.name, measure))
            .collect()
    }

    pub fn of_node(store: &Store, node: &Node, measure: Measure) -> Option<Self> {
        let samples = store.cluster(&node.id.cluster)?.usage.of(&node.id, None);
        Some(Self {
            limit: node.offer.as_ref().and_then(|offer| offer.allocatable(measure.name())),
            limit_name: "allocatable",
            ..Self::new(samples, measure, store.now_on(&node.id.cluster))?
        })
    }

    /// The sum over a pod's containers, as text. Empty without metrics.
    pub fn total(store: &Store, pod: &Pod, measure: Measure) -> String {
        let gauges =
            pod.containers.iter().filter_map(|container| Self::of_container(store, pod, &container.name, measure));
        let current = gauges.filter(|gauge| gauge.staleness.is_none());
        current.map(|gauge| gauge.used).reduce(|sum, used| sum + used).map(|sum| measure.text(sum)).unwrap_or_default()
    }

    fn new(samples: &[Sample], measure: Measure, now: time::Time) -> Option<Self> {
        let latest = samples.last()?;
        Some(Self {
            measure,
            used: measure.of(latest),
            request: None,
            limit: None,
            limit_name: "limit",
            history: samples.iter().map(|sample| measure.of(sample)).collect(),
            staleness: Some(now - latest.time).filter(|age| *age > STALE_AFTER),
        })
    }

    pub fn share_of_limit(&self) -> Option<f64> {
        Some(self.used / self.limit?)
    }

    pub fn is_near_limit(&self) -> bool {
        self.staleness.is_none() && self.share_of_limit().is_some_and(|share| share >= NEAR_LIMIT)
    }

    /// `94%`, or a dash if there is nothing to compare with.
    pub fn percent_of(&self, whole: Option<f64>) -> String {
        whole.map_or_else(|| "-".to_owned(), |whole| format!("{:.0}%", 100.0 * self.used / whole))
    }

    pub fn style(&self, view: View<'_>) -> Style {
        if self.staleness.is_some() {
            view.theme.dim
        } else if self.is_near_limit() {
            view.theme.warning
        } else {
            view.theme.text
        }
    }

    /// The latest samples. A full bar is the limit, or else the highest sample.
    pub fn sparkline(&self, cells: usize) -> String {
        let shown = &self.history[self.history.len().saturating_sub(cells)..];
        let full = shown.iter().copied().fold(self.limit.unwrap_or(0.0), f64::max);
        let bar = |used: &f64| BARS.into_iter().zip(1_u8..).find(|(_, step)| *used <= full * f64::from(*step) / 8.0);
        shown.iter().map(|used| bar(used).map_or('█', |(bar, _)| bar)).collect()
    }

    /// `▅▆▇ 120Mi, 188% of request 64Mi, 94% of limit 128Mi`.
    pub fn spans(&self, view: View<'_>) -> [Span<'static>; 2] {
        let mut parts = vec![self.measure.text(self.used)];
        for (name, whole) in [("request", self.request), (self.limit_name, self.limit)] {
            parts.extend(
                whole.map(|amount| format!("{} of {name} {}", self.percent_of(whole), self.measure.text(amount))),
            );
        }
        parts.extend(self.staleness.map(|age| format!("{} ago", time::brief(age))));
        [
            Span::styled(self.sparkline(usize::MAX) + " ", view.theme.accent),
            Span::styled(parts.join(", "), self.style(view)),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::at;

    fn gauge(mebibytes: &[f64], limit: Option<f64>, now: i64) -> Gauge {
        let samples: Vec<_> = mebibytes.iter().map(|&memory| Sample { time: at(0), cpu: 0.0, memory }).collect();
        Gauge { limit, ..Gauge::new(&samples, Measure::Memory, at(now)).unwrap() }
    }

    #[test]
    fn a_full_bar_is_the_limit_or_else_the_highest_sample() {
        assert_eq!(gauge(&[0.0, 20.0, 40.0], Some(80.0), 0).sparkline(8), "▁▂▄");
        assert_eq!(gauge(&[0.0, 20.0, 40.0], None, 0).sparkline(2), "▄█");
        assert_eq!(gauge(&[0.0, 0.0], None, 0).sparkline(8), "▁▁");
    }

    #[test]
    fn an_old_sample_does_not_warn() {
        assert!(gauge(&[95.0], Some(100.0), 60).is_near_limit());
        assert!(!gauge(&[95.0], Some(100.0), 600).is_near_limit());
        assert!(!gauge(&[95.0], None, 60).is_near_limit());
    }
}
