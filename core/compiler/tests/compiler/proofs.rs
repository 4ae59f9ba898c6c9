//! The checks that are proved. Each kernel is proved for an array that is just long enough. For one
//! that is shorter it is not, and the first translation does not suit it either.

use usm::prelude::*;

use crate::harness::{Launch, array};

macro_rules! proved {
    ($($name:ident: $range:expr, $n:literal, $len:literal => $(@$waits:tt)? |$item:ident: $ty:ty, $arg:ident: $int:ty, $a:ident, $out:ident| $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            $($waits)? fn kernel($item: $ty, $arg: $int, $a: &[u32], $out: &[Cell<u32>]) $body
            let ([enough, short], [mut first, mut second]) = ([$len, $len - 1].map(array), [1, 1].map(array));
            is_tight(Launch::new($range, kernel($n, &enough, &mut first)), Launch::new($range, kernel($n, &short, &mut second)));
        }
    )*};
}

#[track_caller]
fn is_tight<'a>(enough: Launch<'a>, short: Launch<'a>) {
    let steps = enough.translate();
    assert_eq!(steps.checks(), "No check remains.\n");
    let suits = |launch: &Launch<'_>| steps.translation.conditions.hold_for(&|x| launch.read(x));
    assert_eq!([&enough, &short].map(suits), [true, false]);
    assert!(short.translate().translation.kernel.can_fault);
}

proved! {
    rows_and_columns: [5, 7], 7, 35 => |item: Item<2>, n: usize, a, out| {
        let [y, x] = item.id();
        for k in 0..n {
            out[0].fetch_add(a[y * n + k] * a[k / 2 * n + x]);
        }
    }
    a_guarded_neighbour_in_signed_arithmetic: [100], 90, 90 => |item: Item, n: i32, a, out| {
        for step in -2..=2 {
            let at = item.id()[0] as i32 + step;
            if at >= 0 && at < n {
                out[0].fetch_add(a[at as usize]);
            }
        }
    }
    a_difference_that_would_wrap: [100], 90, 90 => |item: Item, n: usize, a, out| {
        let [i] = item.id();
        if i.wrapping_sub(1) < n && a[i - 1] > 0 {
            out[0].set(a[i - 1]);
        }
    }
    an_option_that_was_filtered: [100], 90, 90 => |item: Item, n: usize, a, out| {
        if let Some(at) = item.id()[0].checked_sub(3).filter(|&at| at < n) {
            out[0].set(a[at]);
        }
    }
    an_option_that_was_filtered_before_a_barrier: [128], 90, 90 => @async |item: NdItem, n: usize, a, out| {
        let column = item.global_id()[0].checked_sub(3).filter(|&at| at < n);
        for round in 0..n {
            item.barrier().await;
            if let Some(at) = column.filter(|_| item.local_id()[0] > round) {
                out[0].fetch_add(a[at]);
            }
        }
    }
    an_option_of_a_reference: [100], 90, 90 => |item: Item, n: usize, a, out| {
        let pair = (1, item.id()[0]);
        let near = if pair.1 < n { Some(&pair) } else { None };
        if let Some(&(weight, at)) = near {
            out[0].set(weight * a[at]);
        }
    }
    options_from_conditions: [100], 90, 90 => |item: Item, n: usize, a, out| {
        let [i] = item.id();
        let (own, left) = ((i < n).then_some(i), (i > 0 && i <= n).then(|| i - 1));
        out[0].set(own.map_or(0, |at| a[at]) + left.map_or(0, |at| a[at]));
    }
    a_minimum_and_a_mask: [100], 50, 58 => |item: Item, n: usize, a, out| {
        out[0].set(a[item.id()[0].min(n) + (a[0] & 7) as usize]);
    }
    a_difference_that_saturates: [100], 10, 90 => |item: Item, n: usize, a, out| {
        out[0].set(a[item.id()[0].saturating_sub(n)]);
    }
    parts_of_parts_that_are_cut_by_minima: [64], 50, 50 => @async |item: NdItem, n: usize, a, out| {
        let (all, start) = (&a[..n], out[0].get() as usize);
        item.barrier().await;
        let rest = &all[start.min(all.len())..];
        let (own, other) = (&rest[..rest.len().min(128)], &all[..all.len().min(start)]);
        for at in (item.local_id()[0]..own.len().min(other.len())).step_by(64) {
            out[0].fetch_add(own[at] + other[at]);
        }
    }
    quotients_and_remainders: [60], 5, 108 => |item: Item, n: usize, a, out| {
        let [i] = item.id();
        out[0].set(a[i / n / 3 * 30 + i / n % 3 * n + i % n + 3]);
    }
    an_assertion: [8], 20, 20 => |_item: Item, n: usize, a, out| {
        assert!(n.is_multiple_of(4));
        let at = a[0] as usize;
        if at < n {
            out[0].set(a[at]);
        }
    }
    a_slice_of_a_row: [8], 6, 48 => |item: Item, n: usize, a, out| {
        let row = &a[item.id()[0] * n..][..n];
        for k in (1..n).rev() {
            out[0].fetch_add(row[k] - row[k - 1]);
        }
    }
    tiles_that_divide_the_size: [64], 256, 256 => |item: NdItem, n: usize, a, out| {
        for start in (0..n).step_by(64) {
            out[0].fetch_add(a[start + item.local_id()[0]]);
        }
    }
    a_second_counter: [8], 10, 35 => |item: Item, n: u32, a, out| {
        let (mut at, mut round) = (item.id()[0], 0);
        while round < n {
            out[0].fetch_add(a[at]);
            (at, round) = (at + 3, round + 1);
        }
    }
    a_search_by_halves: [8], 100, 100 => |item: Item, n: usize, a, out| {
        let (mut low, mut high) = (0, n);
        while low < high {
            let middle = (low + high) / 2;
            if a[middle] < item.id()[0] as u32 { low = middle + 1 } else { high = middle }
        }
        out[0].set(low as u32);
    }
    a_tree_that_halves: [64], 0, 64 => @async |item: NdItem, n: usize, a, out| {
        let ([own], mut stride) = (item.local_id(), item.local_size()[0] / 2);
        while stride > 0 {
            if own < stride {
                out[0].fetch_add(a[own + stride + n]);
            }
            item.barrier().await;
            stride /= 2;
        }
    }
    a_tree_by_levels: [64], 6, 128 => @async |item: NdItem, n: u32, a, out| {
        let [own] = item.local_id();
        for level in 0..n.min(7) {
            item.barrier().await;
            if own < 64 >> level {
                out[0].fetch_add(a[((2 * own + 2) << level) - 1]);
            }
        }
    }
}

