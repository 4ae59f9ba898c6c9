//! Rust's operators: the built-in ones with their checks, and calls of the user's own.

use super::{Flow, Lowerer, Place, Val, reached};
use usm_ir::{Binary, Builder, Op, Scalar, Type, Value};
use usm_language::twin::syntax::Node;
use usm_language::twin::{Record, Twin, Ty};

/// Whether a division is of the least signed value by -1.
pub(super) fn division_overflows(b: &Builder, left: Value, right: Value) -> Value {
    let ty = b.scalar(left);
    if !ty.is_signed() {
        return b.boolean(false);
    }
    b.and(b.eq(right, b.like(right, -1)), b.eq(left, b.number(ty, ty.limits().0)))
}

/// `as` or `cast`. A constant `f64` is converted here, so that `T::cast(0.5)` needs none on the device.
pub(super) fn cast(b: &Builder, value: Value, to: Scalar) -> Value {
    match known_f64(b, value) {
        Some(number) if to == Scalar::F16 => b.float(to, f64::from(number as f32)),
        Some(number) if to.is_float() => b.float(to, number),
        Some(number) => b.number(to, (number as i128).clamp(to.limits().0, to.limits().1)),
        None => b.convert(value, to),
    }
}

fn known_f64(b: &Builder, value: Value) -> Option<f64> {
    let definition = b.definition(value);
    match definition.op {
        _ if definition.ty != Scalar::F64.into() => None,
        Op::Constant(bits) => Some(f64::from_bits(bits)),
        Op::Negate => known_f64(b, definition.operands[0]).map(|number| -number),
        _ => None,
    }
}

/// An operator on scalars, as rustc compiles it without overflow checks.
pub(super) fn arithmetic(b: &Builder, op: Binary, left: Value, right: Value) -> Value {
    let ty = b.scalar(left);
    let right = match op {
        Binary::Shl | Binary::Shr => {
            b.and(b.convert(right, ty), b.number(ty, i128::from(ty.bits()) - 1))
        }
        Binary::Div | Binary::Rem if ty.is_integer() => {
            let (nonzero, fits) =
                (b.ne(right, b.like(right, 0)), b.not(division_overflows(b, left, right)));
            let [by_zero, overflow] = match op {
                Binary::Div => ["attempt to divide by zero", "attempt to divide with overflow"],
                _ => [
                    "attempt to calculate the remainder with a divisor of zero",
                    "attempt to calculate the remainder with overflow",
                ],
            };
            b.check(nonzero, by_zero, &[]);
            b.check(fits, overflow, &[]);
            b.select(b.and(nonzero, fits), right, b.like(right, 1))
        }
        _ => right,
    };
    b.binary(op, left, right)
}

impl Lowerer<'_> {
    /// An operand of a built-in operator.
    fn number(&self, operand: Val) -> Flow<Value> {
        match self.peel(operand.clone().into())?.ty {
            Ty::Plain(Type::Struct(shape)) => self.refuse(format!(
                "a function with more than 2,000 operators can apply them only to numbers, and this \
                 is a `{}`; split it into several, each with `#[function]`",
                shape.name
            )),
            _ => self.to_scalar(operand),
        }
    }

    pub(super) fn unary(
        &mut self,
        operand: Node,
        twin: Option<Twin>,
        apply: impl Fn(Value) -> Value,
    ) -> Flow {
        let operand = self.value(operand)?;
        match twin {
            Some(twin) => self.inline(twin, vec![operand]),
            None => Ok(self.plain(apply(self.number(operand)?))),
        }
    }

    pub(super) fn binary(
        &mut self,
        op: Binary,
        left: Node,
        right: Node,
        twin: Option<Twin>,
    ) -> Flow {
        let (left, right) = (self.value(left)?, self.value(right)?);
        let equal = match (op, twin) {
            (Binary::Eq | Binary::Ne, Some(twin)) => {
                self.inline(twin, vec![self.borrow(left.into()), self.borrow(right.into())])?.leaf()
            }
            (_, Some(twin)) => return self.inline(twin, vec![left, right]),
            (Binary::Eq | Binary::Ne, None) => self.equal(left.into(), right.into())?,
            (_, None) => {
                return Ok(self.plain(arithmetic(
                    self.b,
                    op,
                    self.number(left)?,
                    self.number(right)?,
                )));
            }
        };
        Ok(self.plain(if op == Binary::Eq { equal } else { self.b.not(equal) }))
    }

    pub(super) fn compound(
        &mut self,
        op: Binary,
        left: Node,
        right: Node,
        twin: Option<Twin>,
        concrete: bool,
    ) -> Flow {
        if let Some(twin) = twin {
            let left = self.place(left)?;
            let arguments = vec![self.borrow(left), self.value(right)?];
            return self.inline(twin, arguments);
        }
        // Rust evaluates the right side first only between its own numbers. With an `f16`, a type
        // parameter or a reference, the operator is a call whose first argument is the place.
        let (place, right) = if concrete {
            let right = self.value(right)?;
            (self.place(left)?, right)
        } else {
            (self.place(left)?, self.value(right)?)
        };
        let right = self.number(right)?;
        let old = self.number(self.read(place.clone())?)?;
        self.write(place, self.plain(arithmetic(self.b, op, old, right))).map(|()| Val::unit())
    }

    /// `&&` if `proceed_on` is true, else `||`.
    pub(super) fn short_circuit(&mut self, left: Node, right: Node, proceed_on: bool) -> Flow {
        let (b, left) = (self.b, self.scalar(left)?);
        let result = b.variable_with(if proceed_on { "both" } else { "either" }, left);
        b.when(if proceed_on { left } else { b.not(left) }, || {
            reached(self.scalar(right).map(|right| b.store(result, right)))
        })?;
        Ok(self.plain(b.load(result)))
    }

    /// `==` on numbers, and on what is made of them.
    pub(super) fn equal(&self, left: Place, right: Place) -> Flow<Value> {
        let (b, left, right) = (self.b, self.peel(left)?, self.peel(right)?);
        let part = |index| self.equal(self.part(&left, index), self.part(&right, index));
        let parts = match &left.ty {
            Ty::Plain(Type::Scalar(_)) => {
                return Ok(b.eq(self.read(left)?.leaf(), self.read(right)?.leaf()));
            }
            Ty::Plain(whole) => whole.parts(),
            Ty::Array(_, len) => *len,
            Ty::Record(Record::Tuple, fields) => fields.len(),
            Ty::Record(Record::Option | Record::Result, fields) => {
                let (same, first) = (part(0)?, self.read(self.part(&left, 0))?.leaf());
                let result = b.variable_with("equal", same);
                for (index, holds) in (1..fields.len()).zip([first, b.not(first)]) {
                    b.when(b.and(same, holds), || part(index).map(|equal| b.store(result, equal)))?;
                }
                return Ok(b.load(result));
            }
            _ => return self.refuse("kernels cannot compare these; compare their parts"),
        };
        (0..parts).try_fold(b.boolean(true), |all, index| Ok(b.and(all, part(index)?)))
    }
}
