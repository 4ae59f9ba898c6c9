//! Compaction, histograms, gather and scatter.

use usm::algorithms::*;
use usm::prelude::*;

use crate::support::{Affine, Case, assert_same, best, for_all};

#[test]
fn select_keeps_the_order_and_the_rest_of_the_output() {
    for_all(|q, case| {
        let pairs = case.data(|word| [word as u8 as u16, (word >> 8) as u16]);
        let input = SharedArray::from_slice(q, &pairs)?;
        for (limit, spare) in [(0, 0), (3, 2), (128, 0), (256, 1)] {
            let mut expected = Vec::from_iter(pairs.iter().copied().filter(|pair| pair[0] < limit));
            let count = expected.len();
            expected.resize(count + spare, [999; 2]);
            let mut output = DeviceArray::from_slice(q, &vec![[999; 2]; count + spare])?;
            let below = closure!(|[key, _]: [u16; 2]| key < limit);
            assert_eq!(select(q, &input, &mut output, below)?.get()?, count);
            assert_same(&output.to_vec()?, &expected);
        }
        Ok(())
    });
}

pub(crate) fn compacts(q: &Queue, case: Case) -> usm::Result<()> {
    let mut keys = case.keys();
    let (odd, even): (Vec<u32>, Vec<u32>) = keys.iter().partition(|&key| key % 2 == 1);
    let input = DeviceArray::from_slice(q, &keys)?;
    let (mut output, mut rest) =
        (DeviceArray::zeroed(q, odd.len())?, HostArray::zeroed(q, even.len())?);
    let count = partition(q, &input, &mut output, &mut rest, closure!(|key: u32| key % 2 == 1))?;
    assert_eq!(count.get()?, odd.len());
    assert_same(&output.to_vec()?, &odd);
    assert_same(&rest.read()?, &even);

    keys.dedup();
    let mut output = DeviceArray::zeroed(q, keys.len())?;
    assert_eq!(unique(q, &input, &mut output)?.get()?, keys.len());
    assert_same(&output.to_vec()?, &keys);
    Ok(())
}

#[test]
fn partition_and_unique_keep_the_order() {
    for_all(compacts);
}

#[test]
fn differences_undo_a_scan() {
    for_all(|q, case| {
        let keys = case.keys();
        let (mut totals, mut output) =
            (DeviceArray::from_slice(q, &keys)?, DeviceArray::zeroed(q, case.len)?);
        inclusive_scan_in_place(q, &mut totals, closure!(u32::wrapping_add))?;
        adjacent_difference(q, &totals, &mut output, closure!(u32::wrapping_sub))?;
        assert_same(&output.to_vec()?, &keys);
        Ok(())
    });
}

#[test]
fn a_histogram_replaces_its_counts_with_few_bins_or_many() {
    for_all(|q, case| {
        let words = case.data(|word| word as u32);
        let input = HostArray::from_slice(q, &words)?;
        for bins in [1, 10, 5003] {
            let mut counts = SharedArray::from_vec(q, vec![-1i64; bins]);
            let bin = closure!(|word: u32| word as usize % bins);
            histogram(q, &input, &mut counts, bin)?;
            let mut expected = vec![0; bins];
            words.iter().for_each(|&word| expected[word as usize % bins] += 1);
            assert_same(&counts.read()?, &expected);
            let mut narrow = DeviceArray::from_slice(q, &vec![-1i32; bins])?;
            histogram(q, &input, &mut narrow, bin)?;
            assert!(narrow.to_vec()?.into_iter().map(i64::from).eq(expected));
        }
        Ok(())
    });
}

#[test]
fn a_long_histogram_may_have_short_counts() -> usm::Result<()> {
    let (q, bytes) = (best(), Case { len: 140_001, seed: 0 }.data(|word| word as u8));
    let (mut counts, mut expected) = (DeviceArray::<u16>::zeroed(&q, 256)?, [0; 256]);
    histogram(&q, &DeviceArray::from_slice(&q, &bytes)?, &mut counts, closure!(usize::from))?;
    bytes.into_iter().for_each(|byte| expected[usize::from(byte)] += 1);
    assert_eq!(counts.to_vec()?, expected);
    Ok(())
}

#[test]
fn scatter_undoes_gather() {
    for_all(|q, case| {
        let (keys, maps) = (case.data(|word| word), case.data(Affine::from_word));
        let mut order = Vec::from_iter(0..case.len as i32);
        order.sort_by_key(|&i| keys[i as usize]);
        let (indices, input) =
            (DeviceArray::from_slice(q, &order)?, SharedArray::from_slice(q, &maps)?);

        let mut gathered = DeviceArray::zeroed(q, case.len)?;
        gather(q, &input, &indices, &mut gathered)?;
        assert_same(&gathered.to_vec()?, &Vec::from_iter(order.iter().map(|&i| maps[i as usize])));

        let spare = Affine::from_word(5);
        let mut restored = HostArray::from_slice(q, &vec![spare; case.len + 1])?;
        scatter(q, &gathered, &indices, &mut restored)?;
        assert_same(&restored.read()?, &[&maps[..], &[spare]].concat());
        Ok(())
    });
}
