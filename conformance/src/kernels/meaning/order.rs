//! Operands and places are evaluated in Rust's order.

#![allow(unused_assignments, reason = "whether the old value is used is the question")]
#![allow(clippy::manual_range_patterns, reason = "each alternative counts")]

use usm::prelude::*;

use crate::support::same_as_rust;

cases! {
    an_index_comes_before_the_references_to_its_array, a_range_comes_after_them,
    a_guard_runs_for_each_alternative,
    a_guard_sees_each_binding_of_a_nested_alternative, a_compound_assignment_has_two_orders,
}

same_as_rust! {
    fn an_index_comes_before_the_references_to_its_array(x: u32) -> [u32; 4] {
        let (a, mut b) = ([[x, 1]; 2], [[100, 101]; 2]);
        let (mut array, mut slice, mut held) = (&a, &a[0][..1], [&a[0]]);
        let read = [
            array[0][{ array = &b; 0 }],
            slice[{ slice = &b[0]; 1 }],
            held[0][{ held[0] = &b[1]; 0 }],
        ];
        let mut c = a;
        let mut target = &mut c;
        target[{ target = &mut b; 0 }][0] = x;
        [read[0], read[1], read[2], b[0][0]]
    }

    fn a_range_comes_after_them(x: u32) -> u32 {
        let (a, b) = ([x, 1], [100, 101]);
        let mut array = &a;
        array[..{ array = &b; 1 }][0]
    }

    fn a_guard_runs_for_each_alternative(x: u32) -> [u32; 2] {
        let mut tries = 0;
        let arm = match (x % 8, x / 8) {
            (0..4 | 2..6, 0..5 | 3..7) if { tries += 1; tries == 3 } => 1,
            _ => 2,
        };
        [arm, tries]
    }

    fn a_guard_sees_each_binding_of_a_nested_alternative(x: u32) -> u32 {
        match Some((x % 8, x / 8)) {
            Some((found, 0..6) | (_, found)) if found > 4 => found,
            _ => 99,
        }
    }

    fn a_compound_assignment_has_two_orders(x: u32) -> [u32; 3] {
        let (mut values, mut i) = ([0u32; 3], 0);
        values[i] += { i = 1; x };
        values[i] += { i = 2; &100 };
        values
    }
}
