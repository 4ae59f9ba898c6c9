//! The totals of spans, by an operator that commutes.

use crate::algorithms::shape::Shape;
use crate::algorithms::tile::part;
use crate::{Cell, Closure, Data, NdItem, function, kernel};

/// So many totals are kept side by side, as the lanes of a few vectors. A *row* has an element for each.
const LANES: usize = 32;

/// The most values that are combined in a row: rows into a batch, and batches into a span.
const RUN: usize = 16;
const ROWS: usize = RUN * RUN;

pub(in crate::algorithms) const SHAPE: Shape = Shape { width: 1, span: LANES * ROWS };

/// The total of `term` at the indices below `len`, if there are any.
#[function]
fn in_runs<V>(len: usize, term: impl Fn(usize) -> V, join: impl Fn(V, V) -> V) -> Option<V> {
    let mut total = None;
    for start in (0..len).step_by(RUN) {
        let mut run = term(start);
        for at in start + 1..len.min(start + RUN) {
            run = join(run, term(at));
        }
        total = Some(match total {
            Some(total) => join(total, run),
            None => run,
        });
    }
    total
}

#[kernel]
pub(in crate::algorithms) fn total_span<T: Data, U: Data, M, F>(
    item: NdItem,
    input: &[T],
    other: &[T],
    term: M,
    op: F,
    totals: &[Cell<U>],
) where
    M: Closure<(usize, T, T), Output = U>,
    F: Closure<(U, U), Output = U>,
{
    let ([group], span) = (item.group_id(), LANES * ROWS);
    let input = part(input, group * span, span);
    let other = &other[group * span..][..input.len()];
    let take = |at: usize, own: T, other: T| {
        item.__visit(group * span + at);
        term.call((group * span + at, own, other))
    };
    let (rows, other_rows) = (input.as_chunks::<LANES>().0, other.as_chunks::<LANES>().0);
    let lanes = in_runs(
        rows.len(),
        |nth| -> [U; LANES] {
            let (own, other) = (&rows[nth], &other_rows[nth]);
            std::array::from_fn(|lane| take(nth * LANES + lane, own[lane], other[lane]))
        },
        |mut a, b| {
            for lane in 0..LANES {
                a[lane] = op.call((a[lane], b[lane]));
            }
            a
        },
    );
    let done = rows.len() * LANES;
    let rest = in_runs(
        input.len() - done,
        |at| take(done + at, input[done + at], other[done + at]),
        |a, b| op.call((a, b)),
    );
    match (lanes, rest) {
        (Some(mut lanes), rest) => {
            for level in (0..LANES.ilog2()).rev() {
                for lane in 0..1 << level {
                    lanes[lane] = op.call((lanes[lane], lanes[lane + (1 << level)]));
                }
            }
            totals[group].set(rest.map_or(lanes[0], |rest| op.call((lanes[0], rest))));
        }
        (None, Some(rest)) => totals[group].set(rest),
        (None, None) => {}
    }
}
