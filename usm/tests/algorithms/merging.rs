//! Merges, and the sorts that take a comparator.

use usm::algorithms::*;
use usm::prelude::*;

use crate::support::{Case, assert_same, awkward, for_all, mix};

/// A key, and where it was at first.
type Tagged = [u32; 2];

fn tagged(case: Case) -> Vec<Tagged> {
    case.keys().into_iter().zip(0..).map(|(key, place)| [key, place]).collect()
}

fn by_key() -> impl Closure<(Tagged, Tagged), Output = bool> {
    closure!(|a: Tagged, b: Tagged| a[0] < b[0])
}

#[test]
fn a_sort_by_a_comparator_is_stable() {
    for_all(|q, case| {
        let mut expected = tagged(case);
        let mut array = DeviceArray::from_slice(q, &expected)?;
        sort_by(q, &mut array, by_key())?;
        expected.sort_by_key(|element| element[0]);
        assert_same(&array.to_vec()?, &expected);
        Ok(())
    });
}

#[test]
fn a_merge_takes_equal_elements_from_the_left_first() {
    for_all(|q, case| {
        let mut all = tagged(case);
        let middle = [0, case.len, case.len / 2, case.len / 50][mix(case.seed) as usize % 4];
        let (left, right) = all.split_at_mut(middle);
        [left, right].into_iter().for_each(|side| side.sort_by_key(|element| element[0]));
        let (sides, mut output) =
            (DeviceArray::from_slice(q, &all)?, HostArray::zeroed(q, case.len)?);
        merge(q, &sides.slice(..middle), &sides.slice(middle..), &mut output, by_key())?;
        all.sort_by_key(|element| element[0]);
        assert_same(&output.read()?, &all);
        Ok(())
    });
}

#[test]
fn each_segment_is_sorted_by_itself() {
    for_all(|q, case| {
        let (mut pairs, mut floats, offsets) = (tagged(case), case.data(awkward), case.offsets());
        let (mut array, mut keys) =
            (DeviceArray::from_slice(q, &pairs)?, DeviceArray::from_slice(q, &floats)?);
        let starts = DeviceArray::from_slice(q, &offsets)?;
        sort_segments_by(q, &mut array, &starts, by_key())?;
        sort_segments(q, &mut keys, &starts)?;
        for ends in offsets.windows(2) {
            pairs[ends[0] as usize..ends[1] as usize].sort_by_key(|element| element[0]);
            floats[ends[0] as usize..ends[1] as usize].sort_by(f32::total_cmp);
        }
        assert_same(&array.to_vec()?, &pairs);
        assert_same(
            &keys.cast::<u32>()?.to_vec()?,
            &Vec::from_iter(floats.iter().map(|x| x.to_bits())),
        );
        Ok(())
    });
}

/// It lies about one pair in `2^rarity`, so that some tiles see no lie and their merges do.
#[test]
fn a_comparator_that_is_no_order_loses_nothing() {
    for_all(|q, case| {
        let (all, rarity) = (tagged(case), [0, 1, 6, 12][mix(case.seed) as usize % 4]);
        let liar = closure!(|a: Tagged, b: Tagged| {
            (a[0] < b[0]) != (mix((a[1] as u64) << 32 | b[1] as u64).trailing_zeros() >= rarity)
        });
        let (mut array, mut merged) =
            (DeviceArray::from_slice(q, &all)?, DeviceArray::zeroed(q, case.len)?);
        merge(
            q,
            &array.slice(..case.len / 3),
            &array.slice(case.len / 3..),
            &mut merged,
            by_key(),
        )?;
        sort_by(q, &mut array, liar)?;
        for mut found in [merged.to_vec()?, array.to_vec()?] {
            found.sort_by_key(|element| element[1]);
            assert_same(&found, &all);
        }
        Ok(())
    });
}
