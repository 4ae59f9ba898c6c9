use std::cmp::Ordering;

use usm::__private::{Manner, in_manner};
use usm::algorithms::{sort, sort_pairs};
use usm::prelude::*;

use crate::support::{Case, assert_same, awkward, best, for_all, narrow};

/// Compares bytes, since a NaN equals nothing.
pub(crate) fn sorts<K: Number>(
    q: &Queue,
    mut keys: Vec<K>,
    order: fn(&K, &K) -> Ordering,
) -> usm::Result<()> {
    let mut array = DeviceArray::from_slice(q, &keys)?;
    sort(q, &mut array)?;
    keys.sort_by(order);
    assert_same(&array.cast::<u8>()?.to_vec()?, &SharedArray::from_vec(q, keys).cast()?.to_vec()?);
    Ok(())
}

#[test]
fn floats_sort_as_by_total_cmp() {
    for_all(|q, case| sorts(q, case.data(awkward), f32::total_cmp));
}

#[test]
fn every_type_of_key_sorts() -> usm::Result<()> {
    let (q, case) = (best(), Case { len: 4099, seed: 1 });
    macro_rules! integers {
        ($($ty:ty),*) => {$(
            let mut keys = case.data(|word| word as $ty);
            keys.extend([<$ty>::MAX, 0, <$ty>::MIN]);
            sorts(&q, keys, Ord::cmp)?;
        )*};
    }
    integers!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
    sorts(&q, case.data(|word| f16::from_bits(word as u16)), f16::total_cmp)?;

    let mut doubles = case.data(f64::from_bits);
    doubles.extend(case.data(|word| f64::from(awkward(word))));
    match sorts(&q, doubles, f64::total_cmp) {
        Err(error) if !q.device().supports(Capability::F64) => {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            Ok(())
        }
        result => result,
    }
}

/// Sorts the middle of two arrays, whose values are their keys' first places.
pub(crate) fn sorts_stably<K: Number + Ord>(q: &Queue, keys: Vec<K>) -> usm::Result<()> {
    let (len, keys) = (keys.len(), [&[K::MAX][..], &keys, &[K::MIN]].concat());
    let mut places = Vec::from_iter((0..len as u32 + 2).map(|i| [i, !i, 7]));
    let (mut sorted, mut values) =
        (SharedArray::from_slice(q, &keys)?, HostArray::from_slice(q, &places)?);
    sort_pairs(q, &mut sorted.slice_mut(1..len + 1), &mut values.slice_mut(1..len + 1))?;
    places[1..len + 1].sort_by_key(|place| keys[place[0] as usize]);
    assert_same(&values.read()?, &places);
    assert_same(
        &sorted.read()?,
        &Vec::from_iter(places.iter().map(|place| keys[place[0] as usize])),
    );
    Ok(())
}

#[test]
fn pairs_with_equal_keys_keep_their_order() {
    for_all(|q, case| {
        let masks = [0, 0x8001, 0x8310, 0xffff];
        sorts_stably(q, case.data(|word| (word & masks[case.seed as usize % 4]) as i16))
    });
}

#[test]
fn pairs_with_keys_of_one_byte_come_back_from_the_temporary() {
    for_all(|q, case| sorts_stably(q, case.data(|word| word as i8)));
}

#[test]
fn equal_sorted_and_skewed_keys_sort() {
    for_all(|q, case| sorts(q, case.keys(), Ord::cmp));
}

/// A CPU has other kernels of its own. These run as the tiles end, for keys and for pairs.
#[test]
fn the_kernels_for_a_gpu_sort_on_any_device() -> usm::Result<()> {
    let q = in_manner(&best(), Manner::Parallel);
    for (seed, len) in
        (0..).zip([0, 1, 1023, 1024, 1025, 2048, 2049, 4096, 4097, 8192, 8193, 10_240])
    {
        let keys = Case { len, seed }.keys();
        sorts_stably(&q, Vec::from_iter(keys.iter().map(|&key| (key >> 16) as i16)))?;
        sorts(&q, keys, Ord::cmp)?;
    }
    // It has so few multiprocessors that the tiles are long.
    sorts(
        &narrow(256, 48 << 10),
        Case { len: 2 * 8192 + 1, seed: 0 }.data(|word| word as u16),
        Ord::cmp,
    )
}

#[test]
fn large_values_follow_their_indices() -> usm::Result<()> {
    let (q, keys) = (in_manner(&best(), Manner::Parallel), Case { len: 300, seed: 4 }.keys());
    let mut rows =
        Vec::from_iter(keys.iter().zip(0..).map(|(&key, i)| [key, i, 2, 3, 4, 5, 6, !i]));
    let (mut keys, mut values) =
        (DeviceArray::from_slice(&q, &keys)?, DeviceArray::from_slice(&q, &rows)?);
    sort_pairs(&q, &mut keys, &mut values)?;
    rows.sort_by_key(|row| row[0]);
    assert_same(&values.to_vec()?, &rows);
    Ok(())
}
