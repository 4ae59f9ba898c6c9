//! The kernels, in the order of their launches. All triples are `[x, y, z]`, except a range's.

use std::array::from_fn;

use usm::prelude::*;

use super::tables::{CORNERS, Edge};

const N: usize = 128;
pub(super) const LEVEL: f32 = -0.9;

/// The points of a large block, and of a small one. Neighbours share a face.
pub(super) const LARGE: [usize; 3] = [16, 16, 64];
pub(super) const SMALL: [usize; 3] = [4, 4, 8];

/// The large blocks of the grid, and the small blocks of a large one.
pub(super) const GRID: [usize; 3] = [(N - 1) / 15, (N - 1) / 15, (N - 1) / 63];
const SPLIT: [usize; 3] = [5, 5, 9];
pub(super) const PARTS: usize = SPLIT[0] * SPLIT[1] * SPLIT[2];

/// Where the surface crosses the edge from a point along an axis.
#[derive(Clone, Copy, Data)]
#[repr(C)]
pub(super) struct Vertex {
    pub(super) edge: [u32; 4],
    pub(super) fraction: f32,
}

#[function]
pub(super) fn field(x: usize, y: usize, z: usize) -> f32 {
    let at = Vec3::new(x as f32, y as f32, z as f32) * (2.0 / N as f32) - 1.0;
    1.0 - 16.0 * at.x * at.y * at.z - 4.0 * at.dot(at)
}

#[function]
fn unflatten(index: usize, shape: [usize; 3]) -> [usize; 3] {
    [index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]]
}

#[function]
fn widened([least, most]: [f32; 2], [low, high]: [f32; 2]) -> [f32; 2] {
    [least.min(low), most.max(high)]
}

/// Gives the first of each `members` the bounds of them all.
#[function]
async fn gather_bounds(team: SubGroup, mut bounds: [f32; 2], members: usize) -> [f32; 2] {
    let mut distance = members / 2;
    while distance > 0 {
        bounds = widened(bounds, team.shuffle_down(bounds, distance).await);
        distance /= 2;
    }
    bounds
}

/// The inclusive sums of a sub-group's first `members`.
#[function]
async fn scan(team: SubGroup, lane: usize, mut sums: Vec2<u32>, members: usize) -> Vec2<u32> {
    let mut distance = 1;
    while distance < members {
        let earlier = team.shuffle_up(sums, distance).await;
        if lane >= distance {
            sums += earlier;
        }
        distance *= 2;
    }
    sums
}

/// The inclusive sums of a work-group, where the first sub-group scans the totals of them all.
#[function]
async fn scan_group<const D: usize>(
    item: NdItem<D>,
    own: usize,
    size: usize,
    counts: Vec2<u32>,
    totals: &[Cell<Vec2<u32>>],
) -> Vec2<u32> {
    let (lane, warp) = (own % 32, own >> 5);
    let mut sums = scan(item.sub_group(), lane, counts, 32).await;
    if lane == 31 {
        totals[warp].set(sums);
    }
    item.barrier().await;
    if warp == 0 {
        // Repair: the lanes beyond the last total start from zero, as nothing has written theirs.
        let total = if lane < size / 32 { totals[lane].get() } else { Vec2::ZERO };
        totals[lane].set(scan(item.sub_group(), lane, total, size / 32).await);
    }
    item.barrier().await;
    if warp != 0 {
        sums += totals[warp - 1].get();
    }
    sums
}

