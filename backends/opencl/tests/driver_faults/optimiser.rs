//! Valid kernels that Oclgrind runs only with its optimiser off. Its `run` script turns that off,
//! and the child that looks for the fault has it on.

use crate::rig::{Outcome, Trial, report};

#[test]
fn a_pattern_that_becomes_an_intrinsic() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            uint x = a[get_global_id(0)] + 1, y = x << 29;
            a[get_global_id(0)] = x * y / x != y;
        }";
    let trial = Trial { source, options: "", group: 4, expected: vec![0, 0, 1, 1] };
    report("an optimised kernel is refused", &[], |device| trial.is_faulty(device))
}

#[test]
fn a_choice_by_two_bits() -> Outcome {
    let source = "
        kernel void k(global uint* a) {
            uint i = get_global_id(0), own[4] = {i, i + 10, i + 20, i + 30};
            ulong len = (ulong)a[i] % 4;
            if (len == 0) a[i] = 100;
            else if (len == 1) a[i] = own[i / 4] + 200;
            else a[i] = own[len - 1];
        }";
    let expected = vec![100, 201, 12, 23, 100, 215, 16, 27];
    let trial = Trial { source, options: "", group: 8, expected };
    report("an optimised choice takes the wrong branch", &[], |device| trial.is_faulty(device))
}
