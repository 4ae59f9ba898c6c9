//! Finds out whether a kernel is faster in lockstep, by timing it both ways.
//!
//! Now and then a launch is a *trial*. One of its parts then runs the way that has been slower, and the
//! rest run whichever way is ahead. Trials grow rarer, and more so the more they cost.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The most launches between two trials, if both ways are as fast.
const LONGEST_GAP: u64 = 64;

/// Some time, and the work-items or work-groups that were run in it.
#[derive(Default)]
struct Tally {
    nanoseconds: AtomicU64,
    units: AtomicU64,
}

impl Tally {
    /// The picoseconds for each unit, if there were any.
    fn cost(&self) -> Option<u64> {
        self.nanoseconds.load(Relaxed).saturating_mul(1000).checked_div(self.units.load(Relaxed))
    }
}

/// What is known of one kernel. Each pair is for the plain way, and for lockstep.
pub(crate) struct Contest {
    /// The picoseconds that a unit took when it last ran so, or zero.
    costs: [AtomicU64; 2],
    leader: AtomicU64,
    launches: AtomicU64,
    next_trial: AtomicU64,
}

/// One launch.
pub(crate) struct Heat<'a> {
    contest: &'a Contest,
    leader: usize,
    /// The part that runs the other way, in a trial.
    challenge: Option<usize>,
    tallies: [Tally; 2],
}

impl Contest {
    /// One in which lockstep may take part, or not.
    pub(crate) fn new(has_lockstep: bool) -> Self {
        let next_trial = if has_lockstep { 0 } else { u64::MAX }.into();
        Self {
            costs: Default::default(),
            leader: u64::from(has_lockstep).into(),
            launches: 0.into(),
            next_trial,
        }
    }

    /// How long so many units are likely to take, once any have run.
    pub(crate) fn estimate(&self, units: usize) -> Option<Duration> {
        let cost = self.costs[self.leader.load(Relaxed) as usize].load(Relaxed);
        (cost > 0).then(|| Duration::from_nanos(cost.saturating_mul(units as u64) / 1000))
    }

    pub(crate) fn begin(&self, parts: usize) -> Heat<'_> {
        let (leader, launches) = (self.leader.load(Relaxed) as usize, self.launches.load(Relaxed));
        self.launches.store(launches + 1, Relaxed);
        // The first part of all finds the caches cold, and a launch of one part has nothing to compare with.
        let is_trial = launches >= self.next_trial.load(Relaxed) && (parts > 1 || launches > 0);
        Heat {
            contest: self,
            leader,
            challenge: is_trial.then_some(1.min(parts - 1)),
            tallies: Default::default(),
        }
    }
}

impl Heat<'_> {
    fn ahead(&self) -> usize {
        match self.tallies.each_ref().map(Tally::cost) {
            [Some(plain), Some(lockstep)] => usize::from(lockstep < plain),
            _ => self.leader,
        }
    }

    /// Whether a part is to run in lockstep.
    pub(crate) fn choose(&self, part: usize) -> bool {
        match self.challenge {
            None => self.leader == 1,
            Some(challenge) if challenge == part => self.leader == 0,
            Some(_) => self.ahead() == 1,
        }
    }

    pub(crate) fn record(&self, in_lockstep: bool, units: usize, time: Duration) {
        let tally = &self.tallies[usize::from(in_lockstep)];
        tally.nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
        tally.units.fetch_add(units as u64, Relaxed);
    }

    pub(crate) fn end(self) {
        let Contest { costs, leader, launches, next_trial } = self.contest;
        for (cost, tally) in costs.iter().zip(&self.tallies) {
            tally.cost().inspect(|&own| cost.store(own.max(1), Relaxed));
        }
        if let (Some(_), [plain @ (1..), lockstep @ (1..)]) =
            (self.challenge, costs.each_ref().map(|cost| cost.load(Relaxed)))
        {
            let (launches, winner) = (launches.load(Relaxed), u64::from(lockstep < plain));
            // An upset may be an accident, so it is tried again soon.
            let is_upset = leader.swap(winner, Relaxed) != winner;
            let gap = if is_upset { 1 } else { launches.min(LONGEST_GAP) };
            let loss = plain.max(lockstep) / plain.min(lockstep);
            next_trial.store(launches + gap * loss.min(16), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The microseconds of so many launches, in which a part takes `each` in the two ways.
    fn run(contest: &Contest, launches: usize, parts: usize, each: [u64; 2]) -> u64 {
        let launch = |_| {
            let heat = contest.begin(parts);
            let part = |part| {
                let time = each[usize::from(heat.choose(part))];
                heat.record(heat.choose(part), 10, Duration::from_micros(time));
                time
            };
            let time: u64 = (0..parts).map(part).sum();
            heat.end();
            time
        };
        (0..launches).map(launch).sum()
    }

    #[test]
    fn a_first_launch_runs_only_one_part_the_slow_way() {
        for each in [[1, 10], [10, 1]] {
            assert_eq!(run(&Contest::new(true), 1, 32, each), 31 + 10);
        }
    }

    #[test]
    fn trials_cost_little_in_the_long_run_and_notice_a_change() {
        let contest = Contest::new(true);
        assert!(run(&contest, 10_000, 1, [1, 10]) < 10_400);
        run(&contest, 1000, 1, [4, 2]);
        assert!(run(&contest, 1000, 1, [4, 2]) < 2040);
        assert_eq!(contest.estimate(100), Some(Duration::from_micros(20)));
    }

    #[test]
    fn a_kernel_without_lockstep_never_tries_it() {
        assert_eq!(run(&Contest::new(false), 100, 4, [10, 1]), 4000);
    }
}
