//! Reorders the six axes of a tensor, through tiles of its first three. The original's size is fixed.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY};

const GROUP: usize = 256;
const TILE: usize = 5900;

/// The output's axes, from the fastest, as axes of the input.
const ORDER: [usize; 6] = [1, 2, 3, 5, 0, 4];

/// Three axes, and their strides in the output. A product with the reciprocal divides by an extent.
#[derive(Args)]
struct Axes<'a> {
    extents: &'a [i32],
    reciprocals: &'a [f32],
    strides: &'a [i32],
}

#[kernel]
async fn transpose(
    item: NdItem,
    counts: [usize; 2],
    outer: Axes<'_>,
    inner: Axes<'_>,
    tile_strides: &[i32],
    input: &[f64],
    output: &[Cell<f64>],
) {
    let tile = local![f64; TILE];
    let ([tiles, tile_len], [own], [size]) = (counts, item.local_id(), item.local_size());
    for index in (item.group_id()[0]..tiles).step_by(item.group_count()[0]) {
        let (mut rest, mut base) = (index as i32, 0);
        for axis in 0..outer.extents.len() {
            let quotient = (rest as f32 * outer.reciprocals[axis]) as i32;
            base += outer.strides[axis] * (rest - quotient * outer.extents[axis]);
            rest = quotient;
        }
        for i in (own..tile_len).step_by(size) {
            tile[i].set(input[index * tile_len + i]);
        }
        item.barrier().await;
        for i in (own..tile_len).step_by(size) {
            let (mut rest, mut from, mut to) = (i as i32, 0, base);
            for (axis, tile_stride) in tile_strides.iter().enumerate() {
                let quotient = (rest as f32 * inner.reciprocals[axis]) as i32;
                let at = rest - quotient * inner.extents[axis];
                to += inner.strides[axis] * at;
                from += *tile_stride * at;
                rest = quotient;
            }
            output[to as usize].set(tile[from as usize].get());
        }
        item.barrier().await;
    }
}

/// Each axis's stride, where the axes are laid out in some order.
fn strides(shape: [usize; 6], order: [usize; 6]) -> [usize; 6] {
    let (mut strides, mut stride) = ([0; 6], 1);
    for axis in order {
        strides[axis] = stride;
        stride *= shape[axis];
    }
    strides
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, shape) = (
        bench.q,
        bench.size([41, 13, 11, 9, 76, 50], [41, 13, 11, 9, 8, 5], [41, 13, 11, 2, 3, 2]),
    );
    let (from, to) = (strides(shape, [0, 1, 2, 3, 4, 5]), strides(shape, ORDER));
    let (tiles, tile_len) = (shape[3..].iter().product::<usize>(), from[3]);
    let (_, input) = bench.input(tiles * tile_len, |i| i as f64)?;
    let mut output = DeviceArray::zeroed(q, input.len())?;

    let pick = |of: [usize; 6], axes: [usize; 3]| {
        DeviceArray::from_slice(q, &axes.map(|axis| of[axis] as i32))
    };
    let describe = |axes: [usize; 3]| -> Result<_> {
        let reciprocals = DeviceArray::from_slice(q, &axes.map(|axis| 1.0 / shape[axis] as f32))?;
        Ok((pick(shape, axes)?, reciprocals, pick(to, axes)?))
    };
    let (outer, inner) = (describe([3, 4, 5])?, describe([1, 2, 0])?);
    let (tile_strides, range) = (pick(from, [1, 2, 0])?, NdRange::new([tiles * GROUP], [GROUP]));
    bench.time("transpose", &mut || {
        let [outer, inner] = [&outer, &inner].map(|(extents, reciprocals, strides)| AxesArgs {
            extents,
            reciprocals,
            strides,
        });
        let counts = [tiles, tile_len];
        q.launch(range, transpose(counts, outer, inner, &tile_strides, &input, &mut output))
    })?;
    bench.check(&output, MANY, |i, value| {
        value == (0..6).map(|axis| i / to[axis] % shape[axis] * from[axis]).sum::<usize>() as f64
    })
}
