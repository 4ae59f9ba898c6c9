//! A blur that keeps edges, at three radii. The original takes `2960 1440 0.5 0.5`.

use std::f32::consts::PI;

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, FEW, close, noise};

/// The variance of both Gaussians: that of distance, and that of brightness.
const VARIANCE: f32 = 0.5;

/// A neighbour's coordinate, turned back at the edges.
#[function]
fn mirror(at: i32, offset: i32, len: i32) -> i32 {
    let near = (at + offset).abs();
    if near >= len { len - 1 - offset } else { near }
}

#[kernel(fp_contract)]
fn filter<const RADIUS: i32>(
    item: NdItem<2>,
    shape: [i32; 2],
    peak: f32,
    brightness_variance: f32,
    distance_variance: f32,
    image: &[f32],
    out: &mut f32,
) {
    let ([y, x], [height, width]) = (item.global_id(), shape);
    let (y, x) = (y as i32, x as i32);
    let own = image[(y * width + x) as usize];
    let (mut sum, mut weights) = (0.0, 0.0);
    for dx in -RADIUS..=RADIUS {
        for dy in -RADIUS..=RADIUS {
            let (row, column) = (mirror(y, dy, height), mirror(x, dx, width));
            let other = image[(row * width + column) as usize];
            let unlike = -(own - other) * (own - other) / (2.0 * brightness_variance);
            let squared = (column - x) * (column - x) + (row - y) * (row - y);
            let far = -squared as f32 / (2.0 * distance_variance);
            let weight = peak * (far + unlike).exp();
            weights += weight;
            sum += other * weight;
        }
    }
    *out = sum / weights;
}

fn reference(pixels: &[f32], [height, width]: [i32; 2], radius: i32, i: i32) -> f64 {
    let pixel = |y: i32, x: i32| f64::from(pixels[(y * width + x) as usize]);
    let (y, x, mut sum, mut weights) = (i / width, i % width, 0.0, 0.0);
    for row in (-radius..=radius).map(|dy| mirror(y, dy, height)) {
        for column in (-radius..=radius).map(|dx| mirror(x, dx, width)) {
            let squares = f64::from((row - y).pow(2) + (column - x).pow(2))
                + (pixel(row, column) - pixel(y, x)).powi(2);
            let weight = (-squares / f64::from(2.0 * VARIANCE)).exp();
            weights += weight;
            sum += weight * pixel(row, column);
        }
    }
    sum / weights
}

fn at_radius<const RADIUS: i32>(bench: &Bench) -> Result<()> {
    let (q, [height, width]) = (bench.q, bench.size([1440, 2960], [360, 640], [24, 40]));
    let (pixels, image) = bench.input(height * width, |i| (noise(i) % 256) as f32)?;
    let (mut out, shape) = (DeviceArray::zeroed(q, height * width)?, [height as i32, width as i32]);
    let (range, peak) = (NdRange::covering([height, width], [16, 16]), 0.5 / (VARIANCE * PI));
    bench.time(&format!("radius{RADIUS}"), &mut || {
        q.launch(range, filter::<RADIUS>(shape, peak, VARIANCE, VARIANCE, &image, &mut out))
    })?;
    bench.check(&out, 16 * FEW, |i, value| {
        close(value, reference(&pixels, shape, RADIUS, i as i32), 1e-5)
    })
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    at_radius::<3>(bench)?;
    at_radius::<6>(bench)?;
    at_radius::<9>(bench)
}
