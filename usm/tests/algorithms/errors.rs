use std::fmt::Debug;

use usm::__private::{Manner, in_manner};
use usm::algorithms::*;
use usm::prelude::*;

use crate::support::{best, narrow, stalled};

#[track_caller]
pub(crate) fn expect<T: Debug>(result: usm::Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn unequal_lengths_are_refused_by_name() -> usm::Result<()> {
    let q = best();
    let (mut two, mut three) = (DeviceArray::zeroed(&q, 2)?, DeviceArray::<i32>::zeroed(&q, 3)?);
    let (indices, add) = (DeviceArray::<i32>::zeroed(&q, 3)?, closure!(|a: i32, b: i32| a + b));
    let results = [
        (dot(&q, &three, &two).map(drop), "`dot`: `left` has 3 elements and `right` has 2"),
        (inclusive_scan(&q, &three, &mut two, add).map(drop), "`inclusive_scan`: `input` has 3"),
        (exclusive_scan(&q, &two, &mut three, 0, add).map(drop), "`output` has 3"),
        (gather(&q, &three, &indices, &mut two).map(drop), "`gather`: `indices` has 3"),
        (scatter(&q, &two, &indices, &mut three).map(drop), "`scatter`: `input` has 2"),
        (minimum(&q, &two.slice(..0).cast::<i16>()?).map(drop), "no minimum"),
        (maximum(&q, &two.slice(..0).cast::<i16>()?).map(drop), "no maximum"),
    ];
    results
        .into_iter()
        .for_each(|(result, words)| expect(result, ErrorKind::InvalidArgument, words));
    let result = sort_pairs(&q, &mut two.cast_mut::<i16>()?, &mut three.cast_mut::<[u32; 3]>()?);
    expect(result, ErrorKind::InvalidArgument, "`keys` has 4 elements and `values` has 1");
    q.wait()
}

#[test]
fn an_array_of_another_device_is_refused() -> usm::Result<()> {
    let foreign = DeviceArray::<i32>::zeroed(&narrow(3, 5 << 10), 4)?;
    expect(sum(&best(), &foreign), ErrorKind::InvalidArgument, "`input` belongs to");
    Ok(())
}

#[test]
fn an_index_out_of_bounds_is_a_fault() -> usm::Result<()> {
    let q = best();
    let input = DeviceArray::from_slice(&q, &[1, 2, 3])?;
    for (index, words) in [(3, "the len is 3 but the index is 3"), (-1, "out of bounds")] {
        let indices = DeviceArray::<i32>::from_slice(&q, &[0, index, 1])?;
        let [mut a, mut b] = [DeviceArray::zeroed(&q, 3)?, DeviceArray::zeroed(&q, 3)?];
        gather(&q, &input, &indices, &mut a)?;
        expect(a.to_vec(), ErrorKind::KernelFault, words);
        scatter(&q, &input, &indices, &mut b)?;
        expect(b.to_vec(), ErrorKind::KernelFault, words);
    }
    Ok(())
}

#[test]
fn a_bin_out_of_bounds_or_a_count_too_large_is_a_fault() -> usm::Result<()> {
    let q = best();
    let input = DeviceArray::from_slice(&q, &[2u32; 256])?;
    let run = |len, bins| {
        let mut counts = DeviceArray::<u8>::zeroed(&q, bins)?;
        histogram(&q, &input.slice(..len), &mut counts, closure!(|x: u32| x as usize))?.wait()?;
        counts.to_vec()
    };
    assert_eq!(run(255, 3)?, [0, 0, 255]);
    expect(run(256, 3), ErrorKind::KernelFault, "too large for its type");
    expect(run(1, 2), ErrorKind::KernelFault, "the len is 2 but the index is 2");
    expect(run(1, 0), ErrorKind::KernelFault, "the len is 0 but the index is 2");
    Ok(())
}

#[test]
fn too_short_an_output_fails_the_selection_and_nothing_beside_it() -> usm::Result<()> {
    let q = best();
    let input = DeviceArray::from_slice(&q, &[1u32; 9000])?;
    let mut array = DeviceArray::zeroed(&q, 9000)?;
    let count = select(&q, &input, &mut array.slice_mut(..8999), closure!(|x| x == 1))?;
    expect(count.get(), ErrorKind::KernelFault, "`output` is too short");
    expect(array.slice(..1).to_vec(), ErrorKind::KernelFault, "`output` is too short");
    assert_eq!(array.slice(8999..).to_vec()?, [0]);
    Ok(())
}

#[test]
fn a_fault_in_an_operator_reaches_the_result() -> usm::Result<()> {
    let q = best();
    let input = DeviceArray::from_slice(&q, &[5u32; 9000])?;
    let picky = closure!(|a: u32, b: u32| {
        assert!(a < 100, "that is enough");
        a + b
    });
    let error = reduce(&q, &input, 0, picky)?.get().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    assert!(error.to_string().contains("that is enough"), "{error}");
    Ok(())
}

#[test]
fn outputs_that_cannot_be_right_are_refused_by_name() -> usm::Result<()> {
    let q = best();
    let (long, less) = (DeviceArray::<u8>::zeroed(&q, 300)?, closure!(|a: u8, b: u8| a < b));
    let [mut two, mut also_two, mut three] =
        [2, 2, 3].map(|len| DeviceArray::<u8>::zeroed(&q, len).unwrap());
    let (one, add) = (long.slice(..1), closure!(u8::wrapping_add));
    let results = [
        (merge(&q, &two, &two, &mut three, less).map(drop), "`left` with `right` has 4 elements"),
        (
            lower_bound(&q, &long, &two, &mut also_two, less).map(drop),
            "hold 300, which is too large for `u8`",
        ),
        (top_k(&q, &long, &mut two, &mut also_two).map(drop), "`indices` may have to hold 299"),
        (top_k(&q, &one, &mut two, &mut also_two).map(drop), "at most 1 of `input`"),
        (
            reduce_segments(&q, &long, &two, &mut also_two, 0, add).map(drop),
            "`offsets` needs 3, and has 2",
        ),
        (run_length_encode(&q, &long, &mut two, &mut three).map(drop), "`run_keys` has 2"),
        (inclusive_scan_by_key(&q, &long, &two, &mut also_two, add).map(drop), "`keys` has 300"),
    ];
    results
        .into_iter()
        .for_each(|(result, words)| expect(result, ErrorKind::InvalidArgument, words));
    q.wait()
}

#[test]
fn offsets_that_descend_or_pass_the_end_are_a_fault() -> usm::Result<()> {
    let q = best();
    for (offsets, words) in
        [([0, 9, 4], "do not ascend"), ([0, 4, 11], "out of bounds"), ([-1, 4, 9], "out of bounds")]
    {
        let (mut keys, offsets) =
            (DeviceArray::<u8>::zeroed(&q, 10)?, DeviceArray::<i32>::from_slice(&q, &offsets)?);
        let mut sums = DeviceArray::zeroed(&q, 2)?;
        reduce_segments(&q, &keys, &offsets, &mut sums, 0, closure!(u8::wrapping_add))?;
        expect(sums.to_vec(), ErrorKind::KernelFault, words);
        sort_segments(&q, &mut keys, &offsets)?;
        expect(keys.to_vec(), ErrorKind::KernelFault, words);
    }
    Ok(())
}

#[test]
fn too_many_runs_too_long_a_run_and_too_short_a_rest_are_faults() -> usm::Result<()> {
    let q = best();
    let input = DeviceArray::from_slice(&q, &[[1u8; 256], [2; 256]].concat())?;
    let encode = |range: std::ops::Range<usize>, room| {
        let (mut keys, mut lengths) =
            (DeviceArray::zeroed(&q, room)?, DeviceArray::<u8>::zeroed(&q, room)?);
        run_length_encode(&q, &input.slice(range), &mut keys, &mut lengths)?.get()?;
        lengths.to_vec()
    };
    assert_eq!(encode(1..511, 2)?, [255, 255]);
    expect(encode(0..511, 2), ErrorKind::KernelFault, "a run is too long");
    expect(encode(1..511, 1), ErrorKind::KernelFault, "too short for all the runs");

    let (mut ones, mut rest) = (DeviceArray::zeroed(&q, 256)?, DeviceArray::zeroed(&q, 255)?);
    let count = partition(&q, &input, &mut ones, &mut rest, closure!(|x| x == 1))?;
    expect(count.get(), ErrorKind::KernelFault, "`rest` is too short");
    Ok(())
}

/// The tiles after the one that faults never get its total, and have to end all the same.
#[test]
fn a_fault_in_one_tile_ends_a_scan() -> usm::Result<()> {
    for q in [best(), in_manner(&best(), Manner::Parallel), stalled()] {
        let mut values = vec![1u32; 40_000];
        values[9000] = 1 << 30;
        let (input, mut output) =
            (DeviceArray::from_slice(&q, &values)?, DeviceArray::zeroed(&q, 40_000)?);
        let picky = closure!(|a: u32, b: u32| {
            assert!(b < 1 << 30, "that is too much");
            a + b
        });
        inclusive_scan(&q, &input, &mut output, picky)?;
        expect(output.to_vec(), ErrorKind::KernelFault, "that is too much");
    }
    Ok(())
}
