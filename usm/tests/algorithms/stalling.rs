//! The algorithms whose work-groups wait for each other, when no such wait succeeds.

use usm::__private::{Manner, in_manner};
use usm::algorithms::inclusive_scan;
use usm::prelude::*;

use crate::support::{Case, assert_same, best, narrow, stalled};
use crate::{by_key, movement, scans, sorting};

/// Each with a length that gives its tree more than one level, unless that would take a CPU long.
fn queues() -> [(Queue, usize); 3] {
    let long = if best().device().kind() == DeviceKind::Cpu { 20_000 } else { 9_000_000 };
    let stall = |q| in_manner(&q, Manner::Stalled);
    [(stalled(), long), (stall(narrow(3, 5 << 10)), 2000), (stall(narrow(20, 8 << 10)), 22_000)]
}

#[test]
fn every_look_back_can_fall_back() -> usm::Result<()> {
    for (q, len) in queues() {
        scans::scans(&q, Case { len, seed: 0 })?;
        movement::compacts(&q, Case { len, seed: 4 })?;
        by_key::totals_runs(&q, Case { len, seed: 5 })?;
    }
    Ok(())
}

/// It also has several portions, as an array of more than 2³⁰ keys does.
#[test]
fn every_tile_of_a_sort_can_count_the_one_before_it() -> usm::Result<()> {
    let [(q, len), ..] = queues();
    let keys = Case { len: len.min(1_000_000), seed: 0 }.data(|word| word as i16);
    sorting::sorts_stably(&q, keys[..keys.len() / 2].to_vec())?;
    sorting::sorts(&q, keys, Ord::cmp)
}

#[test]
fn floats_have_the_same_bits_after_a_fall_back() -> usm::Result<()> {
    for (stalled, len) in queues() {
        let x = Case { len, seed: 1 }.data(|word| word as i32 as f32 * 1e-9);
        let scan = |q: &Queue| {
            let (input, mut output) =
                (DeviceArray::from_slice(q, &x)?, DeviceArray::zeroed(q, len)?);
            inclusive_scan(q, &input, &mut output, closure!(|a: f32, b: f32| a + b))?;
            output.cast::<u32>()?.to_vec()
        };
        assert_same(&scan(&stalled)?, &scan(&in_manner(&stalled, Manner::Parallel))?);
    }
    Ok(())
}
