//! Shares out one merge.
//!
//! The first `n` elements of a merge's result are the first `k` of its left side and the first `n - k`
//! of its right. That `k` is the *split* at `n`, and a binary search finds it. So whoever writes the
//! result from `n` on can start there, without the work before it.
//!
//! Splits fit together only if the comparator is an order and the sides are sorted. Otherwise two
//! writers could take one element, and another would be lost. So each end is compared with the next
//! start, and where they differ the sides are put one after the other instead.
//!
//! A sort by segments is a sort in which an element passes only those of its own segment. Only one
//! segment can lie on both sides of a merge.

use crate::algorithms::segments::bounds;
use crate::{Int, Number, function};

/// The split at `n`, for sides of these lengths, of which the shorter is below `2^steps`. `passes(j, i)` says
/// whether the right side's element `j` goes before the left side's element `i`.
///
/// Every member takes all the steps. After a loop over cells that they leave at different times, NVIDIA's
/// compiler lets them go on apart, each part running the code that follows by itself.
#[function]
pub(super) fn split<N: Int>(
    n: N,
    [left, right]: [N; 2],
    steps: u32,
    passes: impl Fn(N, N) -> bool,
) -> N {
    let (mut low, mut high) = (n - n.min(right), n.min(left));
    for _ in 0..steps {
        if low < high {
            let middle = low + (high - low) / (N::ONE + N::ONE);
            let is_before = passes(n - N::ONE - middle, middle);
            (low, high) = if is_before { (low, middle) } else { (middle + N::ONE, high) };
        }
    }
    low
}

/// The steps of a [`split`] with a side of at most this length.
#[function]
pub(super) fn steps_for(len: usize) -> u32 {
    usize::BITS - len.leading_zeros()
}

/// The start and the end of the segment that has the element `at`. An element that is in no segment
/// counts as a segment by itself.
#[function]
pub(super) fn segment_of<I: Int, const SEGMENTS: bool>(offsets: &[I], at: usize) -> [usize; 2] {
    if !SEGMENTS {
        return [0, usize::MAX];
    }
    let mut search = [0, offsets.len()];
    while search[0] < search[1] {
        let middle = search[0] + (search[1] - search[0]) / 2;
        if offsets.get(middle).is_some_and(|offset| usize::cast(*offset) <= at) {
            search[0] = middle + 1;
        } else {
            search[1] = middle;
        }
    }
    let [start, end] = bounds(offsets, search[0].wrapping_sub(1));
    if start <= at && at < end { [start, end] } else { [at, at + 1] }
}
