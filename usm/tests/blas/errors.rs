//! Arguments that do not fit together.

use usm::blas::{Csr, axpy, gemm, gemv, spmv};
use usm::prelude::*;

use crate::support::{array, assert_fails, assert_holds, best, host, simulated};

#[track_caller]
fn refused(outcome: usm::Result<Event>, words: &[&str]) {
    assert_fails(outcome, ErrorKind::InvalidArgument, words);
}

#[test]
fn shapes_that_do_not_match_are_both_named_and_nothing_runs() {
    let q = &best(true);
    let [a, mut c] = [(); 2].map(|()| array::<f32>(q, &[1.0; 12]));
    let mut product = |left: [usize; 3], right: [usize; 3], result: [usize; 3]| {
        gemm(q, 1.0, &a.grid(left), &a.grid(right), 0.0, &mut c.grid_mut(result))
    };
    refused(
        product([1, 3, 4], [1, 2, 6], [1, 2, 6]),
        &["`gemm`", "`a` is [3, 4]", "`b` is [2, 6]"],
    );
    refused(product([1, 3, 4], [1, 4, 3], [1, 4, 3]), &["product is [3, 3]", "`c` is [4, 3]"]);
    refused(product([2, 2, 3], [2, 3, 2], [3, 2, 2]), &["`a` is [2, 2, 3]", "which is [3, 2, 2]"]);
    refused(product([1, 3, 5], [1, 4, 3], [1, 4, 3]), &["`a` has 12 elements", "[3, 5]"]);
    refused(product([1, 3, 4], [1, 4, 3], [1, 3, 3]), &["`c` has 12 elements", "[3, 3]"]);
    // The product of this shape wraps round to 12.
    refused(product([1, 3, 4], [1, 4, (1 << 62) + 3], [1, 3, 4]), &["`b` has 12 elements"]);

    let (matrix, x, y) = (a.grid([3, 4]), a.slice(..4), &mut c.slice_mut(..3));
    refused(gemv(q, 1.0, &matrix.transposed(), &x, 0.0, y), &["`a` is [4, 3]", "`x` is [4]"]);
    refused(gemv(q, 1.0, &matrix.block(1.., ..), &x, 0.0, y), &["`a` is [2, 4]", "`y` is [3]"]);
    refused(gemv(q, 1.0, &a.grid([3, 1, 4]), &x, 0.0, y), &["[3, 1, 4]", "one matrix"]);
    refused(axpy(q, 1.0, &x, y), &["`axpy`", "`x` is [4]", "`y` is [3]"]);

    let [two, four] = [2, 4].map(|len| DeviceArray::<i32>::zeroed(q, len).unwrap());
    let good = Csr { shape: [3, 4], starts: &four, columns: &four, values: &x };
    let mut sparse = |a| spmv(q, 1.0, &a, &x, 0.0, y);
    refused(sparse(Csr { shape: [3, 5], ..good }), &["`spmv`", "`a` is [3, 5]", "`x` is [4]"]);
    refused(sparse(Csr { starts: &two, ..good }), &["`a` is [3, 4]", "`starts` is [2]"]);
    refused(sparse(Csr { columns: &two, ..good }), &["`columns` is [2]", "`values` is [4]"]);
    assert_holds(&c, &[1.0; 12], "refusals");
}

#[test]
fn a_library_is_not_given_the_memory_of_another_device() {
    let (q, other) = (host(), array::<f32>(&simulated(64, 8 << 10), &[1.0]));
    let (a, mut c) = (other.grid([1, 1]), array::<f32>(&q, &[0.0]));
    refused(gemm(&q, 1.0, &a, &a, 0.0, &mut c.grid_mut([1, 1])), &["simulated"]);
}

#[test]
#[should_panic(expected = "out of range")]
fn a_block_out_of_bounds_panics() {
    let _ = array::<f32>(&host(), &[0.0; 6]).grid([2, 3]).transposed().block(.., ..3);
}
