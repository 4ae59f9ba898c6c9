//! A transform of 512 = 8 × 8 × 8 points by one work-group. Each of its 64 work-items holds eight
//! points, transforms them three times, and trades them with the others in between.
//!
//! A complex number is a `Vec2`, whose `x` is the real part.

use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use usm::prelude::*;

pub(crate) const POINTS: usize = 512;
pub(crate) const GROUP: usize = POINTS / 8;

/// The lengths of the rows of local memory in the two trades. They exceed [`GROUP`] by as much as
/// spreads each trade's reads over the memory banks.
const PITCHES: [usize; 2] = [GROUP + 2, GROUP + 8];

#[function]
fn times<T: Float>(a: Vec2<T>, b: Vec2<T>) -> Vec2<T> {
    Vec2::new(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)
}

/// `z`, turned by a quarter of a circle in the direction of `sign`.
#[function]
fn quarter_turn<T: Float>(z: Vec2<T>, sign: T) -> Vec2<T> {
    Vec2::new(-z.y, z.x) * sign
}

#[function]
fn eighth_turn<T: Float>(z: Vec2<T>, sign: T) -> Vec2<T> {
    (z + quarter_turn(z, sign)) * T::cast(FRAC_1_SQRT_2)
}

#[function]
fn transform_4<T: Float>([a, b, c, d]: [Vec2<T>; 4], sign: T) -> [Vec2<T>; 4] {
    let turned = quarter_turn(b - d, sign);
    [(a + c) + (b + d), (a - c) + turned, (a + c) - (b + d), (a - c) - turned]
}

#[function]
fn transform_8<T: Float>([a, b, c, d, e, f, g, h]: [Vec2<T>; 8], sign: T) -> [Vec2<T>; 8] {
    let differences = [
        a - e,
        eighth_turn(b - f, sign),
        quarter_turn(c - g, sign),
        eighth_turn(quarter_turn(d - h, sign), sign),
    ];
    let even = transform_4([a + e, b + f, c + g, d + h], sign);
    let odd = transform_4(differences, sign);
    [even[0], odd[0], even[1], odd[1], even[2], odd[2], even[3], odd[3]]
}

/// Turns each point by `angle` times its index.
#[function]
fn twiddle<T: Float>(points: &mut [Vec2<T>; 8], angle: T) {
    for (k, point) in points.iter_mut().enumerate().skip(1) {
        let (sin, cos) = (angle * T::cast(k)).sin_cos();
        *point = times(*point, Vec2::new(cos, sin));
    }
}

/// Puts eight numbers in this work-item's column of `tile`, and takes every eighth from `first` on.
#[function]
async fn trade_parts<T: Float>(
    item: NdItem,
    tile: &[Cell<T>],
    pitch: usize,
    first: usize,
    parts: [T; 8],
) -> [T; 8] {
    let [own] = item.local_id();
    for (k, part) in parts.into_iter().enumerate() {
        tile[k * pitch + own].set(part);
    }
    item.barrier().await;
    from_fn(|k| tile[first + 8 * k].get())
}

/// Trades the real parts first and the imaginary ones second, which halves the local memory.
#[function]
async fn trade<T: Float>(
    item: NdItem,
    tile: &[Cell<T>],
    pitch: usize,
    first: usize,
    points: [Vec2<T>; 8],
) -> [Vec2<T>; 8] {
    let real = trade_parts(item, tile, pitch, first, points.map(|point| point.x)).await;
    item.barrier().await;
    let imaginary = trade_parts(item, tile, pitch, first, points.map(|point| point.y)).await;
    from_fn(|k| Vec2::new(real[k], imaginary[k]))
}

/// Transforms each run of [`POINTS`] in place. The inverse divides by their number.
#[kernel]
pub(crate) async fn transform<T: Float, const INVERSE: bool>(
    item: NdItem,
    signals: &[Cell<Vec2<T>>],
) {
    let tile = local![T; 8 * PITCHES[1]];
    let ([own], [group]) = (item.local_id(), item.group_id());
    let (signal, high, low) = (&signals[group * POINTS..][..POINTS], own / 8, own % 8);
    let sign = if INVERSE { T::ONE } else { -T::ONE };

    let mut points = transform_8(from_fn(|k| signal[k * GROUP + own].get()), sign);
    twiddle(&mut points, sign * T::cast(TAU) * T::cast(own) / T::cast(POINTS));
    points = trade(item, tile, PITCHES[0], low * PITCHES[0] + high, points).await;
    item.barrier().await;

    points = transform_8(points, sign);
    twiddle(&mut points, sign * T::cast(TAU) * T::cast(high) / T::cast(GROUP));
    points = trade(item, tile, PITCHES[1], high * PITCHES[1] + low, points).await;

    for (k, point) in transform_8(points, sign).into_iter().enumerate() {
        signal[k * GROUP + own].set(if INVERSE { point / T::cast(POINTS) } else { point });
    }
}
