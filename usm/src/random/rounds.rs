//! The function that all random words come from.

use crate::{Int, function};

const MULTIPLIERS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];

/// What each round adds to the key: the fractions of the golden ratio and of √3.
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// Computes Philox4x32-10, which maps a counter and a key to four random words.
///
/// [`Rng`](super::Rng) draws all its words from this function. It is from Salmon, Moraes, Dror and
/// Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
///
/// ```
/// let words = usm::random::philox([0; 4], [0; 2]);
/// assert_eq!(words, [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
/// ```
#[function]
#[inline]
pub fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let ([mut a, mut b, mut c, mut d], [mut first, mut second]) = (counter, key);
    for _ in 0..10 {
        // NVIDIA's compiler makes one instruction of both halves, and two of a product in 64 bits.
        (a, b, c, d) = (
            c.mul_hi(MULTIPLIERS[1]) ^ b ^ first,
            c.wrapping_mul(MULTIPLIERS[1]),
            a.mul_hi(MULTIPLIERS[0]) ^ d ^ second,
            a.wrapping_mul(MULTIPLIERS[0]),
        );
        (first, second) = (first.wrapping_add(KEY_STEPS[0]), second.wrapping_add(KEY_STEPS[1]));
    }
    [a, b, c, d]
}
