//! Counts the ways to place queens. Each work-item backtracks from one filling of the first rows,
//! with its stack in private arrays.

use anyhow::Result;
use usm::prelude::*;

use crate::bench::{Bench, FEW};

const DEPTH: usize = 16;

/// More than a search of ten rows can take: two steps for each of fewer than 3 × 10! boards.
const STEPS: u32 = 1 << 25;

/// The squares of the next row that are attacked, as bits.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Board {
    columns: u32,
    left: u32,
    right: u32,
}

/// `all` has a bit for each column.
#[kernel]
fn search(all: u32, start: &Board, count: &mut u32) {
    let (mut columns, mut left, mut right) = ([0u32; DEPTH], [0u32; DEPTH], [0u32; DEPTH]);
    let mut untried = [0u32; DEPTH];
    columns[0] = start.columns;
    left[0] = start.left;
    right[0] = start.right;
    untried[0] = all & !(start.columns | start.left | start.right);
    let (mut depth, mut found) = (0, 0);
    for _ in 0..STEPS {
        if untried[depth] == 0 {
            if depth == 0 {
                break;
            }
            depth -= 1;
            continue;
        }
        let queen = untried[depth] & untried[depth].wrapping_neg();
        untried[depth] ^= queen;
        if columns[depth] | queen == all {
            found += 1;
            continue;
        }
        columns[depth + 1] = columns[depth] | queen;
        left[depth + 1] = (left[depth] | queen) << 1;
        right[depth + 1] = (right[depth] | queen) >> 1;
        depth += 1;
        untried[depth] = all & !(columns[depth] | left[depth] | right[depth]);
    }
    *count = found;
}

/// The boards with one more queen.
fn successors(n: u32, Board { columns, left, right }: Board) -> impl Iterator<Item = Board> {
    let free = (0..n).map(|i| 1 << i).filter(move |queen| (columns | left | right) & queen == 0);
    free.map(move |queen| Board {
        columns: columns | queen,
        left: (left | queen) << 1,
        right: (right | queen) >> 1,
    })
}

fn reference(n: u32, board: Board) -> u32 {
    match board.columns.count_ones() == n {
        true => 1,
        false => successors(n, board).map(|next| reference(n, next)).sum(),
    }
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let (q, [n, filled]) = (bench.q, bench.size([15, 5], [12, 4], [9, 3]));
    let mut boards = vec![Board { columns: 0, left: 0, right: 0 }];
    for _ in 0..filled {
        boards = boards.into_iter().flat_map(|board| successors(n, board)).collect();
    }
    let starts = DeviceArray::from_slice(q, &boards)?;
    let mut counts = DeviceArray::zeroed(q, boards.len())?;
    let range = NdRange::covering([boards.len()], [128]);
    bench.time("search", &mut || q.launch(range, search((1 << n) - 1, &starts, &mut counts)))?;
    bench.check(&counts, FEW, |i, count| count == reference(n, boards[i]))
}
