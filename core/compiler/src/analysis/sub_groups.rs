//! Finds the values that are computed from ids, and are still the same throughout a sub-group, such
//! as `id / 32` and `id < 64`.
//!
//! In a sub-group of 32, an id is a multiple of 32 that all members share, plus less than 32. Adding
//! another such multiple keeps that form, even if the sum wraps.

use usm_ir::{Binary, Builder, Input, Level, Op, Value};

use crate::team::Team;

/// How far a value is followed back.
const DEPTH: usize = 8;

/// Whether no sub-group has members in two rows of its work-group.
fn lies_in_one_row(team: Team) -> bool {
    team.group[2].is_multiple_of(team.sub_group_size) || team.group[2] == team.size()
}

/// Whether the members of a sub-group have one local id along an axis.
pub(super) fn is_shared_id(team: Team, axis: usize) -> bool {
    axis < 2 && lies_in_one_row(team)
}

/// Whether a value drops all of an id that tells the members of a sub-group apart.
pub(super) fn is_shared_by_alignment(
    b: &Builder,
    team: Team,
    value: Value,
    level: &dyn Fn(Value) -> Level,
) -> bool {
    let (Op::Binary(op), &[x, y]) = (b.op(value), &b.operands(value)[..]) else { return false };
    let forms = Forms { b, width: team.sub_group_size as u64, level };
    lies_in_one_row(team)
        && match op {
            Binary::Lt | Binary::Ge => forms.is_id(x, DEPTH) && forms.is_shared_multiple(y),
            Binary::Gt | Binary::Le => forms.is_id(y, DEPTH) && forms.is_shared_multiple(x),
            // Signed division rounds a negative quotient up, which would split a sub-group.
            Binary::Div => {
                !b.scalar(x).is_signed() && forms.is_id(x, DEPTH) && forms.is_shared_multiple(y)
            }
            Binary::Shr => forms.is_long_shift(y) && forms.is_id(x, DEPTH),
            _ => false,
        }
}

struct Forms<'a> {
    b: &'a Builder,
    /// The size of a sub-group, which is a power of two of at most 1,024.
    width: u64,
    level: &'a dyn Fn(Value) -> Level,
}

impl Forms<'_> {
    /// Whether its type wraps at a multiple of every width.
    fn is_wide(&self, value: Value) -> bool {
        self.b.ty(value).scalar().is_some_and(|ty| ty.is_integer() && ty.bytes() >= 2)
    }

    fn is_long_shift(&self, count: Value) -> bool {
        self.b.known(count).is_some_and(|count| count >= self.width.ilog2().into())
    }

    /// Whether it is a multiple of the width that the sub-group shares, plus less than the width.
    fn is_id(&self, value: Value, depth: usize) -> bool {
        let is_sum = |id, base| self.is_shared_multiple(base) && self.is_id(id, depth - 1);
        depth > 0
            && self.is_wide(value)
            && match (self.b.op(value), &self.b.operands(value)[..]) {
                (Op::LocalId(2), _) => true,
                (Op::Convert | Op::Uniform(_), &[x]) => self.is_id(x, depth - 1),
                (Op::Binary(Binary::Add) | Op::Exact(Binary::Add), &[x, y]) => {
                    is_sum(x, y) || is_sum(y, x)
                }
                _ => false,
            }
    }

    fn is_shared_multiple(&self, value: Value) -> bool {
        (self.level)(value) <= Level::SubGroup && self.is_multiple(value, DEPTH)
    }

    fn is_multiple(&self, value: Value, depth: usize) -> bool {
        use Binary::{Add, Mul, Shl};
        let is = |operand| self.is_multiple(operand, depth - 1);
        depth > 0
            && self.is_wide(value)
            && match (self.b.op(value), &self.b.operands(value)[..]) {
                (Op::Constant(bits), _) => bits.is_multiple_of(self.width),
                // A kernel with sub-groups runs over an `NdRange`, which starts at zero.
                (Op::Input(Input::Start(_)), _) => true,
                (Op::Convert | Op::Uniform(_), &[x]) => is(x),
                (Op::Binary(Add) | Op::Exact(Add), &[x, y]) => is(x) && is(y),
                (Op::Binary(Mul) | Op::Exact(Mul), &[x, y]) => is(x) || is(y),
                (Op::Binary(Shl), &[x, count]) => self.is_long_shift(count) || is(x),
                _ => false,
            }
    }
}
