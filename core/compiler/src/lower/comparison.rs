//! `PartialEq`, `PartialOrd` and `Ord`. What has no implementation of the user's is compared part by
//! part, as a derive does.

use std::cmp::Ordering;

use usm_ir::{Binary, Bounds, Scalar, Value};
use usm_language::twin::{Implementation, Record, Ty};

use super::traits::{method, users};
use super::{Flow, Lowerer, Place, Val};

/// A longer array is compared in a loop.
const UNROLLED: usize = 16;

/// What [`Lowerer::order`] gives for two values of which neither is first, and that are not equal.
const UNORDERED: i128 = 2;

/// How two values are compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    /// As a pattern does, which calls nothing.
    Pattern,
    Equality,
    PartialOrder,
    TotalOrder,
}

impl Lowerer<'_> {
    /// The user's implementation for these, unless neither is the user's.
    fn comparer(&self, by: By, left: &Ty, right: &Ty) -> Flow<Option<Implementation>> {
        let Some(own) =
            [left, right].into_iter().find(|ty| by != By::Pattern && users(ty).is_some())
        else {
            return Ok(None);
        };
        let (of, found) = match by {
            By::TotalOrder => ("Ord", self.implementation_of(left, "Ord")),
            By::PartialOrder => ("PartialOrd", self.comparison("PartialOrd", left, right)),
            _ => ("PartialEq", self.comparison("PartialEq", left, right)),
        };
        found.map_or_else(|| self.unmarked(of, own), |found| Ok(Some(found)))
    }

    /// Calls the user's method of this name, if there is one.
    fn own_comparison(
        &mut self,
        by: By,
        name: &str,
        left: &Place,
        right: &Place,
    ) -> Flow<Option<Val>> {
        let function = self.comparer(by, &left.ty, &right.ty)?.and_then(|own| method(&own, name));
        let call = |function| {
            self.inline(function, vec![self.borrow(left.clone()), self.borrow(right.clone())])
        };
        function.map(call).transpose()
    }

    /// One of the six operators.
    pub(super) fn compare(&mut self, op: Binary, left: Place, right: Place) -> Flow<Value> {
        let (b, left, right) = (self.b, self.peel(left)?, self.peel(right)?);
        if left.ty.scalar().is_some() && right.ty.scalar().is_some() {
            return Ok(b.binary(op, self.read(left)?.leaf(), self.read(right)?.leaf()));
        }
        let by =
            if matches!(op, Binary::Eq | Binary::Ne) { By::Equality } else { By::PartialOrder };
        if let Some(own) =
            self.own_comparison(by, &format!("{op:?}").to_lowercase(), &left, &right)?
        {
            return Ok(own.leaf());
        }
        if by == By::Equality {
            let equal = self.equal(left, right, by)?;
            return Ok(if op == Binary::Eq { equal } else { b.not(equal) });
        }
        let order = self.order(left, right, by)?;
        Ok(b.and(b.ne(order, b.like(order, UNORDERED)), b.binary(op, order, b.like(order, 0))))
    }

    pub(super) fn equal(&mut self, left: Place, right: Place, by: By) -> Flow<Value> {
        let (b, left, right) = (self.b, self.peel(left)?, self.peel(right)?);
        if let Some(own) = self.own_comparison(by, "eq", &left, &right)? {
            return Ok(own.leaf());
        }
        if left.ty.scalar().is_some() {
            return Ok(b.eq(self.read(left)?.leaf(), self.read(right)?.leaf()));
        }
        let is_flat = |ty: &Ty| {
            !ty.holds(&|part| match part {
                Ty::Ref(_) | Ty::Slice(_) | Ty::Unknown(_) => true,
                _ if let Some((_, len)) = part.elements() => len > UNROLLED,
                _ => users(part).is_some() || part.shape().is_some_and(|shape| shape.is_enum),
            })
        };
        if is_flat(&left.ty) && is_flat(&right.ty) {
            let mut parts = 0..self.parts(&left.ty)?;
            return parts.try_fold(b.boolean(true), |all, index| {
                Ok(b.and(all, self.equal(self.part(&left, index), self.part(&right, index), by)?))
            });
        }
        let order = self.first_difference(left, right, by)?;
        Ok(b.eq(order, b.like(order, 0)))
    }

    /// An `I32` that is -1, 0 or 1 as an `Ordering` is, or [`UNORDERED`].
    pub(super) fn order(&mut self, left: Place, right: Place, by: By) -> Flow<Value> {
        let (b, left, right) = (self.b, self.peel(left)?, self.peel(right)?);
        let number = |value| b.number(Scalar::I32, value);
        if let By::Pattern | By::Equality = by {
            return Ok(b.convert(b.not(self.equal(left, right, by)?), Scalar::I32));
        }
        let name = if by == By::TotalOrder { "cmp" } else { "partial_cmp" };
        if let Some(own) = self.own_comparison(by, name, &left, &right)? {
            return Ok(match own.leaves[..] {
                [is_some, order] => b.select(is_some, order, number(UNORDERED)),
                _ => own.leaf(),
            });
        }
        let Some(ty) = left.ty.scalar() else {
            return match left.ty.is("Reverse") {
                true => self.first_difference(right, left, by),
                false => self.first_difference(left, right, by),
            };
        };
        let as_number =
            |value| if ty == Scalar::Bool { b.convert(value, Scalar::U32) } else { value };
        let (left, right) =
            (as_number(self.read(left)?.leaf()), as_number(self.read(right)?.leaf()));
        let same = if ty.is_float() {
            b.select(b.eq(left, right), number(0), number(UNORDERED))
        } else {
            number(0)
        };
        Ok(b.select(b.lt(left, right), number(-1), b.select(b.gt(left, right), number(1), same)))
    }

    pub(super) fn ordering(&self, order: Value) -> Val {
        Val { ty: Ty::like::<Ordering>([]), leaves: vec![order] }
    }

    pub(super) fn partial_ordering(&self, order: Value) -> Val {
        self.option(self.b.ne(order, self.b.like(order, UNORDERED)), self.ordering(order))
    }

    /// How many parts are compared.
    fn parts(&self, ty: &Ty) -> Flow<usize> {
        match ty {
            Ty::Plain(whole) => Ok(whole.parts()),
            Ty::Array(_, len) => Ok(*len),
            Ty::Record(Record::Tuple | Record::Named(_), fields) => Ok(fields.len()),
            _ => self.refuse("kernels cannot compare these; compare their parts"),
        }
    }

    /// The [order](Self::order) of the first pair of parts that are not equal.
    fn first_difference(&mut self, left: Place, right: Place, by: By) -> Flow<Value> {
        let (b, end) = (self.b, self.b.label());
        let result = b.variable_with("order", b.number(Scalar::I32, 0));
        let step = |this: &mut Self, left, right| {
            let order = this.order(left, right, by)?;
            b.store(result, order);
            b.break_if(b.ne(order, b.like(order, 0)), end);
            Ok(())
        };
        let parts = |this: &mut Self, mut parts: std::ops::Range<usize>| {
            parts
                .try_for_each(|index| step(this, this.part(&left, index), this.part(&right, index)))
        };
        let is_long = |ty: &Ty| {
            matches!(ty, Ty::Slice(_)) || ty.elements().is_some_and(|(_, len)| len > UNROLLED)
        };
        let (block, flow) = b.capture(|| match left.ty.shape() {
            _ if is_long(&left.ty) || is_long(&right.ty) => {
                let (left, right) = (self.as_slice(left.clone())?, self.as_slice(right.clone())?);
                let (len, other) = (self.len(&left), self.len(&right));
                let lengths =
                    |this: &mut Self| step(this, this.plain(len).into(), this.plain(other).into());
                if let By::Pattern | By::Equality = by {
                    lengths(self)?;
                }
                let shorter = b.combine(usm_ir::Combine::Min, len, other);
                b.count([b.size(0), shorter, b.size(1)], |at| {
                    step(
                        self,
                        self.element(&left, at, Bounds::Counted),
                        self.element(&right, at, Bounds::Counted),
                    )
                })?;
                lengths(self)
            }
            Some(shape) if shape.is_enum => {
                parts(self, 0..1)?;
                (0..shape.variants.len()).filter(|&own| !shape.fields(own).is_empty()).try_for_each(
                    |own| {
                        b.when(self.is_variant(&left, own)?, || {
                            super::reached(parts(self, shape.fields(own))).map(drop)
                        })
                    },
                )
            }
            _ if matches!(left.ty, Ty::Unknown(_)) => Ok(()),
            _ => parts(self, 0..self.parts(&left.ty)?),
        });
        b.emit(usm_ir::Statement::Block(end.into(), block));
        flow.map(|()| b.load(result))
    }
}
