//! A selector or a pattern that matches nothing must not pass for a healthy cluster.

use super::{options::Options, reporter::Reporter};
use crate::{
    model::{GapSubject, Pod},
    text,
};

pub struct Selection {
    reporter: Reporter,
    /// `None` if everything in scope was asked for, or once something has matched.
    subject: Option<GapSubject>,
    has_gap: bool,
}

impl Selection {
    pub fn new(options: &Options, reporter: Reporter) -> Self {
        let parts = [
            options.selector.as_ref().map(|selector| format!("with the labels {selector}")),
            options.pods.include.as_ref().map(|pattern| format!("with a name like {pattern}")),
            options.containers.include.as_ref().map(|pattern| format!("with a container like {pattern}")),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        let words = text::clean(&parts.join(" and ")).into_owned();
        let subject = (!parts.is_empty()).then(|| GapSubject::Selection(format!("pods {words}")));
        Self { reporter, subject, has_gap: false }
    }

    /// Takes a pod that has the labels and the name that were asked for.
    pub async fn observe(&mut self, pod: &Pod, options: &Options) {
        if pod.containers.iter().any(|container| options.containers.admits(&container.name))
            && let Some(subject) = self.subject.take()
            && self.has_gap
        {
            self.reporter.close_gap(subject).await;
        }
    }

    /// For when every pod in scope has been listed.
    pub async fn report(&mut self) {
        if let Some(subject) = self.subject.clone().filter(|_| !self.has_gap) {
            self.has_gap = true;
            self.reporter.open_gap(subject, "nothing in scope matches").await;
        }
    }
}