#[kernel]
pub(super) async fn bound_large(item: NdItem<3>, all: &[Cell<[f32; 2]>]) {
    const WARPS: usize = LARGE[0] * LARGE[1] / 32;

    let (of_warps, [_, row, column], [bz, by, bx]) =
        (local![[f32; 2]; 32], item.local_id(), item.group_id());
    let [x, y, z] = [bx * (LARGE[0] - 1) + column, by * (LARGE[1] - 1) + row, bz * (LARGE[2] - 1)];
    let (own, mut bounds) = (column + LARGE[0] * row, [field(x, y, z); 2]);
    let (lane, warp) = (own % 32, own >> 5);
    for step in 1..LARGE[2] {
        bounds = widened(bounds, [field(x, y, z + step); 2]);
    }
    bounds = gather_bounds(item.sub_group(), bounds, 32).await;
    if lane == 0 {
        of_warps[warp].set(bounds);
    }
    item.barrier().await;
    if warp == 0 {
        bounds = gather_bounds(item.sub_group(), of_warps[lane % WARPS].get(), WARPS).await;
        if lane == 0 {
            all[bx + GRID[0] * (by + GRID[1] * bz)].set(bounds);
        }
    }
}

/// Whether the surface passes through a block with these bounds.
#[function]
fn has_surface([least, most]: [f32; 2]) -> bool {
    least <= LEVEL && most >= LEVEL
}

/// Gives each work-item whose block has the surface a place in a list.
#[function]
async fn place(item: NdItem, is_cut: bool, len: &Cell<u32>) -> Option<usize> {
    let totals = local![Vec2<u32>; 32];
    let ([own], [size]) = (item.local_id(), item.local_size());
    let rank = scan_group(item, own, size, Vec2::new(u32::from(is_cut), 0), totals).await.x;
    if own == size - 1 && rank != 0 {
        totals[31].x.set(len.fetch_add(rank));
    }
    item.barrier().await;
    is_cut.then(|| (totals[31].x.get() + rank - 1) as usize)
}

#[kernel]
pub(super) async fn choose_large(
    item: NdItem,
    bounds: &[[f32; 2]],
    chosen: &[Cell<u32>],
    len: &[Cell<u32>],
) {
    let [block] = item.global_id();
    if let Some(at) = place(item, has_surface(bounds[block]), &len[0]).await {
        chosen[at].set(block as u32);
    }
}

/// Sixteen work-items run along each column of small blocks.
#[kernel]
pub(super) async fn bound_small(item: NdItem<2>, large: &[u32], all: &[Cell<[f32; 2]>]) {
    let ([column, own], [_, nth]) = (item.local_id(), item.group_id());
    let [bx, by, bz] = unflatten(large[nth] as usize, GRID);
    let x = bx * (LARGE[0] - 1) + column % SPLIT[0] * (SMALL[0] - 1) + own % SMALL[0];
    let y = by * (LARGE[1] - 1) + column / SPLIT[0] * (SMALL[1] - 1) + own / SMALL[0];
    let (mut z, mut at) = (bz * (LARGE[2] - 1), column + PARTS * nth);
    let mut value = field(x, y, z);
    for _ in 0..SPLIT[2] {
        let mut bounds = [value; 2];
        for step in 1..SMALL[2] {
            value = field(x, y, z + step);
            bounds = widened(bounds, [value; 2]);
        }
        z += SMALL[2] - 1;
        bounds = gather_bounds(item.sub_group(), bounds, 16).await;
        if own == 0 {
            all[at].set(bounds);
            at += SPLIT[0] * SPLIT[1];
        }
    }
}

/// Lists the first point of each small block that has the surface.
#[kernel]
pub(super) async fn choose_small(
    item: NdItem,
    bounds: &[[f32; 2]],
    large: &[u32],
    chosen: &[Cell<[usize; 3]>],
    len: &[Cell<u32>],
) {
    let [block] = item.global_id();
    let is_cut = bounds.get(block).copied().is_some_and(has_surface);
    if let Some(at) = place(item, is_cut, &len[0]).await {
        let (outer, inner) =
            (unflatten(large[block / PARTS] as usize, GRID), unflatten(block % PARTS, SPLIT));
        let first = |axis: usize| outer[axis] * (LARGE[axis] - 1) + inner[axis] * (SMALL[axis] - 1);
        chosen[at].set(from_fn(first));
    }
}

