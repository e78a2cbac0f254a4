//! Fetches the lines before those on screen. The endpoint only counts from the end, so it is asked for more than is held.

use std::collections::VecDeque;

use super::kubelet::{self, Reply};
use crate::{
    model::{Line, Lines, LogEvent, Observation, Older},
    source::{
        Outlet,
        live::api::{Api, Failure},
    },
};

const PAGE: usize = 2000;

/// `previous` is `None` for a run that the kubelet can no longer be asked for.
pub async fn answer(api: &Api, outlet: &Outlet, wanted: Older, previous: Option<bool>) {
    let lines = match previous {
        Some(previous) => fetch(api, &wanted, previous).await,
        None => Ok(Lines::default()),
    };
    // After a failure the user can simply scroll there again.
    if let Ok(lines) = lines {
        outlet.send(Observation::Log(wanted.stream.clone(), LogEvent::Older(wanted.into(), lines))).await;
    }
}

async fn fetch(api: &Api, wanted: &Older, previous: bool) -> Result<Lines, Failure> {
    let mut tail = wanted.held + PAGE;
    // A busy container pushes the wanted lines further from the end meanwhile.
    for _ in 0..3 {
        let url = kubelet::url(&wanted.stream.container)
            .with_some("previous", previous.then_some(true))
            .with("tailLines", tail);
        let mut reply = Reply::open(api, &url).await?;
        let (mut older, mut received) = (VecDeque::new(), 0);
        while let Some(lines) = reply.next(kubelet::PATIENCE).await? {
            received += lines.len();
            let is_older = |line: &Line<'_>| wanted.first.is_none_or(|(first, _)| line.time <= Some(first));
            older.extend(lines.iter().filter(is_older).map(|line| (line.time, line.text.to_owned())));
            older.drain(..older.len().saturating_sub(PAGE + wanted.first.map_or(0, |(_, ties)| ties)));
        }
        older.truncate(older.len().saturating_sub(wanted.first.map_or(0, |(_, ties)| ties)));
        if !older.is_empty() || received < tail {
            return Ok(older.iter().map(|(time, text)| Line { time: *time, text }).collect());
        }
        tail *= 4;
    }
    Ok(Lines::default())
}
