//! The algorithms, with few types, since a driver compiles kernels for each.

use usm::__private::{Manner, in_manner};
use usm::Result;
use usm::algorithms::*;
use usm::kind::Kind;
use usm::prelude::*;

use crate::support::{expect_error, sized};

cases! {
    a_float_sum_is_right_and_repeats,
    extremes_pass_over_nan_and_take_the_first,
    reductions_and_scans_keep_the_order<Kind>,
    select_keeps_the_order_or_faults,
    a_histogram_counts_near_and_far_bins,
    scatter_undoes_gather,
    pairs_sort_stably_by_floats,
    wide_signed_keys_sort,
    runs_of_keys_are_totalled,
    runs_are_named_counted_and_scanned,
    a_partition_keeps_both_orders,
    a_comparator_sorts_stably,
    sorted_arrays_are_merged_and_searched,
    segments_are_sorted_and_totalled,
    differences_scan_back_in_place,
    the_greatest_come_with_their_places,
    tiles_that_wait_in_vain_fall_back,
    elements_of_four_kibibytes_are_sorted_and_scanned,
}

/// Random words, for no work-group, a part of one, and several with a part left over.
fn inputs() -> impl Iterator<Item = Vec<u32>> {
    let word = |i: u64| ((i * i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
    sized(&[0, 1, 257, 3840, 3841, 7937, 40_009][..], &[0, 1, 3851])
        .iter()
        .map(move |&len| (0..len).map(word).collect())
}

/// Few floats, of both signs, with zeros, infinities and NaNs among them.
fn floats(words: &[u32]) -> Vec<f32> {
    let float = |word: &u32| match word & 0xe1c0_0001 {
        bits if bits & 0x6100_0000 == 0x6100_0000 => bits | 0x7f80_0000,
        bits => bits,
    };
    words.iter().map(float).map(f32::from_bits).collect()
}

fn a_float_sum_is_right_and_repeats(q: &Queue) -> Result<()> {
    for words in inputs() {
        let x = Vec::from_iter(words.iter().map(|&word| word as f32 * 1e-9));
        let (input, exact) = (DeviceArray::from_slice(q, &x)?, x.iter().map(|&x| f64::from(x)));
        let (total, exact) = (sum(q, &input)?.get()?, exact.sum::<f64>());
        assert!((f64::from(total) - exact).abs() <= 1e-5 * exact, "{total} for {exact}");
        assert_eq!(sum(q, &input)?.get()?.to_bits(), total.to_bits());
    }
    Ok(())
}

fn extremes_pass_over_nan_and_take_the_first(q: &Queue) -> Result<()> {
    for x in inputs().skip(1).map(|words| floats(&words)) {
        let input = DeviceArray::from_slice(q, &x)?;
        let numbers = || (0..x.len()).filter(|&i| !x[i].is_nan());
        let least = numbers().min_by(|&i, &j| x[i].total_cmp(&x[j])).unwrap_or(0);
        let greatest = numbers().min_by(|&i, &j| x[j].total_cmp(&x[i])).unwrap_or(0);
        for ((index, value), i) in [(minimum(q, &input)?, least), (maximum(q, &input)?, greatest)] {
            assert_eq!((index.get()?, value.get()?.to_bits()), (i, x[i].to_bits()));
        }
    }
    Ok(())
}

/// The map `x * self.0 + self.1`.
#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(C)]
struct Affine(u32, u32);

#[function]
fn compose(first: Affine, then: Affine) -> Affine {
    Affine(first.0.wrapping_mul(then.0), first.1.wrapping_mul(then.0).wrapping_add(then.1))
}

/// A function, so that all kinds of array share one closure type, and so one set of kernels.
fn composition() -> impl Closure<(Affine, Affine), Output = Affine> {
    closure!(compose)
}

fn reductions_and_scans_keep_the_order<K: Kind>(q: &Queue) -> Result<()> {
    for words in inputs() {
        let maps = Vec::from_iter(words.iter().map(|&word| Affine(word | 1, word >> 3)));
        let mut totals = vec![Affine(3, 4)];
        maps.iter().for_each(|&map| totals.push(compose(totals[totals.len() - 1], map)));
        let whole = Array::<_, K>::from_slice(q, &[&totals[..1], &maps].concat())?;
        let (input, mut output) = (whole.slice(1..), Array::<_, K>::zeroed(q, whole.len())?);

        assert_eq!(reduce(q, &input, totals[0], composition())?.get()?, totals[maps.len()]);
        exclusive_scan(q, &input, &mut output.slice_mut(1..), totals[0], composition())?;
        assert!(output.slice(1..).to_vec()? == totals[..maps.len()], "of {}", maps.len());
        inclusive_scan(q, &whole, &mut output, composition())?;
        assert!(output.to_vec()? == totals, "of {}", totals.len());
    }
    Ok(())
}

fn select_keeps_the_order_or_faults(q: &Queue) -> Result<()> {
    let limit = u32::MAX / 3;
    let large = closure!(|word: u32| word > limit);
    for words in inputs() {
        let expected = Vec::from_iter(words.iter().copied().filter(|&word| word > limit));
        let input = DeviceArray::from_slice(q, &words)?;
        let mut output = DeviceArray::zeroed(q, expected.len())?;
        assert_eq!(select(q, &input, &mut output, large)?.get()?, expected.len());
        assert!(output.to_vec()? == expected, "of {}", words.len());
    }
    let input = DeviceArray::from_slice(q, &[u32::MAX; 3])?;
    let count = select(q, &input, &mut DeviceArray::zeroed(q, 2)?, large)?;
    expect_error(count.get(), ErrorKind::KernelFault, &["`output` is too short"]);
    Ok(())
}

fn a_histogram_counts_near_and_far_bins(q: &Queue) -> Result<()> {
    const BINS: usize = 5003;
    let bin = closure!(|word: u32| word as usize % BINS);
    let mut counts = DeviceArray::<u64>::zeroed(q, BINS)?;
    for words in inputs() {
        let mut expected = vec![0; BINS];
        words.iter().for_each(|&word| expected[word as usize % BINS] += 1);
        histogram(q, &DeviceArray::from_slice(q, &words)?, &mut counts, bin)?;
        assert!(counts.to_vec()? == expected, "of {}", words.len());
    }
    histogram(q, &DeviceArray::from_slice(q, &[1, 7])?, &mut counts.slice_mut(..7), bin)?;
    expect_error(counts.to_vec(), ErrorKind::KernelFault, &["the len is 7 but the index is 7"]);
    Ok(())
}

fn scatter_undoes_gather(q: &Queue) -> Result<()> {
    let input = DeviceArray::from_slice(q, &[10u16, 20, 30, 40])?;
    let indices = DeviceArray::from_slice(q, &[3i32, 0, 2])?;
    let (mut gathered, mut scattered) = (DeviceArray::zeroed(q, 3)?, DeviceArray::zeroed(q, 4)?);
    gather(q, &input, &indices, &mut gathered)?;
    scatter(q, &gathered, &indices, &mut scattered)?;
    assert_eq!((gathered.to_vec()?, scattered.to_vec()?), (vec![40, 10, 30], vec![10, 0, 30, 40]));
    Ok(())
}

fn pairs_sort_stably_by_floats(q: &Queue) -> Result<()> {
    for x in inputs().map(|words| floats(&words)) {
        let mut places = crate::support::ramp(x.len());
        let (mut keys, mut values) =
            (SharedArray::from_slice(q, &x)?, DeviceArray::from_slice(q, &places)?);
        sort_pairs(q, &mut keys, &mut values)?;
        places.sort_by(|&i, &j| x[i as usize].total_cmp(&x[j as usize]));
        assert!(values.to_vec()? == places, "of {}", x.len());
        let bits = places.iter().map(|&i| x[i as usize].to_bits());
        assert!(keys.cast::<u32>()?.to_vec()?.into_iter().eq(bits), "of {}", x.len());
    }
    Ok(())
}

fn wide_signed_keys_sort(q: &Queue) -> Result<()> {
    let words = inputs().last().expect("there are inputs");
    let mut expected =
        Vec::from_iter(words.iter().map(|&word| (word as i32 as i64) << (word % 33)));
    let mut keys = DeviceArray::from_slice(q, &expected)?;
    sort(q, &mut keys)?;
    expected.sort_unstable();
    assert!(keys.to_vec()? == expected);
    Ok(())
}

fn add() -> impl Closure<(u32, u32), Output = u32> {
    closure!(u32::wrapping_add)
}

fn runs_of_keys_are_totalled(q: &Queue) -> Result<()> {
    for words in inputs() {
        let keys = Vec::from_iter(words.iter().map(|&word| word < 1 << 28).map(u8::from));
        let total = |run: &[u32]| run.iter().copied().fold(0, u32::wrapping_add);
        let expected =
            Vec::from_iter(words.chunk_by(|&a, &b| (a < 1 << 28) == (b < 1 << 28)).map(total));
        let (keys, values) =
            (DeviceArray::from_slice(q, &keys)?, DeviceArray::from_slice(q, &words)?);
        let (mut names, mut totals) =
            (DeviceArray::zeroed(q, expected.len())?, DeviceArray::zeroed(q, expected.len())?);
        let count = reduce_by_key(q, &keys, &values, &mut names, &mut totals, add())?;
        assert!(
            count.get()? == expected.len() && totals.to_vec()? == expected,
            "of {}",
            words.len()
        );
    }
    Ok(())
}

fn runs_are_named_counted_and_scanned(q: &Queue) -> Result<()> {
    for words in inputs() {
        let keys = Vec::from_iter(words.iter().map(|&word| u32::from(word < 1 << 28)));
        let runs = || keys.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32));
        let (names, lengths): (Vec<_>, Vec<_>) = runs().unzip();
        let input = DeviceArray::from_slice(q, &keys)?;
        let room = || DeviceArray::<u32>::zeroed(q, names.len());
        let (mut firsts, mut letters, mut counts) = (room()?, room()?, room()?);
        assert_eq!(unique(q, &input, &mut firsts)?.get()?, names.len());
        assert_eq!(run_length_encode(q, &input, &mut letters, &mut counts)?.get()?, names.len());
        assert!(firsts.to_vec()? == names && letters.to_vec()? == names, "of {}", keys.len());
        assert!(counts.to_vec()? == lengths, "of {}", keys.len());

        let mut totals = DeviceArray::zeroed(q, keys.len())?;
        exclusive_scan_by_key(q, &input, &input, &mut totals, 7, add())?;
        let expected = runs().flat_map(|(key, len)| (0..len).map(move |nth| 7 + nth * key));
        assert!(totals.to_vec()?.into_iter().eq(expected), "of {}", keys.len());
    }
    Ok(())
}

