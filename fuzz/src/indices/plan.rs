//! Choosing a kernel's launches, by asking the oracle where its edges are.

use fastrand::Rng;

use super::case::Case;
use super::launch::{Contents, Knob, Launch};

/// Why a launch was chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    /// Every array is as short as it can be.
    Exact,
    /// One array is one shorter than that.
    Short,
    /// One value differs by one from the exact launch's.
    Nudged,
    /// Values are near 2^31 or 2^32, and the indices in bounds.
    Far,
    /// An index is out of bounds by a multiple of 2^32.
    Aliased,
    /// No launch was found that does not fault.
    Hopeless,
}

const LIMITS: [i64; 2] = [1 << 31, 1 << 32];

impl Case {
    /// The launches of this kernel, in their order.
    pub(super) fn plan(&self) -> Vec<(Purpose, Launch)> {
        let rng = &mut Rng::with_seed(self.seed);
        let Some(mut exact) = self.passing(rng) else {
            return vec![(Purpose::Hopeless, self.small_launch(rng, usize::MAX))];
        };
        let mut plan = Vec::new();
        if let Some((inside, knob, by)) = self.edge(&exact, rng) {
            exact = self.fitted(&inside);
            plan.extend(self.turned(&exact, knob, by).map(|launch| (Purpose::Nudged, launch)));
        }
        plan.extend(self.shortened(&exact, rng).map(|launch| (Purpose::Short, launch)));
        plan.extend(self.nudged(&exact, rng).map(|launch| (Purpose::Nudged, launch)));
        let far = self.far(&exact, rng);
        let aliased = self.aliased(far.as_ref().filter(|_| rng.bool()).unwrap_or(&exact), rng);
        plan.extend(far.map(|launch| (Purpose::Far, launch)));
        plan.extend(aliased.map(|launch| (Purpose::Aliased, launch)));

        // What is compiled for the first launch has to refuse the others, so that is often exact.
        rng.shuffle(&mut plan);
        plan.insert(if rng.bool() { 0 } else { rng.usize(..=plan.len()) }, (Purpose::Exact, exact));
        plan
    }

    fn passes(&self, launch: &Launch) -> bool {
        self.expected(launch, &self.contents(launch), 1).is_ok()
    }

    /// A small launch that does not fault, and if possible needs some of each array.
    fn passing(&self, rng: &mut Rng) -> Option<Launch> {
        let launches = (0..24).map(|tries| self.small_launch(rng, 30 - tries));
        let mut found = None;
        for launch in launches.filter(|launch| self.passes(launch)).take(4) {
            let launch = found.insert(self.fitted(&launch));
            if !launch.extents.as_flattened().contains(&0) {
                break;
            }
        }
        found
    }

    /// A launch that passes with ample arrays, with the least that serve.
    ///
    /// Where a guard or a `get` goes by the length, those are the least that leave nothing out.
    fn fitted(&self, launch: &Launch) -> Launch {
        let mut launch = self.ample(launch);
        let contents = self.contents(&launch);
        for (at, array) in self.arrays.iter().enumerate() {
            for &(axis, [least, ample]) in array.role.fitted() {
                let mut hashes = |extent| {
                    launch.extents[at][axis] = extent;
                    self.hashes(&launch, &contents)
                };
                // With `a.len() - 1 - i` or `i % a.len()`, no two lengths have the same results.
                let whole = hashes(ample).filter(|whole| hashes(ample - 1).as_ref() == Some(whole));
                let (mut low, mut high) = (least, ample);
                while low < high {
                    let middle = (low + high) / 2;
                    match hashes(middle) {
                        Some(found) if whole.as_ref().is_none_or(|it| *it == found) => {
                            high = middle
                        }
                        _ => low = middle + 1,
                    }
                }
                launch.extents[at][axis] = high;
            }
        }
        launch
    }

    fn hashes(&self, launch: &Launch, contents: &Contents) -> Option<Vec<u8>> {
        Some(self.expected(launch, contents, 1).ok()?.last()?.bytes())
    }

    fn moves(&self, rng: &mut Rng) -> Vec<(Knob, i64)> {
        let mut moves: Vec<_> = self.knobs().iter().flat_map(|&it| [(it, 1), (it, -1)]).collect();
        rng.shuffle(&mut moves);
        moves
    }

