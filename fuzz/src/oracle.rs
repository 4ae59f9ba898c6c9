//! The same kernels and fixtures as plain Rust, with our attributes taken out.

use crate::case::{CHUNK, Given, Outputs};
use crate::inputs::{GROUP, Row, Totals};
use crate::team::{Group, NdItem, Shared, Work};

/// Starts one work-item of a plain kernel.
pub(crate) type Oracle = for<'a> fn(
    NdItem<'a>,
    &'a Row,
    &'a [i32],
    &'a mut [i32],
    &'a [SharedTotals],
    &'a mut u64,
) -> Work<'a>;

/// Stands for `Cell<Totals>`.
pub(crate) struct SharedTotals {
    sum: Shared<u32>,
    least: Shared<i32>,
    debt: Shared<i64>,
    greatest: Shared<u64>,
    parity: Shared<u64>,
}

/// Runs a kernel over the whole range. It panics where a device would fault.
pub(crate) fn run(oracle: Oracle, given: Given) -> Outputs {
    let Given { rows, common, mut chunks, totals, mut hashes } = given;
    let totals = totals.map(|Totals { sum, least, debt, greatest, parity }| SharedTotals {
        sum: Shared(sum.into()),
        least: Shared(least.into()),
        debt: Shared(debt.into()),
        greatest: Shared(greatest.into()),
        parity: Shared(parity.into()),
    });
    let mut items = rows.iter().zip(chunks.chunks_mut(CHUNK)).zip(&mut hashes);
    for id in 0..rows.len() / GROUP {
        let group = Group::new(id);
        let members = items.by_ref().take(GROUP).enumerate().map(|(member, ((row, own), hash))| {
            oracle(group.member(member), row, &common, own, &totals, hash)
        });
        group.run(members.collect());
    }
    let totals = totals.map(|shared| Totals {
        sum: shared.sum.get(),
        least: shared.least.get(),
        debt: shared.debt.get(),
        greatest: shared.greatest.get(),
        parity: shared.parity.get(),
    });
    Outputs::new(hashes, &chunks, totals.into())
}

#[allow(warnings, unreachable_pub, arithmetic_overflow, unconditional_panic, clippy::all)]
#[allow(overflowing_literals)]
pub(crate) mod plain {
    use usm::{Combine, Data, Float, Int, Number, Vec2, Vec3, Vec4, bf16, f16};

    use self::fixtures::*;
    use self::idioms::*;
    use super::{NdItem, Row, SharedTotals};

    include!(concat!(env!("OUT_DIR"), "/oracles.rs"));
}
