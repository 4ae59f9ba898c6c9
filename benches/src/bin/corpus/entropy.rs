//! The entropy of the 5×5 window around each pixel. The original takes `8192 8192`. It calls the
//! approximate division and logarithm, for which `fast_math` stands.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, close, noise};

const LEVELS: usize = 16;
const SIDE: usize = 16;

#[kernel(fast_math)]
fn private_counts(item: NdItem<2>, height: i32, width: i32, image: &[u8], out: &mut f32) {
    let [y, x] = item.global_id();
    let (mut counts, mut total) = ([0u8; LEVELS], 0u8);
    for dy in -2..=2 {
        for dx in -2..=2 {
            let (row, column) = (y as i32 + dy, x as i32 + dx);
            if row >= 0 && column >= 0 && row < height && column < width {
                counts[image[(row * width + column) as usize] as usize] += 1;
                total += 1;
            }
        }
    }
    let mut entropy = 0.0;
    for count in counts {
        let share = count as f32 / total as f32;
        // Without the bound, a level that is absent would give a NaN.
        entropy -= share * share.max(f32::MIN_POSITIVE).log2();
    }
    *out = entropy;
}

/// `terms` has `n * log2(n)` for each count `n`.
#[kernel(fast_math)]
fn local_counts(
    item: NdItem<2>,
    height: i32,
    width: i32,
    image: &[u8],
    terms: &[f32],
    out: &mut f32,
) {
    let counts = local![[i32; SIDE * SIDE]; LEVELS];
    let ([y, x], [local_y, local_x]) = (item.global_id(), item.local_id());
    let own = local_y * SIDE + local_x;
    for level in counts {
        level[own].set(0);
    }
    let mut total = 0u8;
    for dy in -2..=2 {
        for dx in -2..=2 {
            let (row, column) = (y as i32 + dy, x as i32 + dx);
            if row >= 0 && column >= 0 && row < height && column < width {
                let count = &counts[image[(row * width + column) as usize] as usize][own];
                count.set(count.get() + 1);
                total += 1;
            }
        }
    }
    let mut sum = 0.0;
    for level in counts {
        sum -= terms[level[own].get() as usize];
    }
    *out = sum / total as f32 + (total as f32).log2();
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, [height, width]) = (bench.q, bench.size([8192, 8192], [512, 1024], [20, 36]));
    let (pixels, image) = bench.input(height * width, |i| (noise(i) as usize % LEVELS) as u8)?;
    let (_, terms) = bench.input(26, |n| n as f32 * (n.max(1) as f32).log2())?;
    let mut out = DeviceArray::zeroed(q, height * width)?;
    let range = NdRange::covering([height, width], [SIDE, SIDE]);
    let is_right = |i: usize, value: f32| {
        let around = |at: usize, len: usize| at.saturating_sub(2)..len.min(at + 3);
        let mut counts = [0.0; LEVELS];
        for row in around(i / width, height) {
            for column in around(i % width, width) {
                counts[usize::from(pixels[row * width + column])] += 1.0;
            }
        }
        let total: f64 = counts.iter().sum();
        let shares = counts.iter().filter(|&&count| count > 0.0).map(|count| count / total);
        close(value, shares.map(|share| -share * share.log2()).sum(), 1e-3)
    };

    bench.time("private", &mut || {
        q.launch(range, private_counts(height as i32, width as i32, &image, &mut out))
    })?;
    bench.check(&out, MANY, is_right)?;

    q.fill(&mut out, 0.0)?;
    bench.time("local", &mut || {
        q.launch(range, local_counts(height as i32, width as i32, &image, &terms, &mut out))
    })?;
    bench.check(&out, MANY, is_right)
}
