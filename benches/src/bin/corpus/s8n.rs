//! Each point's nearest neighbours in each of its eight octants, in many clouds. The original takes
//! `528 1024`.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, FEW, noise};

const GROUP: usize = 512;

/// Neighbours' squared distances are below this.
const REACH: i32 = 512;

/// A work-group takes a cloud of `n` points. A point stands in for the neighbours that it lacks.
#[kernel]
fn select<const KEPT: usize>(item: NdItem, n: usize, reach: i32, xyz: &[i32], out: &[Cell<i32>]) {
    let ([cloud], [own], [size]) = (item.group_id(), item.local_id(), item.local_size());
    let (xyz, out) = (&xyz[cloud * n * 3..], &out[cloud * n * 8 * KEPT..]);
    for i in (own..n).step_by(size) {
        let (x, y, z) = (xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]);
        let mut nearest = [[reach; KEPT]; 8];
        for slot in 0..8 * KEPT {
            out[i * 8 * KEPT + slot].set(i as i32);
        }
        for j in 0..n {
            if j == i {
                continue;
            }
            let (dx, dy, dz) = (xyz[3 * j] - x, xyz[3 * j + 1] - y, xyz[3 * j + 2] - z);
            let distance = dx * dx + dy * dy + dz * dz;
            if distance > reach {
                continue;
            }
            let octant = 4 * usize::from(dx > 0) + 2 * usize::from(dy > 0) + usize::from(dz > 0);
            let first = (i * 8 + octant) * KEPT;
            for rank in 0..KEPT {
                if distance < nearest[octant][rank] {
                    for later in (rank + 1..KEPT).rev() {
                        out[first + later].set(out[first + later - 1].get());
                        nearest[octant][later] = nearest[octant][later - 1];
                    }
                    out[first + rank].set(j as i32);
                    nearest[octant][rank] = distance;
                    break;
                }
            }
        }
    }
}

/// The neighbours of a point in an octant, nearest first.
fn reference(cloud: &[[i32; 3]], i: usize, octant: usize) -> Vec<(i32, usize)> {
    let mut found = Vec::from_iter(cloud.iter().enumerate().filter_map(|(j, point)| {
        let offset = [0, 1, 2].map(|axis| point[axis] - cloud[i][axis]);
        let distance = offset.iter().map(|d| d * d).sum();
        let side = offset.iter().fold(0, |bits, &d| 2 * bits + usize::from(d > 0));
        (j != i && side == octant && distance < REACH).then_some((distance, j))
    }));
    found.sort_unstable();
    found
}

fn keeping<const KEPT: usize>(bench: &Bench) -> Result<()> {
    let (q, [clouds, n], side) =
        (bench.q, bench.size([528, 1024], [32, 520], [2, 520]), bench.size(512, 512, 64));
    let (points, xyz) = bench.input(clouds * n * 3, |i| (noise(i) % side) as i32 - 256)?;
    let mut out = DeviceArray::zeroed(q, clouds * n * 8 * KEPT)?;
    let range = NdRange::new([clouds * GROUP], [GROUP]);
    bench.time(&format!("select{KEPT}"), &mut || {
        q.launch(range, select::<KEPT>(n, REACH, &xyz, &mut out))
    })?;
    bench.check(&out, 16 * FEW, |slot, value| {
        let (point, octant, rank) = (slot / KEPT / 8, slot / KEPT % 8, slot % KEPT);
        let (cloud, i) = (&points.as_chunks().0[point / n * n..][..n], point % n);
        value as usize == reference(cloud, i, octant).get(rank).map_or(i, |&(_, j)| j)
    })
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    keeping::<1>(bench)?;
    keeping::<2>(bench)?;
    keeping::<4>(bench)
}