fn a_partition_keeps_both_orders(q: &Queue) -> Result<()> {
    for words in inputs() {
        let (low, high): (Vec<u32>, Vec<u32>) = words.iter().partition(|&&word| word < 1 << 30);
        let (mut kept, mut rest) =
            (DeviceArray::zeroed(q, low.len())?, DeviceArray::zeroed(q, high.len())?);
        let (input, is_low) = (DeviceArray::from_slice(q, &words)?, closure!(|x: u32| x < 1 << 30));
        assert_eq!(partition(q, &input, &mut kept, &mut rest, is_low)?.get()?, low.len());
        assert!(kept.to_vec()? == low && rest.to_vec()? == high, "of {}", words.len());
    }
    Ok(())
}

/// The order of [`rank`].
fn by_last_digits() -> impl Closure<(u32, u32), Output = bool> {
    closure!(|a: u32, b: u32| a % 100 > b % 100)
}

fn rank(word: &u32) -> u32 {
    99 - word % 100
}

fn a_comparator_sorts_stably(q: &Queue) -> Result<()> {
    for mut words in inputs() {
        let mut array = DeviceArray::from_slice(q, &words)?;
        sort_by(q, &mut array, by_last_digits())?;
        words.sort_by_key(rank);
        assert!(array.to_vec()? == words, "of {}", words.len());
    }
    Ok(())
}

