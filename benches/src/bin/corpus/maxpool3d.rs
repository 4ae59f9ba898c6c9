//! The greatest value of each window, in a stack of images. The original takes `2048 2048 32`.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, noise};

#[kernel]
fn greatest(
    item: NdItem<3>,
    height: usize,
    width: usize,
    stride: [usize; 2],
    window: [usize; 2],
    images: &[f32],
    out: &mut f32,
) {
    let [z, y, x] = item.global_id();
    let mut best = 0.0f32;
    for row in 0..window[0] {
        let start = (z * height + y * stride[0] + row) * width + x * stride[1];
        for column in 0..window[1] {
            best = best.max(images[start + column]);
        }
    }
    *out = best;
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, [count, height, width]) =
        (bench.q, bench.size([32, 2048, 2048], [8, 1024, 1024], [5, 20, 36]));
    let (rows, columns) = (height / 2, width / 2);
    let (pixels, images) =
        bench.input(count * height * width, |i| (noise(i) % 256) as f32 / 255.0)?;
    let mut out = DeviceArray::zeroed(q, count * rows * columns)?;
    let range = NdRange::covering([count, rows, columns], [4, 8, 8]);
    bench.time("greatest", &mut || {
        q.launch(range, greatest(height, width, [2, 2], [2, 2], &images, &mut out))
    })?;
    bench.check(&out, MANY, |i, value| {
        let corner = i / columns * 2 * width + i % columns * 2;
        value == [0, 1, width, width + 1].iter().map(|at| pixels[corner + at]).fold(0.0, f32::max)
    })
}
