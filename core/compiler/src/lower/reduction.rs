//! The frame of a kernel with a reduction, which is launched twice.
//!
//! In the first launch, each of a bounded number of work-groups runs many of the range's, and
//! leaves one partial result. In the second, one work-group combines those. No atomics are
//! involved, so every type works and floats repeat. A lone work-group needs no second launch.
//!
//! A work-item may add any number of floats. So it sums them by Kahan's method, in which what one
//! addition rounds off goes into the next, and the error does not grow with their number.

use std::array::from_fn;

use super::Flow;
use super::entry::{KernelFrame, for_each_scalar};
use usm_ir::{
    Bounds, Builder, Collective, Combine, Input, Level, Math, Op, Scalar, Statement, Value,
};
use usm_language::twin::Parameter;

pub(super) struct Reduction {
    pub(super) how: Combine,
    /// Pointers: to the work-item's own, to the result, and to the first partial result.
    pub(super) accumulator: Value,
    pub(super) result: Value,
    pub(super) partials: Value,
}

pub(super) fn reduces(parameter: &Parameter) -> bool {
    match parameter {
        Parameter::Record(_, fields) => fields.iter().any(reduces),
        other => matches!(other, Parameter::Reduction(..)),
    }
}

/// The type in which scalars of this one are combined, and their partial results kept.
pub(super) fn widened(ty: Scalar, how: Combine) -> Scalar {
    if how == Combine::Add { ty.widened() } else { ty }
}

/// Pointers to the total in one part of an accumulator, and to the excess of a sum of floats.
fn parts(b: &Builder, own: Value) -> (Value, Option<Value>) {
    if b.target(own).1.parts() == 0 { (own, None) } else { (b.part(own, 0), Some(b.part(own, 1))) }
}

/// Takes a scalar into one part of an accumulator.
pub(super) fn accumulate(b: &Builder, how: Combine, own: Value, new: Value) {
    let (total, excess) = parts(b, own);
    let old = b.load(total);
    let new = b.convert(new, b.scalar(old));
    let Some(excess) = excess else { return b.store(total, b.combine(how, old, new)) };
    let term = b.sub(new, b.load(excess));
    let sum = b.add(old, term);
    let error = b.sub(b.sub(sum, old), term);
    // After an infinity the error is a NaN, which must not get into the sum.
    let is_finite = b.lt(b.math(Math::Fabs, &[error]), b.identity(Combine::Min, b.scalar(error)));
    b.store(excess, b.select(is_finite, error, b.like(error, 0)));
    b.store(total, sum);
}

impl KernelFrame<'_> {
    pub(super) fn reducing(&mut self) -> Flow<()> {
        let b = self.b;
        let driver_group = |axis| b.define(Scalar::U64, Op::GroupId(axis), &[]);
        let word = |input, name| b.input(input, Scalar::U64, name);
        let (zero, one) = (b.size(0), b.size(1));
        let finishing = b.ne(word(Input::Finishing, "finishing"), zero);
        let counts: [_; 3] = from_fn(|axis| {
            let width = self.team.group[axis];
            b.div(b.add(self.size(axis), b.size(width - 1)), b.size(width))
        });
        let share = word(Input::GroupsPerPartial, "share");
        let first = b.mul(driver_group(2), share);
        let end = b.combine(
            Combine::Min,
            b.add(first, share),
            counts.into_iter().fold(one, |n, c| b.mul(n, c)),
        );
        let (rounds, flow) = b.capture(|| {
            b.count([first, b.select(finishing, zero, end), one], |group| {
                let rows = b.div(group, counts[2]);
                let id = match self.variant.dimensions {
                    1 => [zero, zero, group],
                    _ => [b.div(rows, counts[1]), b.rem(rows, counts[1]), b.rem(group, counts[2])],
                };
                self.work_item(id, self.index(id))?;
                if self.entry.needs_groups {
                    // The next round uses the same local memory.
                    b.emit(Statement::BARRIER);
                }
                Ok(())
            })
        });
        flow?;

        for &Reduction { how, accumulator, result, .. } in &self.reductions {
            for_each_scalar(b, [result, accumulator], &|[_, own]| {
                let total = parts(b, own).0;
                b.store(total, b.identity(how, b.target(total).1.as_input()));
            });
        }
        rounds.into_iter().for_each(|statement| b.emit(statement));
        let member = b.convert(self.team.member(b), Scalar::U64);
        let count = word(Input::Partials, "partials");
        let (to_combine, is_last) =
            (b.select(finishing, count, zero), b.or(finishing, b.eq(count, one)));
        for &Reduction { how, accumulator, result, partials } in &self.reductions {
            let partial = |index| b.offset(partials, index, Bounds::Launch);
            b.count([member, to_combine, b.size(self.team.size())], |index| {
                for_each_scalar(b, [partial(index), accumulator], &|[partial, own]| {
                    accumulate(b, how, own, b.load(partial));
                });
            });
            let places =
                [b.offset(result, zero, Bounds::Launch), partial(driver_group(2)), accumulator];
            for_each_scalar(b, places, &|[result, partial, own]| {
                let own = b.load(parts(b, own).0);
                let reduce = Op::Collective(Level::Group, Collective::Reduce(how), 0);
                let total = b.define(b.ty(own), reduce, &[own]);
                let is_first = b.eq(member, zero);
                b.when(b.and(is_first, b.not(is_last)), || b.store(partial, total));
                b.when(b.and(is_first, is_last), || {
                    b.store(result, b.convert(total, b.target(result).1.as_input()));
                });
            });
        }
        Ok(())
    }
}