fn sorted_arrays_are_merged_and_searched(q: &Queue) -> Result<()> {
    for mut words in inputs() {
        let (len, mut merged) = (words.len(), DeviceArray::zeroed(q, words.len())?);
        let (left, right) = words.split_at_mut(len / 3);
        [&mut *left, &mut *right].into_iter().for_each(|side| side.sort_by_key(rank));
        let (a, b) = (DeviceArray::from_slice(q, left)?, DeviceArray::from_slice(q, right)?);
        let mut places = DeviceArray::<u32>::zeroed(q, a.len())?;
        upper_bound(q, &b, &a, &mut places, by_last_digits())?;
        let place = |word| right.partition_point(|other| rank(other) <= rank(word)) as u32;
        assert!(places.to_vec()?.into_iter().eq(left.iter().map(place)), "of {len}");

        merge(q, &a, &b, &mut merged, by_last_digits())?;
        words.sort_by_key(rank);
        assert!(merged.to_vec()? == words, "of {len}");
    }
    Ok(())
}

fn segments_are_sorted_and_totalled(q: &Queue) -> Result<()> {
    for mut words in inputs() {
        let ends = [1, 1, 2, 11, 63].map(|part| words.len() * part / 64);
        let (mut array, offsets) =
            (DeviceArray::from_slice(q, &words)?, DeviceArray::from_slice(q, &ends)?);
        let mut totals = DeviceArray::zeroed(q, ends.len() - 1)?;
        sort_segments(q, &mut array, &offsets)?;
        reduce_segments(q, &array, &offsets, &mut totals, 7, add())?;
        for (ends, total) in ends.windows(2).zip(totals.to_vec()?) {
            let segment = &mut words[ends[0]..ends[1]];
            segment.sort_unstable();
            assert_eq!(total, segment.iter().copied().fold(7, u32::wrapping_add));
        }
        assert!(array.to_vec()? == words, "of {}", words.len());
    }
    Ok(())
}

