//! The sort of one tile, whose passes all stay in local memory.

use super::rank::{self, Tile};
use crate::algorithms::tile::copy;
use crate::{Cell, CommandGroup, Data, NdItem, Number, Output, Result, kernel};

pub(super) fn sort<K: Number, V: Data, const PAIRS: bool, const DEPTH: usize>(
    group: &mut CommandGroup,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<()> {
    let call = sort_tile::<K, V, PAIRS, DEPTH>(keys, values, rank::tile(DEPTH, PAIRS));
    group.launch(rank::range(1), call)
}

#[kernel]
async fn sort_tile<K: Number, V: Data, const PAIRS: bool, const DEPTH: usize>(
    item: NdItem,
    keys: &[Cell<K>],
    values: &[Cell<V>],
    tile: Tile<'_, K, V>,
) {
    let (span, len) = (tile.keys.len(), keys.len().min(tile.keys.len()));
    copy(item, keys, tile.keys, span);
    if PAIRS {
        copy(item, values, tile.values, span);
    }
    item.barrier().await;
    for pass in 0..size_of::<K>() as u32 {
        let pair = |at: usize| (tile.keys[at].get(), tile.values.get(at).map(|cell| cell.get()));
        let held = rank::take::<K, V, DEPTH>(item, tile, len, pair);
        let count = rank::count(item, tile, &held, pass).await;
        rank::find_places(item, tile, count).await;
        rank::place_in_order::<K, V, DEPTH>(item, tile, pass, |row| {
            (held.keys[row], held.values[row])
        })
        .await;
        item.barrier().await;
    }
    copy(item, tile.keys, keys, span);
    if PAIRS {
        copy(item, tile.values, values, span);
    }
}
