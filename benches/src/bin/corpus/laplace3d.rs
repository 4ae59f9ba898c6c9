//! Jacobi's iteration in a cube. A work-group climbs through the planes, with three of them in
//! local memory. The original takes `512 512 512`.

use std::mem::swap;

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, MANY, close, uniform};

const WIDTH: usize = 32;
const HEIGHT: usize = 8;

/// The strides of the tile, which has a border of one.
const ROW: usize = WIDTH + 2;
const PLANE: usize = ROW * (HEIGHT + 2);

/// Moves a column of the tile down by a plane. `at` is its middle.
#[function]
fn lower(tile: &[Cell<f32>], at: usize) {
    tile[at - PLANE].set(tile[at].get());
    tile[at].set(tile[at + PLANE].get());
}

#[kernel]
async fn relax(item: NdItem<2>, shape: [usize; 3], old: &[f32], new: &[Cell<f32>]) {
    let tile = local![f32; 3 * PLANE];
    let ([nz, ny, nx], [y, x], [row, column]) = (shape, item.global_id(), item.local_id());
    let (inside, own) = (y < ny && x < nx, PLANE + (row + 1) * ROW + column + 1);

    // The first work-items each keep a column of the border too: its top and bottom, then its sides.
    let rank = row * WIDTH + column;
    let (border_row, border_column) = if row < 2 {
        (row * (HEIGHT + 1), column + 1)
    } else {
        (rank / 2 - WIDTH, rank % 2 * (WIDTH + 1))
    };
    let border = PLANE + border_row * ROW + border_column;
    let border_y = (y - row + border_row).wrapping_sub(1);
    let border_x = (x - column + border_column).wrapping_sub(1);
    let has_border = rank < 2 * (WIDTH + HEIGHT + 2) && border_y < ny && border_x < nx;

    if inside {
        tile[own + PLANE].set(old[y * nx + x]);
    }
    if has_border {
        tile[border + PLANE].set(old[border_y * nx + border_x]);
    }
    for z in 0..nz {
        if inside {
            lower(tile, own);
            if z + 1 < nz {
                tile[own + PLANE].set(old[((z + 1) * ny + y) * nx + x]);
            }
        }
        if has_border {
            lower(tile, border);
            if z + 1 < nz {
                tile[border + PLANE].set(old[((z + 1) * ny + border_y) * nx + border_x]);
            }
        }
        item.barrier().await;
        if inside {
            let value = if x == 0 || x == nx - 1 || y == 0 || y == ny - 1 || z == 0 || z == nz - 1 {
                tile[own].get()
            } else {
                let sum = tile[own - 1].get()
                    + tile[own + 1].get()
                    + tile[own - ROW].get()
                    + tile[own + ROW].get()
                    + tile[own - PLANE].get()
                    + tile[own + PLANE].get();
                sum * (1.0 / 6.0)
            };
            new[(z * ny + y) * nx + x].set(value);
        }
        item.barrier().await;
    }
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, shape @ [nz, ny, nx]) = (bench.q, bench.size([512; 3], [64, 256, 256], [6, 20, 64]));
    let (start, mut old) = bench.input(nz * ny * nx, uniform)?;
    let mut new = DeviceArray::zeroed(q, start.len())?;
    let range = NdRange::covering([ny, nx], [HEIGHT, WIDTH]);
    bench.time("relax", &mut || {
        let event = q.launch(range, relax(shape, &old, &mut new));
        swap(&mut old, &mut new);
        event
    })?;

    q.upload(&start, &mut old)?;
    q.launch(range, relax(shape, &old, &mut new))?;
    bench.check(&new, MANY, |i, value| {
        let axes = [(1, nx), (nx, ny), (nx * ny, nz)];
        if axes.iter().any(|(step, len)| [0, len - 1].contains(&(i / step % len))) {
            return value == start[i];
        }
        let sum: f32 = axes.iter().map(|(step, _)| start[i - step] + start[i + step]).sum();
        close(value, f64::from(sum) / 6.0, 1e-6)
    })
}
