//! Arithmetic that a driver gets wrong.

use crate::rig::{Outcome, Trial, report};

#[test]
fn a_constant_zero_times_infinity() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            float zero = AVOID ? as_float(a[0]) : 0.0f, infinity = as_float(0x7f800000 + a[0]);
            a[0] = (as_uint(zero * infinity) & 0x7fffffff) > 0x7f800000;
        }";
    let trial = Trial { source, options: "", group: 1, expected: vec![1] };
    report("a constant zero times infinity is no NaN", &[], |device| trial.is_faulty(device))
}

/// `usm` offers no `f64` on that device, so the control is only a smaller number.
#[test]
fn the_remainder_of_a_large_double() -> Outcome {
    let source = "
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        kernel void k(global uint* a) {
            a[0] = fmod(AVOID ? 2e5 : 2e17, 7.0 + a[0]);
        }";
    let trial = Trial { source, options: "", group: 1, expected: vec![3] };
    report("a wrong remainder of a large double", &["cl_khr_fp64"], |device| {
        trial.is_faulty(device)
    })
}
