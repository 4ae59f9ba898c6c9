//! The frame of a kernel with a reduction, which is launched twice.
//!
//! In the first launch, each of a bounded number of work-groups runs many of the range's, and
//! leaves one partial result. In the second, one work-group combines those. No atomics are
//! involved, so every type works and floats repeat.

use std::array::from_fn;

use super::Flow;
use super::entry::{KernelFrame, for_each_scalar};
use crate::ir::{Bounds, Collective, Input, Level, Op, Scalar, Statement, Value};
use crate::language::Combine;
use crate::twin::Parameter;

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

impl KernelFrame<'_> {
    pub(super) fn reducing(&mut self, parameters: &[Parameter]) -> Flow<()> {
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
                self.work_item(parameters, id, self.index(id))?;
                if self.entry.needs_groups {
                    // The next round uses the same local memory.
                    b.emit(Statement::Barrier { level: Level::Group, mask: None, site: 0 });
                }
                Ok(())
            })
        });
        flow?;

        for &Reduction { how, accumulator, .. } in &self.reductions {
            for_each_scalar(b, [accumulator], &|[own]| {
                b.store(own, b.identity(how, b.target(own).1.as_input()))
            });
        }
        rounds.into_iter().for_each(|statement| b.emit(statement));
        let member = b.convert(self.team.member(b), Scalar::U64);
        let to_combine = b.select(finishing, word(Input::Partials, "partials"), zero);
        for &Reduction { how, accumulator, result, partials } in &self.reductions {
            b.count([member, to_combine, b.size(self.team.size())], |index| {
                for_each_scalar(
                    b,
                    [accumulator, b.offset(partials, index, Bounds::Launch)],
                    &|[own, partial]| {
                        b.store(own, b.combine(how, b.load(own), b.load(partial)));
                    },
                );
            });
            let out =
                b.select(finishing, result, b.offset(partials, driver_group(2), Bounds::Launch));
            for_each_scalar(b, [accumulator, out], &|[own, out]| {
                let own = b.load(own);
                let total = b.define(
                    b.ty(own),
                    Op::Collective(Level::Group, Collective::Reduce(how), 0),
                    &[own],
                );
                b.when(b.eq(member, zero), || b.store(out, total));
            });
        }
        Ok(())
    }
}
