//! Puts the results of parallel jobs back into the order in which the jobs were started.

use std::{
    collections::BTreeMap,
    sync::{
        Condvar, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use crate::source::files::lock::lock;

/// With this many KiB of results held back, later jobs wait for the oldest. That bounds the memory behind one huge file.
const HELD_LIMIT: usize = 16_384;

/// Jobs must start in the order of their tickets, or the oldest could lack a thread while the others wait for it.
pub struct Sequencer<T> {
    tickets_issued: AtomicUsize,
    queue: Mutex<JobQueue<T>>,
    has_room: Condvar,
}

/// About how many KiB a result takes while it is held back.
pub trait Weight {
    fn weight(&self) -> usize {
        1
    }
}

/// A job's place in the order. It must be given back to [`Sequencer::finish`].
#[derive(Clone, Copy)]
pub struct Ticket(usize);

struct JobQueue<T> {
    /// The oldest unfinished job. Its results are applied at once.
    oldest: usize,
    later: BTreeMap<usize, HeldResults<T>>,
    held: usize,
}

struct HeldResults<T> {
    results: Vec<T>,
    is_finished: bool,
}

impl<T> Default for Sequencer<T> {
    fn default() -> Self {
        let queue = JobQueue { oldest: 0, later: BTreeMap::new(), held: 0 };
        Self { tickets_issued: 0.into(), queue: queue.into(), has_room: Condvar::new() }
    }
}

impl<T: Weight> Sequencer<T> {
    pub fn ticket(&self) -> Ticket {
        Ticket(self.tickets_issued.fetch_add(1, Relaxed))
    }

    /// Applies the result if all earlier jobs have finished, and otherwise holds it back.
    pub fn submit(&self, Ticket(job): Ticket, result: T, apply: impl FnOnce(T)) {
        let must_wait = |queue: &mut JobQueue<T>| job != queue.oldest && queue.held >= HELD_LIMIT;
        let mut queue = self.has_room.wait_while(lock(&self.queue), must_wait).unwrap_or_else(PoisonError::into_inner);
        if job == queue.oldest {
            apply(result);
        } else {
            queue.held += result.weight();
            queue.held_by(job).results.push(result);
        }
    }

    /// Applies the results that were held back only by this job.
    pub fn finish(&self, Ticket(job): Ticket, mut apply: impl FnMut(T)) {
        let mut queue = lock(&self.queue);
        if job != queue.oldest {
            queue.held_by(job).is_finished = true;
            return;
        }
        if queue.held >= HELD_LIMIT {
            self.has_room.notify_all();
        }
        loop {
            queue.oldest += 1;
            let oldest = queue.oldest;
            let Some(HeldResults { results, is_finished }) = queue.later.remove(&oldest) else { return };
            queue.held -= results.iter().map(T::weight).sum::<usize>();
            results.into_iter().for_each(&mut apply);
            if !is_finished {
                return;
            }
        }
    }
}

impl<T> JobQueue<T> {
    fn held_by(&mut self, job: usize) -> &mut HeldResults<T> {
        self.later.entry(job).or_insert(HeldResults { results: Vec::new(), is_finished: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Weight for (usize, usize) {}

    #[test]
    fn results_come_in_the_order_of_the_tickets_even_past_the_limit() {
        let sequencer = &Sequencer::default();
        let applied = Mutex::new(Vec::new());
        let apply = |result| lock(&applied).push(result);
        let sizes = [3, 0, HELD_LIMIT + 10, 1, HELD_LIMIT, 0, 2];
        let jobs = sizes.map(|size| (sequencer.ticket(), size));
        std::thread::scope(|scope| {
            for (ticket, size) in jobs.into_iter().rev() {
                scope.spawn(move || {
                    for index in 0..size {
                        sequencer.submit(ticket, (ticket.0, index), apply);
                    }
                    sequencer.finish(ticket, apply);
                });
            }
        });
        let applied = lock(&applied);
        assert!(applied.is_sorted() && applied.len() == sizes.iter().sum::<usize>());
    }
}
