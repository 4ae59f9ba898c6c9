//! Finds the fastest of the strategies that a kernel may run by, by timing them.
//!
//! Each kernel has a [`Contest`], with an *entrant* for each strategy. The *leader* is the one that
//! has been fastest, and most launches use only that. A launch is a [`Heat`], and is cut into
//! parts, whose lengths are counted in *units*: work-items, or work-groups if the kernel has those.
//!
//! Now and then another entrant gets a *trial*: one part of a launch. The remaining parts then run
//! by whichever entrant is ahead. Trials grow rarer, and more so the more they cost.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use smallvec::SmallVec;
use usm_language::host::Strategy;

const MOST_ENTRANTS: usize = 4;

/// The most launches between two trials of a strategy that is as fast as the best.
const LONGEST_GAP: u64 = 64;

/// One strategy.
struct Entrant {
    strategy: Strategy,
    /// The picoseconds that a work-item or a work-group took when it last ran so, or zero.
    cost: AtomicU64,
    /// The number of the launch from which on it is to be tried again.
    due: AtomicU64,
}

/// What is known of one kernel.
pub(crate) struct Contest {
    entrants: SmallVec<[Entrant; MOST_ENTRANTS]>,
    leader: AtomicUsize,
    launches: AtomicU64,
}

/// Some time, and the units that were run in it.
#[derive(Default)]
struct Tally {
    nanoseconds: AtomicU64,
    units: AtomicU64,
}

impl Tally {
    fn cost(&self) -> Option<u64> {
        let cost = self
            .nanoseconds
            .load(Relaxed)
            .saturating_mul(1000)
            .checked_div(self.units.load(Relaxed));
        cost.map(|cost| cost.max(1))
    }
}

/// One launch.
pub(crate) struct Heat<'a> {
    contest: &'a Contest,
    leader: usize,
    /// The entrants that are on trial, each with its part.
    trials: SmallVec<[(usize, usize); MOST_ENTRANTS]>,
    tallies: [Tally; MOST_ENTRANTS],
}

impl Contest {
    /// A contest among up to four strategies, of which the first is likely to win.
    pub(crate) fn new(strategies: impl IntoIterator<Item = Strategy>) -> Self {
        let entrants = strategies.into_iter().map(|strategy| Entrant {
            strategy,
            cost: 0.into(),
            due: 0.into(),
        });
        Self { entrants: entrants.collect(), leader: 0.into(), launches: 0.into() }
    }

    /// The nanoseconds that one thread is likely to take over so many units, once any have run.
    pub(crate) fn estimate(&self, units: usize) -> Option<u64> {
        let cost = self.entrants[self.leader.load(Relaxed)].cost.load(Relaxed);
        (cost > 0).then(|| cost.saturating_mul(units as u64) / 1000)
    }

    pub(crate) fn begin(&self, parts: usize) -> Heat<'_> {
        let (leader, launches) = (self.leader.load(Relaxed), self.launches.load(Relaxed));
        self.launches.store(launches + 1, Relaxed);
        let is_due = |&number: &usize| {
            number != leader && self.entrants[number].due.load(Relaxed) <= launches
        };
        // Trials need a time of the leader's to compare with, so it keeps the first part. If there
        // is only one part, its time from an earlier launch has to do.
        let free = usize::from(parts > 1 || launches == 0)..parts;
        let trials = (0..self.entrants.len()).filter(is_due).zip(free).collect();
        Heat { contest: self, leader, trials, tallies: Default::default() }
    }
}

impl Heat<'_> {
    /// Chooses the strategy for a part of `units` units, and passes it to `run`, which runs the
    /// part and returns how long that took.
    pub(crate) fn run(&self, part: usize, units: usize, run: impl FnOnce(Strategy) -> Duration) {
        let ahead =
            || (0..MOST_ENTRANTS).filter_map(|own| Some((self.tallies[own].cost()?, own))).min();
        let entrant = match self.trials.iter().find(|&&(_, own)| own == part) {
            Some(&(entrant, _)) => entrant,
            None if self.trials.is_empty() => self.leader,
            None => {
                self.tallies[self.leader].cost().and(ahead()).map_or(self.leader, |(_, own)| own)
            }
        };
        let (time, tally) = (run(self.contest.entrants[entrant].strategy), &self.tallies[entrant]);
        tally.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
        tally.units.fetch_add(units as u64, Relaxed);
    }

    pub(crate) fn end(self) {
        let Contest { entrants, leader, launches } = self.contest;
        for (entrant, tally) in entrants.iter().zip(&self.tallies) {
            tally.cost().inspect(|&cost| entrant.cost.store(cost, Relaxed));
        }
        if self.trials.is_empty() {
            return;
        }
        let (cost, launches) =
            (|own: usize| entrants[own].cost.load(Relaxed).max(1), launches.load(Relaxed));
        let all = self.trials.iter().map(|&(own, _)| own).chain([self.leader]);
        let winner = all.clone().min_by_key(|&own| cost(own)).unwrap_or(self.leader);
        for own in all {
            // If the leader has lost, that may be an accident, so it is tried again soon.
            let gap = if own == self.leader { 1 } else { launches.min(LONGEST_GAP) };
            entrants[own].due.store(launches + gap * (cost(own) / cost(winner)).min(16), Relaxed);
        }
        leader.store(winner, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: [Strategy; 3] = [Strategy::Direct, Strategy::Rows, Strategy::Loops];

    /// The microseconds of so many launches, in which a part takes one of `each`.
    fn run(contest: &Contest, launches: usize, parts: usize, each: [u64; 3]) -> u64 {
        let mut total = 0;
        for _ in 0..launches {
            let heat = contest.begin(parts);
            for part in 0..parts {
                heat.run(part, 10, |strategy| {
                    total += each[strategy as usize];
                    Duration::from_micros(each[strategy as usize])
                });
            }
            heat.end();
        }
        total
    }

    #[test]
    fn a_first_launch_runs_only_one_part_by_each_slow_strategy() {
        for each in [[1, 10, 5], [10, 1, 5], [10, 5, 1]] {
            assert_eq!(run(&Contest::new(ALL), 1, 32, each), 30 + 10 + 5);
        }
    }

    #[test]
    fn trials_cost_little_in_the_long_run_and_notice_a_change() {
        let contest = Contest::new(ALL);
        assert!(run(&contest, 10_000, 1, [10, 1, 10]) < 10_500);
        run(&contest, 1000, 1, [9, 4, 2]);
        assert!(run(&contest, 1000, 1, [9, 4, 2]) < 2060);
        assert_eq!(contest.estimate(100), Some(20_000));
    }
}
