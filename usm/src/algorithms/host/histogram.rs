//! Histograms. Each span has counts of its own, and a second launch adds them up.

use crate::algorithms::histogram::narrow;
use crate::algorithms::temporary;
use crate::algorithms::tile::part;
use crate::{
    Cell, Closure, CommandGroup, Data, Input, Int, Item, Output, ReshapeMut, Result, kernel,
};

/// The fewest elements of a span, and the most unless it has many bins. Between those, each core has a few spans.
const SHORTEST: usize = 1 << 12;
const LONGEST: usize = 1 << 16;
const SPANS_PER_CORE: usize = 2;

/// For each bin, the fewest elements of a span, and as many as make adding up the counts cheap.
const PER_BIN: [usize; 2] = [4, 256];

/// A span's counts take a multiple of this, so that no two cores write to one line of the cache.
const LINE: usize = 32;

pub(in crate::algorithms) fn histogram<T: Data, C: Int>(
    group: &mut CommandGroup,
    input: &(impl Input<T> + ?Sized),
    counts: &mut (impl Output<C> + ?Sized),
    bin: impl Closure<(T,), Output = usize>,
) -> Result<()> {
    let (len, bins, cores) = (input.len(), counts.len(), group.queue.device().compute_units());
    let [least, enough] = PER_BIN.map(|each| bins.saturating_mul(each));
    let span = len.div_ceil(SPANS_PER_CORE * cores).clamp(SHORTEST.max(least), LONGEST.max(enough));
    let (span, width) = (span.min(u32::MAX as usize), bins.max(1).next_multiple_of(LINE));
    let spans = len.div_ceil(span).max(1);
    let mut table = temporary(group, spans * width)?;
    group.fill(&mut table, 0)?;
    group.launch(spans, count_span(input, [span, bins], bin, &mut table.chunks_mut(width)))?;
    group.launch(bins.div_ceil(LINE), add_counts(&table, width, counts).replacing(&["counts"]))
}

#[kernel]
fn count_span<T: Data, F: Closure<(T,), Output = usize>>(
    item: Item,
    input: &[T],
    [span, bins]: [usize; 2],
    bin: F,
    row: &mut [u32],
) {
    let counts = &mut row[..bins];
    // rustc does not unroll a loop that may panic.
    let (fours, rest) = part(input, item.id()[0] * span, span).as_chunks::<4>();
    let mut count = |element: &T| counts[bin.call((*element,))] += 1;
    fours.iter().for_each(|four| four.iter().for_each(&mut count));
    rest.iter().for_each(count);
}

/// Each work-item has a line of bins.
#[kernel]
fn add_counts<C: Int>(item: Item, table: &[u32], width: usize, counts: &[Cell<C>]) {
    let (first, mut totals) = (item.id()[0] * LINE, [0; LINE]);
    for row in 0..table.len() / width {
        let line = &table[row * width + first..][..LINE];
        for bin in 0..LINE {
            totals[bin] += u64::from(line[bin]);
        }
    }
    for (count, total) in counts[first..].iter().zip(totals) {
        count.set(narrow(total));
    }
}
