//! Which bytes of the arrays in this device's blocks are current.
//!
//! A block holds a copy of one array at a time. Accesses are judged in the order in which they are
//! announced; that they also run in that order is for `conflicts` to check.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use usm_runtime::audit::{Effect, Touch};

use crate::ViolationKind::{NeedlessRefresh, StaleCopy};
use crate::violation::Verdict;

#[derive(Default)]
pub(crate) struct Copies {
    /// By the address of the block.
    tenants: BTreeMap<usize, Tenant>,
    /// Each array, with each block that holds it.
    blocks: BTreeSet<(u64, usize)>,
}

struct Tenant {
    array: u64,
    current: Ranges,
}

impl Copies {
    /// Applies an access to the copy in `block`, or to one in memory that is not this driver's.
    pub(crate) fn touch(&mut self, touch: Touch, block: Option<usize>) -> Verdict {
        let (array, range) = (touch.array, touch.offset..touch.offset.saturating_add(touch.bytes));
        let verdict = block.map_or(Ok(()), |block| self.tenant(block, array).judge(touch, &range));
        if matches!(touch.effect, Effect::Update | Effect::Overwrite) {
            for (_, holder) in self.blocks.range((array, 0)..=(array, usize::MAX)) {
                if let Some(tenant) = self.tenants.get_mut(holder) {
                    tenant.current.remove(&range);
                }
            }
        }
        if let Some(block) = block.filter(|_| touch.effect != Effect::Read) {
            self.tenant(block, array).current.insert(range);
        }
        verdict
    }

    /// Forgets what a block holds.
    pub(crate) fn vacate(&mut self, block: usize) {
        if let Some(tenant) = self.tenants.remove(&block) {
            self.blocks.remove(&(tenant.array, block));
        }
    }

    fn tenant(&mut self, block: usize, array: u64) -> &mut Tenant {
        if self.tenants.get(&block).is_none_or(|tenant| tenant.array != array) {
            self.vacate(block);
            self.blocks.insert((array, block));
        }
        self.tenants.entry(block).or_insert_with(|| Tenant { array, current: Ranges::default() })
    }
}

impl Tenant {
    fn judge(&self, touch: Touch, range: &Range<usize>) -> Verdict {
        let (kind, what) = match touch.effect {
            Effect::Read | Effect::Update if !self.current.covers(range) => (StaleCopy, "reads"),
            Effect::Refresh if self.current.meets(range) => (NeedlessRefresh, "refreshes"),
            _ => return Ok(()),
        };
        kind.found(format!(
            "it {what} bytes {range:?} of array {} in {:?} memory, where {:?} are current",
            self.array, touch.at.space, self.current.0
        ))
    }
}

/// A set of offsets, as sorted ranges with gaps between them.
#[derive(Default)]
struct Ranges(Vec<Range<usize>>);

impl Ranges {
    /// The indices of the ranges that share an offset with `range`.
    fn meeting(&self, range: &Range<usize>) -> Range<usize> {
        let first = self.0.partition_point(|own| own.end <= range.start);
        first..first + self.0[first..].partition_point(|own| own.start < range.end)
    }

    fn meets(&self, range: &Range<usize>) -> bool {
        !self.meeting(range).is_empty()
    }

    fn covers(&self, range: &Range<usize>) -> bool {
        matches!(&self.0[self.meeting(range)], [own] if own.start <= range.start && range.end <= own.end)
    }

    fn insert(&mut self, range: Range<usize>) {
        let near = self.meeting(&(range.start.saturating_sub(1)..range.end.saturating_add(1)));
        let join =
            |all: Range<usize>, own: &Range<_>| all.start.min(own.start)..all.end.max(own.end);
        let joined = self.0[near.clone()].iter().fold(range, join);
        self.0.splice(near, [joined]);
    }

    fn remove(&mut self, range: &Range<usize>) {
        let met = self.meeting(range);
        if !met.is_empty() {
            let ends = [self.0[met.start].start..range.start, range.end..self.0[met.end - 1].end];
            self.0.splice(met, ends.into_iter().filter(|end| !end.is_empty()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Ranges;

    #[test]
    fn ranges_agree_with_a_flag_for_each_offset() {
        let (mut ranges, mut flags) = (Ranges::default(), [false; 24]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let start = random.usize(..flags.len());
            let range = start..random.usize(start + 1..=flags.len());
            assert_eq!(ranges.covers(&range), !flags[range.clone()].contains(&false));
            assert_eq!(ranges.meets(&range), flags[range.clone()].contains(&true));
            let inserts = random.bool();
            flags[range.clone()].fill(inserts);
            if inserts { ranges.insert(range) } else { ranges.remove(&range) }
        }
    }
}
