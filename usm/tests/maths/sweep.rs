//! Goes through the `f32`s in order, and compares each function with that of `f64`, all on the device.

use usm::prelude::*;

use crate::device::queue_with;
use crate::errors::Table;
use crate::functions::{FUNCTIONS, apply};

/// How many work-items a launch has.
const ITEMS: usize = 1 << 18;

/// As `errors::error`, for a truth that is an `f64`.
#[function]
fn error(got: f32, truth: f64) -> f32 {
    if got.is_nan() || truth.is_nan() {
        return if got.is_nan() == truth.is_nan() { 0.0 } else { f32::INFINITY };
    }
    if got.is_sign_negative() != truth.is_sign_negative() {
        return f32::INFINITY;
    }
    let infinity = f64::from_bits((1023 + 128) << 52);
    let (got, truth) = ((got.abs() as f64).min(infinity), truth.abs().min(infinity));
    let exponent = (truth.to_bits() >> 52).clamp(1023 - 126, 1023 + 127);
    ((got - truth).abs() * f64::from_bits((2 * 1023 + 23 - exponent) << 52)) as f32
}

/// The bits of a work-item's worst error, and below them those of its argument. A second argument is
/// made of the first: it is of the same order, or such that a power is in range.
#[kernel]
fn worst(item: Item, task: &[u32], out: &mut u64) {
    let (number, rounds, stride) = (task[0], task[1], task[2]);
    let mut worst = 0;
    for round in 0..rounds {
        let bits = (round * ITEMS as u32 + item.id()[0] as u32).wrapping_mul(stride);
        let (x, y) = (f32::from_bits(bits), second(number, bits));
        let error = error(apply(number, x, y), apply(number, x as f64, y as f64));
        worst = worst.max(((error.to_bits() as u64) << 32) | bits as u64);
    }
    *out = worst;
}

#[function]
fn second(number: u32, bits: u32) -> f32 {
    let scrambled = bits.wrapping_mul(0x9e37_79b9);
    if number != POWF {
        return f32::from_bits(bits ^ (scrambled >> 6) ^ (scrambled << 31));
    }
    // The bits of a float are nearly its logarithm.
    let logarithm = ((bits & 0x7fff_ffff) as i32 - 0x3f80_0000) as f32;
    scrambled as i32 as f32 * 0.6 / logarithm
}

const POWF: u32 = 20;

fn sweep(rounds: u32, stride: u32) {
    let Some(q) = &queue_with(&[Capability::ExactF32, Capability::F64]) else { return };
    assert_eq!(FUNCTIONS[POWF as usize].name, "powf");
    let (mut table, mut out) = (Table::default(), DeviceArray::zeroed(q, ITEMS).unwrap());
    for function in FUNCTIONS {
        let task = DeviceArray::from_slice(q, &[function.number, rounds, stride]).unwrap();
        q.launch(ITEMS, worst(&task, &mut out)).unwrap();
        let both = out.to_vec().unwrap().into_iter().max().unwrap();
        let at = [f32::from_bits(both as u32), second(function.number, both as u32)];
        let at = format!("{:?}", &at[..=usize::from(function.is_binary)]);
        table.add(function, f32::from_bits((both >> 32) as u32).into(), function.bound, &at);
    }
    table.check(&format!("{} f32s, on {}", rounds as usize * ITEMS, q.device().name()));
}

#[test]
fn a_million_evenly_spaced_f32s_are_within_the_bounds() {
    sweep(4, 4095);
}

#[test]
#[ignore = "it is for a GPU"]
fn every_f32_is_within_the_bounds() {
    sweep(((1 << 32) / ITEMS) as u32, 1);
}