#[test]
fn a_check_teaches_only_where_its_failure_ends_the_work_item() {
    #[function]
    fn look_up(a: &[u32], at: usize) -> u32 {
        assert!(at < 5);
        a[at]
    }
    #[kernel]
    fn alone(a: &[u32], out: &mut u32) {
        *out = look_up(a, *out as usize);
    }
    #[kernel]
    async fn waiting(item: NdItem, a: &[u32], out: &mut u32) {
        *out = look_up(a, *out as usize);
        item.barrier().await;
    }
    let (a, [mut first, mut second]) = (array(5), [64, 64].map(array));
    let remaining = |call| Launch::new([64], call).translate().checks().lines().count();
    assert_eq!([alone(&a, &mut first), waiting(&a, &mut second)].map(remaining), [1, 2]);
}

#[test]
fn an_index_beyond_32_bits_is_not_narrowed() {
    #[kernel]
    fn far(item: Item, base: usize, a: &[u32], out: &mut u32) {
        *out = a[(base + item.id()[0]) >> 28];
    }
    let (a, [mut first, mut second]) = (array(99), [8, 8].map(array));
    let fits = Launch::new([8], far(i32::MAX as usize - 7, &a, &mut first));
    let beyond = Launch::new([8], far(i32::MAX as usize - 6, &a, &mut second));
    let conditions = fits.translate().translation.conditions;
    assert_eq!([&fits, &beyond].map(|each| conditions.hold_for(&|x| each.read(x))), [true, false]);
}

#[test]
fn the_last_round_of_a_loop_that_is_written_out_may_be_past_a_private_array() {
    #[kernel]
    fn total<const ROUNDS: usize>(x: &mut u32) {
        let (values, mut i) = ([*x, *x + 1, *x + 2], 0);
        while i < ROUNDS {
            *x += values[i];
            i += 1;
        }
    }
    let mut x = array(1);
    assert!(!Launch::new([1], total::<3>(&mut x)).translate().translation.kernel.can_fault);
    assert!(Launch::new([1], total::<4>(&mut x)).translate().translation.kernel.can_fault);
}

#[test]
fn the_host_decides_nothing_by_a_float_that_the_device_may_change() {
    #[function]
    fn pick(x: f32, a: &[u32]) -> u32 {
        a[if x > 0.0 { 0 } else { 1 }]
    }
    #[kernel]
    fn exact(x: f32, a: &[u32], out: &mut u32) {
        *out = pick(x, a);
    }
    #[kernel(fast_math)]
    fn flushing(x: f32, a: &[u32], out: &mut u32) {
        *out = pick(x, a);
    }
    #[kernel]
    fn negating(x: f32, a: &[u32], out: &mut u32) {
        *out = a[(-x).to_bits() as usize % 2];
    }
    let can_fault = |call: usm::Call<'_>, exact_f32| {
        let mut launch = Launch::new([1], call);
        launch.features.exact_f32 = exact_f32;
        launch.translate().translation.kernel.can_fault
    };
    let (subnormal, a, out) = (1e-40, &array(1), &mut array(1));
    assert!(!can_fault(exact(subnormal, a, out), true));
    assert!(can_fault(exact(subnormal, a, out), false));
    assert!(can_fault(flushing(subnormal, a, out), true));
    assert!(can_fault(negating(f32::NAN, a, out), true));
}

#[test]
fn a_loop_that_this_launch_never_enters_keeps_no_check() {
    #[kernel]
    fn batches(a: &[u32], out: &mut u32) {
        for batch in 0..a.len() / 100 {
            *out += a[batch * 100 + 99];
        }
    }
    assert_eq!(
        Launch::new([1], batches(&array(7), &mut array(1))).translate().checks(),
        "No check remains.\n"
    );
}

#[test]
fn a_sum_that_overflows_an_i32_is_not_exact_however_its_terms_are_spelt() {
    #[kernel]
    fn wrapping(a: &[u32], out: &mut u32) {
        let large = (*out >> 2 | 1 << 30).wrapping_add(1 << 31).wrapping_add(1 << 31);
        let sum = large.wrapping_add(large >> 1 | 1 << 30);
        *out = a[sum as usize >> 28];
    }
    let steps = Launch::new([1], wrapping(&array(16), &mut array(1))).translate();
    let kernel = steps.translation.kernel.to_string();
    let sum = kernel.lines().find(|line| line.contains("%sum")).unwrap();
    assert!(sum.contains("u32 = Add"), "{kernel}");
}
