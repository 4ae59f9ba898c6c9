//! The sort for a CPU, in which one work-item takes a long span.
//!
//! A pass counts the digits in each span. Adding up those counts says where each span's keys of each digit
//! go, and a last launch puts them there.

use super::{DIGITS, Pass, digit, passes};
use crate::algorithms::shape::Shape;
use crate::algorithms::temporary;
use crate::algorithms::tile::part;
use crate::{
    Cell, CommandGroup, Data, DeviceArray, Input, Item, NdItem, Number, Output, Result, kernel,
};

/// The fewest and the most keys of a span. Between those, each core has one.
const SPANS: [usize; 2] = [1 << 13, 1 << 15];

/// The digits whose counts fill a line of the cache.
const LINE: usize = 8;

/// A row of counts for each span, so that no two cores write to one line; and a last row for the totals.
struct Table<const PAIRS: bool>(DeviceArray<usize>, Shape);

pub(super) fn sort<K: Number, V: Data, const PAIRS: bool>(
    group: &mut CommandGroup,
    keys: &mut (impl Output<K> + ?Sized),
    values: &mut (impl Output<V> + ?Sized),
) -> Result<()> {
    let share = keys.len().div_ceil(group.queue.device().compute_units().max(1));
    let shape = Shape { width: 1, span: share.clamp(SPANS[0], SPANS[1]) };
    let table = Table::<PAIRS>(temporary(group, DIGITS * (shape.groups(keys.len()) + 1))?, shape);
    passes(group, table, keys, values)
}

impl<K: Number, V: Data, const PAIRS: bool> Pass<K, V> for Table<PAIRS> {
    fn run(
        &mut self,
        group: &mut CommandGroup,
        pass: u32,
        (keys, values): (&(impl Input<K> + ?Sized), &(impl Input<V> + ?Sized)),
        (keys_out, values_out): (&mut (impl Output<K> + ?Sized), &mut (impl Output<V> + ?Sized)),
    ) -> Result<()> {
        let (range, span, table) = (self.1.range(keys.len()), self.1.span, &mut self.0);
        group.launch(range, count_in_span(keys, span, pass, table).replacing(&["counts"]))?;
        group.launch(DIGITS / LINE, add_down(table))?;
        let call = place_span::<K, V, PAIRS>(keys, values, span, pass, table, keys_out, values_out);
        group.launch(range, call.replacing(&["keys_out", "values_out"]))
    }
}

#[kernel]
fn count_in_span<K: Number>(
    item: NdItem,
    keys: &[K],
    span: usize,
    pass: u32,
    counts: &[Cell<usize>],
) {
    let ([group], mut own) = (item.group_id(), [0u32; DIGITS]);
    for key in part(keys, group * span, span) {
        own[digit(*key, pass) as usize] += 1;
    }
    for (index, count) in own.iter().enumerate() {
        counts[group * DIGITS + index].set(*count as usize);
    }
}

/// Makes each count the total of those above it.
#[kernel]
fn add_down(item: Item, table: &[Cell<usize>]) {
    let (first, spans, mut totals) = (item.id()[0] * LINE, table.len() / DIGITS - 1, [0; LINE]);
    for span in 0..spans {
        for (count, total) in table[span * DIGITS + first..][..LINE].iter().zip(&mut totals) {
            *total += count.replace(*total);
        }
    }
    for (cell, total) in table[spans * DIGITS + first..].iter().zip(totals) {
        cell.set(total);
    }
}

#[kernel]
fn place_span<K: Number, V: Data, const PAIRS: bool>(
    item: NdItem,
    keys: &[K],
    values: &[V],
    span: usize,
    pass: u32,
    table: &[usize],
    keys_out: &[Cell<K>],
    values_out: &[Cell<V>],
) {
    let ([group], [groups], mut next) = (item.group_id(), item.group_count(), [0; DIGITS]);
    let mut lower = 0;
    for (index, place) in next.iter_mut().enumerate() {
        *place = lower + table[group * DIGITS + index];
        lower += table[groups * DIGITS + index];
    }
    for at in group * span..keys.len().min((group + 1) * span) {
        let place = &mut next[digit(keys[at], pass) as usize];
        keys_out[*place].set(keys[at]);
        if PAIRS {
            values_out[*place].set(values[at]);
        }
        *place += 1;
    }
}
