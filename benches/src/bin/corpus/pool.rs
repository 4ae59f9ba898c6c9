//! The gradient of average pooling. The original takes `32 48 224 224 54 54`.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, close, uniform};

const WINDOW: usize = 11;
const STRIDE: usize = 4;
const PADDING: usize = 1;

/// The first window that covers a position in the padded image.
#[function]
fn first_window(at: usize) -> usize {
    if at < WINDOW { 0 } else { (at - WINDOW) / STRIDE + 1 }
}

/// How much of a window is inside the image, along one axis.
#[function]
fn extent(window: usize, len: usize) -> usize {
    let start = window * STRIDE;
    (start + WINDOW).min(len + PADDING) - start.max(PADDING)
}

#[kernel(fp_contract)]
fn gradient(
    item: NdItem,
    channels: usize,
    image: [usize; 2],
    pooled: [usize; 2],
    channels_last: bool,
    incoming: &[f32],
    out: &mut f32,
) {
    let ([i], [height, width], [rows, columns]) = (item.global_id(), image, pooled);
    let (batch, channel, y, x) = if channels_last {
        let (pixel, line) = (i / channels, i / channels / width);
        (line / height, i % channels, line % height, pixel % width)
    } else {
        let (line, plane) = (i / width, i / width / height);
        (plane / channels, plane % channels, line % height, i % width)
    };
    let (y, x) = (y + PADDING, x + PADDING);
    let mut sum = 0.0;
    for row in first_window(y)..(y / STRIDE + 1).min(rows) {
        for column in first_window(x)..(x / STRIDE + 1).min(columns) {
            let area = extent(row, height) * extent(column, width);
            let at = if channels_last {
                ((batch * rows + row) * columns + column) * channels + channel
            } else {
                ((batch * channels + channel) * rows + row) * columns + column
            };
            sum += 1.0 / area as f32 * incoming[at];
        }
    }
    *out = sum;
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, [batches, channels, side, pooled]) =
        (bench.q, bench.size([32, 48, 224, 54], [2, 48, 224, 54], [2, 3, 30, 6]));
    let len = batches * channels * side * side;
    let (weights, incoming) =
        bench.input(batches * channels * pooled * pooled, |i| 100.0 * uniform(i))?;
    let (mut out, range) = (DeviceArray::zeroed(q, len)?, NdRange::covering([len], [256]));
    bench.time("gradient", &mut || {
        q.launch(range, gradient(channels, [side; 2], [pooled; 2], false, &incoming, &mut out))
    })?;

    let covered = |window: usize| {
        (window * STRIDE).saturating_sub(PADDING)..(window * STRIDE + WINDOW - PADDING).min(side)
    };
    let covering = |at: usize| (0..pooled).filter(move |&window| covered(window).contains(&at));
    bench.check(&out, MANY, |i, value| {
        let mut sum = 0.0;
        for row in covering(i / side % side) {
            for column in covering(i % side) {
                let weight = weights[(i / (side * side) * pooled + row) * pooled + column];
                sum += f64::from(weight) / (covered(row).len() * covered(column).len()) as f64;
            }
        }
        close(value, sum, 1e-5)
    })
}
