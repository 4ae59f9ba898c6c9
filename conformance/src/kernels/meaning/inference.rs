//! Every expression has the type that it has in the user's function.

#![allow(clippy::unnecessary_cast, reason = "a cast may be all that gives a literal its type")]

use usm::prelude::*;

use crate::support::same_as_rust;

cases! {
    a_const_block_takes_its_type_from_its_context, a_const_block_is_a_usize_as_an_index,
    a_message_decides_a_type, a_cast_decides_the_type_of_a_literal,
    a_width_in_a_message_is_a_usize,
}

#[function]
fn kib(bytes: u64) -> u64 {
    bytes >> 10
}

same_as_rust! {
    fn a_const_block_takes_its_type_from_its_context(x: u32) -> [u32; 3] {
        let late = const { !0 >> 1 };
        [(x as f32 * const { 1.0 / 3.0 }).to_bits(), x ^ const { !0 / 3 }, late]
    }

    fn a_const_block_is_a_usize_as_an_index(x: u32) -> [u32; 4] {
        let mut row = [x; 4];
        if let Some(element) = row.get_mut(const { !0 }) {
            *element = 666;
        }
        row
    }

    fn a_message_decides_a_type(x: u32) -> [f32; 3] {
        let (asserted, compared, panicked) = (1 << 31, 1 << 31, 1 << 31);
        assert!(x < 99, "{} KiB", kib(asserted));
        debug_assert_ne!(x, 99, "{limit} KiB", limit = kib(compared));
        if x > 99 {
            unreachable!("{} KiB", kib(panicked));
        }
        [asserted as f32, compared as f32, panicked as f32]
    }

    fn a_cast_decides_the_type_of_a_literal(x: u32) -> [u64; 2] {
        let mut count = u64::from(x);
        let large = {
            count += 1;
            3_000_000_000
        } as u64;
        [large + count, const { 3_000_000_000 } as u64]
    }
}

same_as_rust! {
    fn a_width_in_a_message_is_a_usize(x: u32) -> u32 {
        let width = 1;
        assert!(x < 99, "{x:width$}");
        (width << 31 >> 31) as u32
    }
}