    /// A launch that is one step from a fault that no longer array prevents, and that step. Such are
    /// an index below zero, and one past a private array.
    fn edge(&self, launch: &Launch, rng: &mut Rng) -> Option<(Launch, Knob, i64)> {
        self.moves(rng).into_iter().find_map(|(knob, by)| {
            let mut inside = self.ample(launch);
            for _ in 0..6 {
                let next = self.turned(&inside, knob, by)?;
                if !self.passes(&next) {
                    // Next to a divisor of zero, most loops would have one round.
                    let is_last = self.turned(&next, knob, by).is_none() && by < 0;
                    return (!is_last || matches!(knob, Knob::Start(_)))
                        .then_some((inside, knob, by));
                }
                inside = next;
            }
            None
        })
    }

    /// Up to two launches, each with one extent one shorter.
    fn shortened(&self, exact: &Launch, rng: &mut Rng) -> impl Iterator<Item = Launch> + use<> {
        let mut launches = Vec::new();
        for (at, array) in self.arrays.iter().enumerate() {
            for &(axis, [least, _]) in array.role.fitted() {
                if exact.extents[at][axis] > least {
                    launches.push_mut(exact.clone()).extents[at][axis] -= 1;
                }
            }
        }
        rng.shuffle(&mut launches);
        launches.into_iter().take(2)
    }

    /// The places of the greatest loaded index and of the least.
    fn extremes(&self, launch: &Launch) -> Option<[Knob; 2]> {
        let at = self.arrays.iter().position(|array| array.role.holds_indices())?;
        let indices = self.indices(launch, self.arrays[at].role, self.len(launch, at));
        let (places, value) = (0..indices.len(), |&place: &usize| indices[place] as i64);
        Some([places.clone().max_by_key(value)?, places.min_by_key(value)?].map(Knob::Loaded))
    }

    /// The same arrays with one value changed by one, mostly so that the launch faults.
    fn nudged(&self, exact: &Launch, rng: &mut Rng) -> Option<Launch> {
        let mut moves = self.moves(rng);
        for (knob, by) in self.extremes(exact).into_iter().flatten().zip([1, -1]) {
            moves.insert(rng.usize(..3), (knob, by));
        }
        let launches: Vec<_> =
            moves.into_iter().filter_map(|(knob, by)| self.turned(exact, knob, by)).collect();
        let faults = rng.u8(..4) > 0;
        launches.iter().find(|launch| faults && !self.passes(launch)).or(launches.first()).cloned()
    }

    /// The launch with `by` added to each set of the values that may be anything.
    fn moved_far(&self, launch: &Launch, by: i64, rng: &mut Rng) -> Vec<Launch> {
        let knobs: Vec<_> = self.knobs().into_iter().filter(|&it| self.is_free(it)).collect();
        let moved = |set: usize| {
            let mut chosen = (0..knobs.len()).filter(|bit| set >> bit & 1 == 1);
            chosen.try_fold(launch.clone(), |launch, bit| self.turned(&launch, knobs[bit], by))
        };
        let mut launches: Vec<_> = (1..1 << knobs.len()).filter_map(moved).collect();
        rng.shuffle(&mut launches);
        launches
    }

    /// A launch that passes, in which values start a little below a limit and so cross it.
    fn far(&self, exact: &Launch, rng: &mut Rng) -> Option<Launch> {
        let (ample, first) = (self.ample(exact), rng.usize(..2));
        let found = (first..first + 4).find_map(|turn| {
            let by = LIMITS[turn % 2] - rng.i64(1..14);
            self.moved_far(&ample, by, rng).into_iter().find(|launch| self.passes(launch))
        });
        found.map(|launch| self.fitted(&launch))
    }

    /// A launch that faults only at indices whose low 32 bits are in bounds.
    fn aliased(&self, passing: &Launch, rng: &mut Rng) -> Option<Launch> {
        let mut launches = Vec::new();
        for by in [1 << 32, -1 << 32, 1 << 31, 3 << 32] {
            launches.extend(self.moved_far(passing, by, rng));
            let loaded = self.extremes(passing).into_iter().flatten();
            launches.extend(loaded.filter_map(|knob| self.turned(passing, knob, by)));
        }
        rng.shuffle(&mut launches);
        launches.into_iter().find(|launch| {
            self.expected(launch, &self.contents(launch), usize::MAX).is_err_and(|panics| {
                let mut bounds = panics.iter().map(|(_, panic)| panic.bounds());
                bounds.all(|it| it.is_some_and(|(len, index)| index % (1 << 32) < len))
            })
        })
    }
}
