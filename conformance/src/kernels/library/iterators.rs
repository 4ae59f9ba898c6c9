//! The adaptors and the consumers of iterators.

#![allow(clippy::all, reason = "each method is tried, whether or not another would be shorter")]

use std::iter;
use std::ops::ControlFlow;

use usm::prelude::*;

use super::{drained, same_as_core};

cases! {
    consumers,
    extremes_and_comparisons,
    the_greatest_of_some_words_is_found_by_reference,
    the_least_of_some_bytes_is_found_by_reference,
    the_greatest_of_some_rows_is_found_by_reference,
    a_reference_is_chosen_from_two_arrays,
    adaptors_by_position,
    adaptors_with_closures,
    adaptors_that_join,
    sources,
    an_iterator_takes_up_where_it_stopped,
}

same_as_core! {
    fn consumers(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16;
        [
            s.iter().sum::<u32>(), s.iter().map(|v| v + 1).product::<u32>(),
            s.iter().map(|&v| v as f32 * 0.1).sum::<f32>(), s.iter().count(),
            s.iter().filter(|v| **v > 2).count(), s.iter().last(), s.iter().filter(|v| **v < 2).last(),
            s.iter().nth(n), s.iter().nth_back(n), s.iter().fold(1, |all, v| all * 3 + v),
            s.iter().rfold(1, |all, v| all * 3 + v), s.iter().copied().reduce(|a, b| a * 2 + b),
            s.iter().any(|&v| v == 2), s.iter().all(|&v| v < 6), s.iter().find(|&&v| v > 3),
            s.iter().rfind(|&&v| v > 3), s.iter().find_map(|v| v.checked_sub(4)),
            s.iter().position(|&v| v == 1), s.iter().rposition(|&v| v == 1),
            s.iter().try_fold(20u32, |left, &v| left.checked_sub(v)),
            s.iter().try_for_each(|&v| if v == 2 { Err(v) } else { Ok(()) }),
            s.iter().try_for_each(|&v| if v > 5 { ControlFlow::Break(v) } else { ControlFlow::Continue(()) }).break_value(),
        ]
    }

    fn extremes_and_comparisons(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16;
        [
            s.iter().max(), s.iter().copied().min(), s.iter().enumerate().max_by_key(|(_, v)| **v),
            s.iter().enumerate().min_by_key(|(_, v)| **v),
            s.iter().enumerate().max_by(|a, b| (a.1 % 2).cmp(&(b.1 % 2))),
            s.iter().enumerate().min_by(|a, b| (a.1 % 2).cmp(&(b.1 % 2))),
            s.iter().eq(all.iter().take(n + 2)), s.iter().ne(&all), s.iter().cmp(&all[n..]),
            s.iter().partial_cmp(&all[n..]), s.iter().is_sorted(), s.iter().is_sorted_by(|a, b| a != b),
            s.iter().is_sorted_by_key(|v| v / 4), s.iter().lt(&all[n..]), s.iter().ge(&all[n..]),
        ]
    }

    // Each of these is alone in its kernel, where a driver is freest to lay the arrays out as it likes.
    fn the_greatest_of_some_words_is_found_by_reference(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        [all[..x as usize % 8].iter().max(),]
    }

    fn the_least_of_some_bytes_is_found_by_reference(x) {
        let all = [x as u8 % 7, x as u8 % 3, 5, x as u8 % 11, x as u8 / 9, 1, x as u8 % 4];
        [all[..x as usize % 8].iter().min(),]
    }

    fn the_greatest_of_some_rows_is_found_by_reference(x) {
        let all = [[x % 7, x], [x % 3, 5], [x % 11, x / 9], [1, x % 4], [x % 5, 2]];
        [all[..x as usize % 6].iter().max_by_key(|row| row[0]),]
    }

    fn a_reference_is_chosen_from_two_arrays(x) {
        let first = [x % 7, x % 3, 5, x % 11];
        let second = [x / 9, 1, x % 4, x];
        [first[..x as usize % 5].iter().chain(&second[..x as usize % 3]).max(),]
    }

    fn adaptors_by_position(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16;
        [
            drained(s.iter().rev()), drained(s.iter().skip(n)), drained(s.iter().take(n).rev()),
            drained(s.iter().step_by(n + 1)), drained(s.iter().step_by(n + 1).rev()),
            drained(s.iter().enumerate().rev().skip(1)), drained(s.iter().zip(&all[n..]).rev()),
            drained(s.iter().cloned().zip(x..)), drained(all.into_iter().skip(n)),
            s.iter().skip(n).step_by(2).len(), drained((x..9).rev()),
            drained((x as i8 - 3..=4).step_by(n + 1)), drained((250 + n as u8..=255).rev()),
            drained((u64::MAX - 2..=u64::MAX).skip(n)), drained((0..=u64::MAX).rev().take(n)),
            drained((x..).take(n)),
        ]
    }

    fn adaptors_with_closures(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16;
        let odd = |v: &&u32| **v % 2 == 1;
        [
            drained(s.iter().map(|v| v * x).rev()), drained(s.iter().filter(odd).enumerate()),
            drained(s.iter().filter(odd).skip(1).take(n)), drained(s.iter().filter(odd).rev().step_by(2)),
            drained(s.iter().filter(odd).zip(s.iter().map(|v| v + 1))),
            drained(s.iter().map(|v| v + 1).enumerate().rev()),
            drained(s.iter().map(|v| v + 1).skip(n).rev()), drained(s.iter().map(|v| v + 1).take(n).rev()),
            drained(s.iter().map(|v| v + 1).step_by(n + 1).rev()),
            drained(s.iter().map(|v| v + 1).zip(0..n).rev()),
            drained(s.iter().filter_map(|v| v.checked_sub(2))),
            drained(s.iter().map_while(|v| v.checked_sub(1))), drained(s.iter().take_while(|v| **v != 1)),
            drained(s.iter().skip_while(odd)),
            drained(s.iter().scan(0, |sum, v| { *sum += v; (*sum < 12).then_some(*sum) })),
            { let mut seen = 0; (drained(s.iter().inspect(|v| seen += **v).take(n)), seen) },
        ]
    }

    fn adaptors_that_join(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16;
        [
            drained(s.iter().chain(&all[n..])), drained(s.iter().chain(&all[n..]).rev().skip(2)),
            drained(s.iter().flat_map(|&v| 0..v)), drained(s.iter().flat_map(|&v| 0..v).rev().take(5)),
            drained([[x, 1], [2, x]].iter().flatten()),
            drained([Some(x), None, x.checked_sub(9)].into_iter().flatten()),
            drained(s.iter().cycle().take(11)), drained(s.iter().filter(|v| **v > 1).fuse()),
            drained(iter::zip(s, 0..n)),
        ]
    }

    fn sources(x) {
        let n = x as usize / 16;
        [
            drained(iter::once(x).chain(iter::empty())), drained(iter::once_with(|| x + 1)),
            drained(iter::repeat(x).take(n)), drained(iter::repeat_n(x, n)),
            drained(iter::successors(Some(x), |&v| (v > 0).then_some(v / 2))),
            { let mut v = x; drained(iter::from_fn(|| { v /= 2; (v > 0).then_some(v) })) },
            { let mut v = x; drained(iter::repeat_with(|| { v += 3; v }).take(n)) },
            drained(x.checked_sub(9)),
        ]
    }

    fn an_iterator_takes_up_where_it_stopped(x) {
        let all = [x % 7, x % 3, 5, x % 11, x / 9, 1, x % 4];
        let s = &all[..x as usize % 8];
        let n = x as usize / 16;
        [
            { let mut it = s.iter(); (it.next(), it.next_back(), drained(it)) },
            { let mut it = s.iter().filter(|v| **v > 0); (it.next(), it.next_back(), drained(it)) },
            { let mut it = s.iter(); (drained(it.by_ref().take(n)), it.len(), it.next()) },
            { let mut it = s.iter(); (it.find(|v| **v == 5), it.position(|v| *v == 1), it.next()) },
            { let mut it = x..=x + 2; (it.nth(n), it.next(), it.is_empty()) },
            { let mut it = s.iter().flat_map(|&v| 0..v); (it.nth(n), it.next_back(), drained(it)) },
            { let mut it = s.iter().peekable(); (it.peek().copied(), it.next_if(|v| **v > 2), drained(it)) },
            { let mut it = s.iter().copied().peekable(); (it.next_if_eq(&1), it.peek_mut().map(|v| *v += 1), it.next()) },
            { let it = s.iter().map(|v| v + 1); (drained(it.clone()), drained(it.rev())) },
        ]
    }
}