/// A work-item for each point of a small block. `lens` counts the vertices and the triangles.
#[kernel]
pub(super) async fn generate(
    item: NdItem<3>,
    blocks: &[[usize; 3]],
    summaries: &[u16],
    cases: &[[[Edge; 3]; 5]],
    lens: &[Cell<Vec2<u32>>],
    vertices: &[Cell<Vertex>],
    triangles: &[Cell<[u32; 3]>],
) {
    let (values, indices) = (local![[[f32; 5]; 5]; 9], local![[[u16; 4]; 4]; 8]);
    let (totals, [k, j, i], first) =
        (local![Vec2<u32>; 32], item.local_id(), blocks[item.group_id()[2]]);
    let [x, y, z] = [first[0] + i, first[1] + j, first[2] + k];
    let (value, mut own_edges) = (field(x, y, z), 7u16);
    values[k][j][i].set(value);
    if i == SMALL[0] - 1 {
        own_edges &= 3;
        values[k][j][i + 1].set(field(x + 1, y, z));
        if j == SMALL[1] - 1 {
            values[k][j + 1][i + 1].set(field(x + 1, y + 1, z));
        }
    }
    if j == SMALL[1] - 1 {
        own_edges &= 5;
        values[k][j + 1][i].set(field(x, y + 1, z));
        if k == SMALL[2] - 1 {
            values[k + 1][j + 1][i].set(field(x, y + 1, z + 1));
        }
    }
    if k == SMALL[2] - 1 {
        own_edges &= 6;
        values[k + 1][j][i].set(field(x, y, z + 1));
        if i == SMALL[0] - 1 {
            values[k + 1][j][i + 1].set(field(x + 1, y, z + 1));
            // Repair: the original reads this corner without having written it.
            if j == SMALL[1] - 1 {
                values[k + 1][j + 1][i + 1].set(field(x + 1, y + 1, z + 1));
            }
        }
    }
    own_edges <<= 13;
    item.barrier().await;

    let mut case = 0;
    for (corner, [dx, dy, dz]) in CORNERS.into_iter().enumerate() {
        if values[k + dz][j + dy][i + dx].get() < LEVEL {
            case |= 1usize << corner;
        }
    }
    let summary = if own_edges != 0 { summaries[case] } else { 0 };
    let cut_edges = summary & own_edges;
    let counts = Vec2::new(
        cut_edges.count_ones(),
        if own_edges == 0xe000 { u32::from(summary & 7) } else { 0 },
    );
    let sums = scan_group(item, i + SMALL[0] * (j + SMALL[1] * k), 128, counts, totals).await;
    if own_edges == 0 {
        totals[31].set(Vec2::new(lens[0].x.fetch_add(sums.x), lens[0].y.fetch_add(sums.y)));
    }
    indices[k][j][i].set((sums.x - counts.x) as u16 | cut_edges);
    item.barrier().await;
    // Repair: this comes after the barrier, since the last work-item has only just written it.
    let starts = totals[31].get();
    let mut next = starts + sums - counts;

    for nth in 0..counts.y {
        for (corner, [dx, dy, dz, axis]) in cases[case][nth as usize].into_iter().enumerate() {
            let index = u32::from(indices[k + dz as usize][j + dy as usize][i + dx as usize].get());
            let in_block = (index >> (16 - axis)).count_ones() + (index & 0x1fff);
            triangles[(next.y + nth) as usize][corner].set(starts.x + in_block);
        }
    }
    let ends = [values[k][j][i + 1].get(), values[k][j + 1][i].get(), values[k + 1][j][i].get()];
    for (axis, end) in ends.into_iter().enumerate() {
        if cut_edges & 0x8000 >> axis != 0 {
            let edge = [x as u32, y as u32, z as u32, axis as u32];
            vertices[next.x as usize]
                .set(Vertex { edge, fraction: (LEVEL - value) / (end - value) });
            next.x += 1;
        }
    }
}