fn differences_scan_back_in_place(q: &Queue) -> Result<()> {
    for words in inputs() {
        let (input, mut steps) =
            (DeviceArray::from_slice(q, &words)?, DeviceArray::zeroed(q, words.len())?);
        adjacent_difference(q, &input, &mut steps, closure!(u32::wrapping_sub))?;
        inclusive_scan_in_place(q, &mut steps, add())?;
        assert!(steps.to_vec()? == words, "of {}", words.len());
    }
    Ok(())
}

fn the_greatest_come_with_their_places(q: &Queue) -> Result<()> {
    for words in inputs() {
        let keys = Vec::from_iter(words.iter().map(|&word| (word >> 23) as u16));
        let mut expected = Vec::from_iter(keys.iter().copied().zip(0u32..));
        expected.sort_by_key(|&(key, _)| std::cmp::Reverse(key));
        expected.truncate(100);
        let (mut values, mut places) =
            (DeviceArray::zeroed(q, expected.len())?, DeviceArray::zeroed(q, expected.len())?);
        top_k(q, &DeviceArray::from_slice(q, &keys)?, &mut values, &mut places)?;
        assert_eq!(Vec::from_iter(values.to_vec()?.into_iter().zip(places.to_vec()?)), expected);
    }
    Ok(())
}

/// Makes the tiles of a scan or a sort give up waiting for earlier ones. A GPU seldom does that by
/// itself, and a CPU has other kernels.
fn tiles_that_wait_in_vain_fall_back(q: &Queue) -> Result<()> {
    let q = &in_manner(q, Manner::Stalled);
    select_keeps_the_order_or_faults(q)?;
    let mut expected = Vec::from_iter((0..sized(9000, 2100)).map(|i: u32| (i * i / 7) as u8));
    let mut keys = DeviceArray::from_slice(q, &expected)?;
    sort(q, &mut keys)?;
    expected.sort_unstable();
    assert!(keys.to_vec()? == expected);
    Ok(())
}

fn elements_of_four_kibibytes_are_sorted_and_scanned(q: &Queue) -> Result<()> {
    type Row = [u32; 1024];

    #[function]
    fn add_rows(mut a: Row, b: Row) -> Row {
        for i in 0..a.len() {
            a[i] += b[i];
        }
        a
    }

    let len = sized(100, 5);
    let row = |scale: u32| -> Row { std::array::from_fn(|i| scale * i as u32) };
    let mut keys = DeviceArray::from_slice(q, &Vec::from_iter((0..len as u8).rev()))?;
    let mut rows = DeviceArray::from_slice(q, &Vec::from_iter((0..len).rev().map(row)))?;
    let mut totals = DeviceArray::zeroed(q, rows.len())?;
    sort_pairs(q, &mut keys, &mut rows)?;
    inclusive_scan(q, &rows, &mut totals, closure!(add_rows))?;
    assert!(totals.to_vec()?.into_iter().eq((0..len).map(|i| row(i * (i + 1) / 2))));
    Ok(())
}
