//! A score needs those above it and to its left, so the scores on one anti-diagonal are independent.
//! That holds twice: a launch does a diagonal of tiles, and a work-group sweeps its tile by diagonals.

use usm::prelude::*;

/// The side of a tile, and the size of a work-group.
pub(crate) const TILE: usize = 16;

/// Fills the tiles whose coordinates add up to `diagonal`. Each work-item has a column of one.
#[kernel]
async fn fill_tiles(
    item: NdItem,
    diagonal: usize,
    first_tile: usize,
    penalty: i32,
    rewards: Grid<'_, i32, 2>,
    scores: &[Cell<i32>],
) {
    // The tile's scores come after a row and a column of its neighbours'.
    let tile = local![[i32; TILE + 1]; TILE + 1];
    let reward = local![[i32; TILE]; TILE];

    let ([x], across) = (item.local_id(), first_tile + item.group_id()[0]);
    let (top, left) = ((diagonal - across) * TILE, across * TILE);
    let side = rewards.shape()[1] + 1;
    let corner = top * side + left;

    if x == 0 {
        tile[0][0].set(scores[corner].get());
    }
    tile[0][x + 1].set(scores[corner + x + 1].get());
    tile[x + 1][0].set(scores[corner + (x + 1) * side].get());
    for y in 0..TILE {
        reward[y][x].set(rewards[[top + y, left + x]]);
    }
    item.barrier().await;

    for step in 0..2 * TILE - 1 {
        if (x..x + TILE).contains(&step) {
            let y = step - x;
            let with_gap = tile[y][x + 1].get().max(tile[y + 1][x].get()) - penalty;
            tile[y + 1][x + 1].set(with_gap.max(tile[y][x].get() + reward[y][x].get()));
        }
        item.barrier().await;
    }

    for y in 1..=TILE {
        scores[corner + y * side + x + 1].set(tile[y][x + 1].get());
    }
}

/// Fills `scores` from its first row and column. It has one more of each than the `size` of `rewards`.
pub(crate) fn fill(
    q: &Queue,
    size: usize,
    penalty: i32,
    rewards: &DeviceArray<i32>,
    scores: &mut DeviceArray<i32>,
) -> usm::Result<()> {
    let (last_tile, rewards) = (size / TILE - 1, rewards.grid([size, size]));
    for diagonal in 0..=2 * last_tile {
        let (first, last) = (diagonal.saturating_sub(last_tile), diagonal.min(last_tile));
        let range = NdRange::new([(last - first + 1) * TILE], [TILE]);
        q.launch(range, fill_tiles(diagonal, first, penalty, &rewards, scores))?;
    }
    Ok(())
}
