//! Algorithms in groups and recordings.

use std::sync::Arc;

use usm::__private::{Manner, in_manner};
use usm::algorithms::*;
use usm::prelude::*;

use crate::errors::expect;
use crate::support::{Case, assert_same, best};

/// A replay finds the temporaries as the one before it left them, and other data in the arrays.
#[test]
fn each_replay_starts_afresh() -> usm::Result<()> {
    const LEN: usize = 9000;
    let (add, less) = (closure!(u32::wrapping_add), closure!(|a: u32, b: u32| a < b));
    for q in [best(), in_manner(&best(), Manner::Parallel)] {
        let new = |len| DeviceArray::<u32>::zeroed(&q, len);
        let (mut input, mut sorted, mut merged) = (new(LEN)?, new(LEN)?, new(LEN)?);
        let (mut sums, mut distinct, mut counts) = (new(LEN)?, new(LEN)?, new(4)?);
        let (mut greatest, mut indices, mut scalars) = (new(3)?, new(3)?, None);
        let step = q.record(|g| {
            g.copy(&input, &mut sorted)?;
            g.copy(&input, &mut merged)?;
            sort(g, &mut sorted)?;
            sort_by(g, &mut merged, less)?;
            exclusive_scan(g, &sorted, &mut sums, 7, add)?;
            histogram(g, &input, &mut counts, closure!(|x: u32| x as usize % 4))?;
            top_k(g, &input, &mut greatest, &mut indices)?;
            scalars = Some((unique(g, &sorted, &mut distinct)?, sum(g, &input)?));
            Ok(())
        })?;
        let (count, total) = scalars.unwrap();
        for seed in [0, 4, 6] {
            let mut keys = Case { len: LEN, seed }.keys();
            q.upload(&keys, &mut input)?;
            step.replay()?;
            keys.sort_unstable();
            assert_same(&sorted.to_vec()?, &keys);
            assert_same(&merged.to_vec()?, &keys);
            let all = keys.iter().copied().fold(0, u32::wrapping_add);
            assert_eq!(total.get()?, all);
            assert_eq!(sums.to_vec()?[LEN - 1], all.wrapping_add(7).wrapping_sub(keys[LEN - 1]));
            assert_eq!(
                counts.to_vec()?[1] as usize,
                keys.iter().filter(|&key| key % 4 == 1).count()
            );
            assert!(greatest.to_vec()?.iter().eq(keys.iter().rev().take(3)));
            keys.dedup();
            assert_same(&distinct.slice(..count.get()?).to_vec()?, &keys);
        }
    }
    Ok(())
}

#[test]
fn an_algorithm_that_is_refused_leaves_nothing_in_its_group() -> usm::Result<()> {
    let (q, elsewhere) = (best(), crate::support::narrow(3, 5 << 10));
    let (mut keys, mut foreign) =
        (DeviceArray::from_slice(&q, &[3u8, 1, 2])?, DeviceArray::<u8>::zeroed(&elsewhere, 3)?);
    q.group(|g| {
        expect(sort_pairs(g, &mut keys, &mut foreign), ErrorKind::InvalidArgument, "belongs to");
        inclusive_scan_in_place(g, &mut keys, closure!(u8::wrapping_add))?;
        expect(keys.to_vec(), ErrorKind::InvalidArgument, "inside the closure of `group`");
        Ok(())
    })?;
    assert_eq!(keys.to_vec()?, [3, 4, 6]);
    Ok(())
}

#[test]
fn a_large_init_is_recorded() -> usm::Result<()> {
    let q = best();
    let (input, mut output) =
        (DeviceArray::from_slice(&q, &[[1u32; 100]; 2])?, DeviceArray::zeroed(&q, 2)?);
    let add = closure!(|a: [u32; 100], b: [u32; 100]| std::array::from_fn(|i| a[i] + b[i]));
    q.record(|g| exclusive_scan(g, &input, &mut output, [5; 100], add))?.replay()?;
    assert_eq!(output.to_vec()?, [[5; 100], [6; 100]]);
    Ok(())
}

#[test]
fn a_queue_may_be_behind_any_pointer() -> usm::Result<()> {
    let (mut q, shared) = (best(), Arc::new(best()));
    let a = DeviceArray::from_slice(&q, &[1, 2])?;
    let borrowed = &mut q;
    let totals = [sum(borrowed, &a)?, sum(&borrowed, &a)?, sum(&shared, &a)?];
    totals.iter().try_for_each(|total| total.get().map(|total| assert_eq!(total, 3)))
}
