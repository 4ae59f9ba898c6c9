//! Blelloch's exclusive scan of each block of an array, in local memory, for four integer types.
//! It runs with a plain tile, and with one that is padded against conflicts of memory banks.
//!
//! A port of `src/scan-sycl` in HeCBench (github.com/zjin-lcf/HeCBench), by Zheming Jin, under the
//! BSD 3-Clause licence. It takes `--size` and `--repeat`, and has `--block 128,256,512,1024,2048`.
#![forbid(unsafe_code)]

use std::any::type_name;
use std::mem::replace;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use usm::prelude::*;
use usm_examples::{back_to_back, check, count, length, random, report, within};

const BANKS: usize = 32;
const GROUPS_PER_COMPUTE_UNIT: usize = 16;

/// Scans each block of an array in local memory.
#[derive(Parser)]
struct Options {
    /// Elements in the array, which is rounded up to whole blocks
    #[arg(long, default_value_t = 2048, value_parser = count())]
    size: usize,
    /// Elements in a block: powers of two, with commas between them
    #[arg(long, default_value = "256", value_delimiter = ',', value_parser = within(2..=1 << 16))]
    block: Vec<usize>,
    /// Launches to time
    #[arg(long, default_value_t = 2, value_parser = count())]
    repeat: usize,
}

/// The cell of a block's element. A padded tile leaves a gap after each row of banks.
#[function]
fn cell<T: Int, const PADDED: bool>(tile: &[Cell<T>], index: usize) -> &Cell<T> {
    &tile[if PADDED { index + index / BANKS } else { index }]
}

/// Scans a tile, which has two elements for each work-item, by way of a tree of sums.
#[function]
async fn scan_tile<T: Int, const PADDED: bool>(item: NdItem, tile: &[Cell<T>]) {
    let ([own], [members]) = (item.local_id(), item.local_size());
    let levels = members.ilog2() + 1;

    // On the way up, the last element of each subtree becomes its sum.
    for level in 0..levels {
        item.barrier().await;
        if own < members >> level {
            let left = ((2 * own + 1) << level) - 1;
            let right = cell::<T, PADDED>(tile, left + (1 << level));
            right.set(right.get().wrapping_add(cell::<T, PADDED>(tile, left).get()));
        }
    }
    if own == 0 {
        cell::<T, PADDED>(tile, 2 * members - 1).set(T::ZERO);
    }
    // On the way down, it becomes the sum of all before the subtree.
    for level in (0..levels).rev() {
        item.barrier().await;
        if own < members >> level {
            let index = ((2 * own + 1) << level) - 1;
            let left = cell::<T, PADDED>(tile, index);
            let right = cell::<T, PADDED>(tile, index + (1 << level));
            let (before, left_sum) = (right.get(), left.get());
            left.set(before);
            right.set(before.wrapping_add(left_sum));
        }
    }
    item.barrier().await;
}

/// The work-groups take the blocks in turn.
#[kernel]
async fn scan_blocks<T: Int, const PADDED: bool>(
    item: NdItem,
    tile: &[Cell<T>],
    input: &[T],
    output: &[Cell<T>],
) {
    let ([own], [members]) = (item.local_id(), item.local_size());
    let ([group], [groups], block) = (item.group_id(), item.group_count(), 2 * members);
    let pair = if PADDED { [own, own + members] } else { [2 * own, 2 * own + 1] };

    for start in (group * block..input.len()).step_by(groups * block) {
        for i in pair {
            cell::<T, PADDED>(tile, i).set(input[start + i]);
        }
        scan_tile::<T, PADDED>(item, tile).await;
        for i in pair {
            output[start + i].set(cell::<T, PADDED>(tile, i).get());
        }
    }
}

fn measure<T: Int, const PADDED: bool>(q: &Queue, options: &Options, block: usize) -> Result<()> {
    let blocks = options.size.div_ceil(block);
    let values =
        random(1, length::<T>(q.device(), &[blocks, block])?, |rng| T::cast(rng.u8(1..=5)));
    let input = DeviceArray::from_slice(q, &values)?;
    let mut output = DeviceArray::zeroed(q, values.len())?;

    let groups = blocks.min(GROUPS_PER_COMPUTE_UNIT * q.device().compute_units());
    let range = NdRange::new([groups * block / 2], [block / 2]);
    let (layout, cells) = if PADDED { ("padded", block + block / BANKS) } else { ("plain", block) };
    let elapsed = back_to_back(q, options.repeat, || {
        q.launch(range, scan_blocks::<T, PADDED>(local(cells), &input, &mut output))
    })?;
    report(format!("blocks of {block} {}, {layout}", type_name::<T>()), elapsed)?;

    let expected = values.chunks(block).flat_map(|block| {
        block.iter().scan(T::ZERO, |sum, &value| Some(replace(sum, sum.wrapping_add(value))))
    });
    check::equal("the sums", &output.to_vec()?, expected)
}

fn both_layouts<T: Int>(q: &Queue, options: &Options, block: usize) -> Result<()> {
    measure::<T, false>(q, options, block)?;
    measure::<T, true>(q, options, block)
}

fn port(options: Options, device: &Device) -> Result<()> {
    let q = Queue::new(device)?;
    for block in &options.block {
        ensure!(block.is_power_of_two(), "--block has to be a power of two, and {block} is not");
    }
    for &block in &options.block {
        both_layouts::<i8>(&q, &options, block)?;
        both_layouts::<i16>(&q, &options, block)?;
        both_layouts::<i32>(&q, &options, block)?;
        both_layouts::<i64>(&q, &options, block)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    usm_examples::run(port)
}
