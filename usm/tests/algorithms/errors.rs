use std::fmt::Debug;

use usm::algorithms::*;
use usm::prelude::*;

use crate::support::{best, narrow};

#[track_caller]
fn expect<T: Debug>(result: usm::Result<T>, kind: ErrorKind, words: &str) {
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
