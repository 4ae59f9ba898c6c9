//! The methods of slices and arrays.

#![allow(clippy::all, reason = "each method is tried, whether or not another would be shorter")]

use std::{array, slice};

use usm::prelude::*;

use super::{digest, drained, same_as_core};

cases! {
    parts_of_a_slice,
    pieces_of_a_slice,
    searches_of_a_slice,
    changes_to_a_slice,
    sorts,
    arrays,
}

/// The digest of an array after a change.
#[function]
fn after<R: super::digests::Digest>(
    mut all: [u32; 7],
    change: impl FnOnce(&mut [u32]) -> R,
) -> u64 {
    digest((change(&mut all), all))
}

same_as_core! {
    fn parts_of_a_slice(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16;
        [
            s.len(), s.is_empty(), s.first(), s.last(), s.get(n), s.get(n..3), s.get(..=n), s.split_first(),
            s.split_last(), all.split_at(n), s.split_at_checked(n), s.first_chunk::<2>(),
            s.last_chunk::<3>(), s.split_first_chunk::<2>(), s.split_last_chunk::<2>(), s.as_chunks::<2>(),
            <[u32; 3]>::try_from(s).ok(), <&[u32; 3]>::try_from(s).ok(), [[x, 1], [2, x]].as_flattened(),
            slice::from_ref(&x), s.strip_prefix(&[1]), s.strip_suffix(&all[2..3]), if x < 9 { &[] } else { s }, { let pair: [u32; 2] = all[n..n + 2].try_into().unwrap(); pair },
        ]
    }

    fn pieces_of_a_slice(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16 + 1;
        [
            drained(s.windows(n)), drained(s.windows(n).rev()), drained(s.chunks(n)),
            drained(s.chunks(n).rev()), drained(s.chunks_exact(n)), s.chunks_exact(n).remainder(),
            drained(s.rchunks(n)), drained(s.rchunks_exact(n)), s.rchunks_exact(n).remainder(),
            drained(s.split(|v| *v < 2)), drained(s.split(|v| *v < 2).rev()),
            drained(s.rsplit(|v| *v < 2)), drained(s.splitn(n - 1, |v| *v < 2)),
            drained(s.chunk_by(|a, b| a < b)), drained(s.chunk_by(|a, b| a < b).rev()),
        ]
    }

    fn searches_of_a_slice(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16;
        let sorted = [1, 3, 8, 20, 21, 40, 55];
        [
            s.contains(&3), s.starts_with(&all[..n]), s.ends_with(&[5]), s == &all[..n], s < &all[n..],
            s.cmp(&sorted[..n]), s.is_sorted(), s.is_sorted_by(|a, b| a != b), s.is_sorted_by_key(|v| v / 4),
            s.binary_search(&(x % 5)), sorted.binary_search(&x), sorted[n..].binary_search_by(|v| v.cmp(&x)),
            sorted.binary_search_by_key(&x, |v| v + 1), sorted.partition_point(|&v| v < x), b"bytes"[n],
        ]
    }

    fn changes_to_a_slice(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let n = x as usize / 16;
        [
            after(all, |s| s.swap(n, 5)), after(all, |s| s[n..].reverse()), after(all, |s| s.rotate_left(n)),
            after(all, |s| s.rotate_right(n)), after(all, |s| s[n..].fill(x)),
            after(all, |s| s[n..].fill_with(|| x)), after(all, |s| s[..n].copy_from_slice(&all[3..3 + n])),
            after(all, |s| s[..n].clone_from_slice(&all[3..3 + n])), after(all, |s| s.copy_within(1..4, n)),
            after(all, |s| { let (a, b) = s.split_at_mut(n); a.swap_with_slice(&mut b[..n]) }),
            after(all, |s| s.iter_mut().skip(n).for_each(|v| *v += 1)),
            after(all, |s| s.chunks_mut(n + 1).for_each(|piece| piece[0] = 9)),
            after(all, |s| s.rchunks_mut(n + 1).for_each(|piece| piece[0] = 9)),
            after(all, |s| s.chunks_exact_mut(n + 1).into_remainder().fill(9)),
            after(all, |s| s.split_mut(|v| *v == 5).for_each(|piece| piece.fill(8))),
            after(all, |s| s.first_mut().map(|v| *v = x)), after(all, |s| s.last_mut().map(|v| *v = x)),
            after(all, |s| s.get_mut(x as usize).map(|v| *v = x)),
            after(all, |s| s.split_first_mut().map(|(first, rest)| rest[n] = *first)),
            after(all, |s| s.split_last_mut().map(|(last, rest)| rest[n] = *last)),
            after(all, |s| s[n..].first_chunk_mut::<5>().map(|chunk| chunk[4] = x)),
            after(all, |s| s.as_chunks_mut::<2>().0[n % 3] = [x, x]),
        ]
    }

    fn sorts(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let n = x as usize / 16;
        [
            after(all, |s| s[n..].sort()), after(all, |s| s.sort_unstable()),
            after(all, |s| s.sort_by(|a, b| (b % 3).cmp(&(a % 3)))),
            after(all, |s| s.sort_by_key(|v| v % 2)), after(all, |s| s.sort_unstable_by(|a, b| b.cmp(a))),
            after(all, |s| s.sort_unstable_by_key(|&v| std::cmp::Reverse(v))),
            { let mut own = all; *own.select_nth_unstable(n).1 },
            { let mut own = all; *own.select_nth_unstable_by_key(n, |v| !v).1 },
        ]
    }

    fn arrays(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let n = x as usize / 16;
        [
            all.map(|v| v as f32 * 0.5), all.each_ref().map(|v| v + 1),
            { let mut own = all; *own.each_mut()[n] = 9; own }, all.as_slice(),
            array::from_fn::<_, 20, _>(|k| k as u32 * x),
            { let mut v = x; let made: [u32; 3] = array::from_fn(|_| { v *= 2; v }); made },
            all == [x % 7, 0, 5, x % 11, x / 9, 1, 0], [x % 2, x % 3] < [1, 1], <[u32; 2]>::default(),
            <(u32, u32)>::from([x, 1]), { let [first, middle @ .., last] = all; (first, middle, last) },
        ]
    }
}
