//! Rust's operators: the built-in ones with their checks, and calls of the user's own.

use super::{Flow, Lowerer, Node, Place, Val, reached};
use usm_ir::{Binary, Builder, Op, Scalar, Value};
use usm_language::twin::{Function, Ty};
use usm_syntax::{Operator, Question};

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

/// The IR's name for an operator.
fn binary_of(op: Operator) -> Binary {
    macro_rules! table {
        ($($same:ident)*; $($own:ident $ir:ident),*) => {
            match op { $(Operator::$same => Binary::$same,)* $(Operator::$own => Binary::$ir,)* }
        };
    }
    table!(Add Sub Mul Div Rem Shl Shr Eq Ne Lt Le Gt Ge; BitAnd And, BitOr Or, BitXor Xor)
}

fn is_number(ty: &Ty) -> bool {
    ty.peeled().scalar().is_some()
}

impl Lowerer<'_> {
    /// The user's method for an operator of the trait `of`, unless all its operands are numbers.
    fn overload(&self, need: Question, of: &str, operands: &[&Ty]) -> Flow<Option<Function>> {
        let Some(other) = operands.iter().find(|ty| !is_number(ty)) else { return Ok(None) };
        let name = of.replace("Assign", "_assign").to_lowercase();
        let function = self.needed(self.instance().need(need), operands[0], of, &name);
        function.map_or_else(|| self.unmarked(of, other), |function| Ok(Some(function)))
    }

    pub(super) fn unary(
        &mut self,
        operand: Node,
        need: Question,
        of: &str,
        apply: impl Fn(Value) -> Value,
    ) -> Flow {
        let operand = self.value(operand)?;
        match self.overload(need, of, &[&operand.ty])? {
            Some(function) => self.inline(function, vec![operand]),
            None => Ok(self.plain(apply(self.to_scalar(operand)?))),
        }
    }

    pub(super) fn binary(&mut self, op: Operator, left: Node, right: Node, need: Question) -> Flow {
        if op.compares() {
            return self.comparison_operator(op, left, right, need);
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        match self.overload(need, &op.trait_name(false), &[&left.ty, &right.ty])? {
            Some(function) => self.inline(function, vec![left, right]),
            None => Ok(self.plain(arithmetic(
                self.b,
                binary_of(op),
                self.to_scalar(left)?,
                self.to_scalar(right)?,
            ))),
        }
    }

    fn comparison_operator(
        &mut self,
        op: Operator,
        left: Node,
        right: Node,
        need: Question,
    ) -> Flow {
        // A number is read at once. Anything else is borrowed, and so cannot change.
        let mut operand = |node| -> Flow<Place> {
            let place = self.place(node)?;
            if place.ty.scalar().is_some() { self.read(place).map(Place::from) } else { Ok(place) }
        };
        let (left, right) = (operand(left)?, operand(right)?);
        if !(is_number(&left.ty) && is_number(&right.ty)) {
            // An implementation may be for a reference itself.
            let (need, of) = (self.instance().need(need), op.trait_name(false));
            let name =
                if op == Operator::Ne { "eq".into() } else { format!("{op:?}").to_lowercase() };
            let is_for_references = left.ty.depth() != right.ty.depth();
            if let Some(function) =
                self.needed(need, &left.ty, &of, &name).filter(|_| is_for_references)
            {
                let holds =
                    self.inline(function, vec![self.borrow(left), self.borrow(right)])?.leaf();
                return Ok(self.plain(if op == Operator::Ne { self.b.not(holds) } else { holds }));
            }
            if !self.is_in_library() {
                self.learn(need.owner.id, &left.ty)?;
                self.learn(need.argument.id, &right.ty)?;
            }
        }
        self.compare(binary_of(op), left, right).map(|holds| self.plain(holds))
    }

    pub(super) fn compound(
        &mut self,
        op: Operator,
        left: Node,
        right: Node,
        need: Question,
        sides: &[Question],
    ) -> Flow {
        // Rust evaluates the right side first only between its own numbers. With an `f16`, a type
        // parameter or a reference, the operator is a call whose first argument is the place.
        let (place, right) = if sides.iter().all(|&side| self.instance().id(side).0 == 1) {
            let right = self.value(right)?;
            (self.place_for(left, true)?, right)
        } else {
            (self.place_for(left, true)?, self.value(right)?)
        };
        if let Some(function) =
            self.overload(need, &op.trait_name(true), &[&place.ty, &right.ty])?
        {
            return self.inline(function, vec![self.borrow(place), right]);
        }
        let right = self.to_scalar(right)?;
        let old = self.to_scalar(self.read(place.clone())?)?;
        self.store(place, self.plain(arithmetic(self.b, binary_of(op), old, right)))
            .map(|()| Val::unit())
    }

    /// `&&` if `proceed_on` is true, else `||`.
    pub(super) fn short_circuit(&mut self, left: Node, right: Node, proceed_on: bool) -> Flow {
        let (b, left) = (self.b, self.scalar(left)?);
        if let Some(bits) = b.known(left) {
            return if (bits == 1) == proceed_on {
                self.value(right)
            } else {
                Ok(self.plain(left))
            };
        }
        let result = b.variable_with(if proceed_on { "both" } else { "either" }, left);
        b.when(if proceed_on { left } else { b.not(left) }, || {
            reached(self.scalar(right).map(|right| b.store(result, right)))
        })?;
        Ok(self.plain(b.load(result)))
    }
}
