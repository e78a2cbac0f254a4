//! Fetches the lines before those on screen. The endpoint only counts from the end, so it is asked for more than is held.

use std::collections::VecDeque;

use super::response::{self, LogResponse};
use crate::{
    model::{Line, Lines, LogEvent, Observation, Older},
    source::{
        Outlet,
        live::client::{Api, Failure},
    },
};

const PAGE_LINES: usize = 2000;

/// `previous` is `None` for a run that the kubelet can no longer be asked for.
pub async fn send_page(api: &Api, outlet: &Outlet, wanted: Older, previous: Option<bool>) {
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
    let mut tail = wanted.held + PAGE_LINES;
    // Lines that are held already, and have the same time as the first of them, are fetched too and then dropped.
    let ties = wanted.first.map_or(0, |(_, ties)| ties);
    // A busy container pushes the wanted lines further from the end meanwhile.
    for _ in 0..3 {
        let url = response::url(&wanted.stream.container).with_flag("previous", previous).with("tailLines", tail);
        let mut response = LogResponse::open(api, &url).await?;
        let mut older = VecDeque::new();
        let mut received = 0;
        while let Some(lines) = response.next(response::READ_TIMEOUT).await? {
            received += lines.len();
            let is_older = |line: &Line<'_>| wanted.first.is_none_or(|(first, _)| line.time <= Some(first));
            older.extend(lines.iter().filter(is_older).map(|line| (line.time, line.text.to_owned())));
            older.drain(..older.len().saturating_sub(PAGE_LINES + ties));
        }
        older.truncate(older.len().saturating_sub(ties));
        if !older.is_empty() || received < tail {
            return Ok(older.iter().map(|(time, text)| Line { time: *time, text }).collect());
        }
        tail *= 4;
    }
    Ok(Lines::default())
}
