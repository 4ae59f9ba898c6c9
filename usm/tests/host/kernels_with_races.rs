//! Kernels that have a race unless they are `safe`.

use usm::Call;
use usm::prelude::*;

pub(crate) const GROUP: usize = 16;
pub(crate) const LEN: usize = 4 * GROUP;

#[function]
async fn wait(item: NdItem, safe: bool) {
    if safe {
        item.barrier().await;
    }
}

#[function]
async fn reversed(item: NdItem, value: u32) -> u32 {
    let (tile, [own]) = (local![u32; GROUP], item.local_id());
    tile[own].set(value);
    item.barrier().await;
    tile[GROUP - 1 - own].get()
}

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Pair {
    low: u16,
    high: u16,
}

pub(crate) type Case = (&'static str, for<'a> fn(bool, &'a mut DeviceArray<u32>) -> Call<'a>);

macro_rules! cases {
    ($($name:ident($item:ident, $safe:ident, $cells:ident) $body:block)*) => {
        $(
            #[kernel]
            async fn $name($item: NdItem, $safe: bool, $cells: &[Cell<u32>]) $body
        )*
        pub(crate) const CASES: &[Case] = &[$((stringify!($name), |safe, cells| $name(safe, cells))),*];
    };
}

cases! {
    // On the host the values come out right, as the neighbour has run before.
    read_after_write(item, safe, cells) {
        let (tile, [own], [id]) = (local![u32; GROUP], item.local_id(), item.global_id());
        tile[own].set(id as u32 + 1);
        wait(item, safe).await;
        cells[id].set(tile[own.saturating_sub(1)].get());
    }
    write_after_read(item, safe, cells) {
        let (tile, [own], [id]) = (local![u32; GROUP], item.local_id(), item.global_id());
        tile[own].set(id as u32 + 1);
        item.barrier().await;
        cells[id].set(tile[(own + 1).min(GROUP - 1)].get());
        wait(item, safe).await;
        tile[own].set(999);
        item.barrier().await;
        cells[id].set(cells[id].get() + tile[0].get());
    }
    global_memory_in_a_group(item, safe, cells) {
        let [id] = item.global_id();
        cells[id].set(id as u32 + 1);
        wait(item, safe).await;
        let other = cells[id ^ 1].get();
        item.barrier().await;
        cells[id].set(other);
    }
    a_barrier_does_not_order_groups(item, safe, cells) {
        let [id] = item.global_id();
        cells[id].set(id as u32 + 1);
        item.barrier().await;
        let other = cells[id ^ if safe { 1 } else { GROUP }].get();
        item.barrier().await;
        cells[id].set(other + 100);
    }
    two_writes(item, safe, cells) {
        let [id] = item.global_id();
        cells[if safe { id } else { id / 2 }].set(id as u32 + 1);
    }
    counting_without_atomics(item, safe, cells) {
        let count = &cells[item.global_id()[0] % 3];
        if safe {
            count.fetch_add(1);
        } else {
            count.set(count.get() + 1);
        }
    }
    clearing_before_atomics(item, safe, cells) {
        let (counts, [own], [id]) = (local![u32; GROUP], item.local_id(), item.global_id());
        counts[own].set(7);
        wait(item, safe).await;
        counts[own / 2].fetch_add(1);
        item.barrier().await;
        cells[id].set(counts[own].get());
    }
    the_last_rounds_of_a_tree(item, safe, cells) {
        let (tile, [own], [id]) = (local![u32; GROUP], item.local_id(), item.global_id());
        tile[own].set(id as u32 + 1);
        for step in [8, 4, 2, 1] {
            wait(item, safe || step > 2).await;
            if own < step {
                tile[own].set(tile[own].get() + tile[own + step].get());
            }
        }
        cells[id].set(tile[own].get());
    }
    a_function_that_is_called_twice(item, safe, cells) {
        let [id] = item.global_id();
        let first = reversed(item, id as u32 + 1).await;
        wait(item, safe).await;
        cells[id].set(reversed(item, first * 3).await);
    }
    fields_of_one_struct(item, safe, cells) {
        let (pairs, [own], [id]) = (local![Pair; GROUP], item.local_id(), item.global_id());
        pairs[own].set(Pair { low: 1, high: 2 });
        item.barrier().await;
        pairs[own].low.set(id as u16 + 10);
        cells[id].set(if safe { pairs[own ^ 1].high.get() } else { pairs[own ^ 1].get().low } as u32);
    }
}
