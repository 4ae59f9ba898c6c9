//! Built-in methods, chosen by the type of the receiver and the name.

mod cells;
mod floats;
mod groups;
mod integers;
mod slices;

use super::entry::for_each_scalar;
use super::expression::unwrapped;
use super::operators::cast;
use super::reduction::accumulate;
use super::{Flow, Lowerer, Place, Val};
use usm_ir::Combine;
use usm_ir::{Binary, Builder, Scalar, Type, Value};
use usm_language::twin::syntax::{Call, Expr};
use usm_language::twin::{Record, Ty};

/// The value of a method, or `None` if the receiver has none of that name.
type Method = Flow<Option<Val>>;

/// A `U64` that sorts as a number does: its bits with the sign flipped, or all flipped if it is a
/// negative float.
fn rank(b: &Builder, x: Value) -> Value {
    let ty = b.scalar(x);
    let word = if ty.bytes() == 8 { Scalar::U64 } else { Scalar::U32 };
    let bits = b.convert(b.bitcast(x, ty.unsigned()), word);
    let (sign, all) = (b.like(bits, 1 << (ty.bits() - 1)), b.like(bits, ty.unsigned().limits().1));
    let flipped = match ty {
        _ if ty.is_float() => b.select(b.lt(bits, sign), sign, all),
        _ if ty.is_signed() => sign,
        _ => b.like(bits, 0),
    };
    b.convert(b.binary(Binary::Xor, bits, flipped), Scalar::U64)
}

impl Lowerer<'_> {
    /// If `only_read`, the result is a reference that is read at once. It may then refer to a copy,
    /// which lets `*a.get(i).unwrap_or(&0)` choose between two memories.
    pub(super) fn intrinsic(&mut self, call: Call, only_read: bool) -> Flow {
        let (b, name) = (self.b, call.name);
        self.expect_await(call, groups::waits(name))?;
        let (receiver, rest) = match (call.receiver, call.arguments) {
            (Some(receiver), rest) => (receiver, rest),
            (None, [receiver, rest @ ..]) => (*receiver, rest),
            (None, []) => return self.refuse(format!("`{name}` is not available in kernels")),
        };
        if let (Expr::Range(Some(start), Some(end), inclusive), "contains") =
            (*unwrapped(receiver), name)
        {
            let (start, end, value) =
                (self.scalar(start)?, self.scalar(end)?, self.scalar(rest[0])?);
            let below = if inclusive { b.le(value, end) } else { b.lt(value, end) };
            return Ok(self.plain(b.and(b.le(start, value), below)));
        }

        let unpeeled = self.place(receiver)?;
        let by_reference = matches!(unpeeled.ty, Ty::Ref(_));
        let original = self.peel(unpeeled)?;
        let mut receiver = original.clone();
        let by_value = match receiver.ty {
            Ty::Plain(Type::Scalar(_) | Type::Struct(_)) | Ty::Record(Record::AtomicRef, _) => true,
            Ty::Record(Record::Option | Record::Result, _) => !rest.is_empty(),
            _ => false,
        };
        if by_value {
            // The arguments may change the variable.
            receiver = self.read(receiver)?.into();
        }
        let arguments = self.values(rest)?;

        let result = match &receiver.ty {
            _ if name == "clone" => Some(self.clone_of(receiver)?),
            // `Ord` for references returns one of them.
            Ty::Plain(Type::Scalar(_))
                if by_reference
                    && matches!(name, "min" | "max" | "clamp")
                    && matches!(arguments[0].ty, Ty::Ref(_)) =>
            {
                match only_read {
                    true => self
                        .number_method(call, receiver.leaves[0], &arguments)?
                        .map(|value| self.borrow(value.into())),
                    false => {
                        Some(self.choose_reference(name, self.borrow(original), &arguments)?)
                    }
                }
            }
            Ty::Plain(Type::Scalar(_)) => {
                self.number_method(call, receiver.leaves[0], &arguments)?
            }
            Ty::Record(Record::Option, fields)
                if only_read
                    && name == "unwrap_or"
                    && matches!(&fields[1].1, Ty::Ref(to) if matches!(**to, Ty::Plain(_))) =>
            {
                let fallback =
                    self.read(self.target(self.coerce(arguments[0].clone(), &fields[1].1)?)?)?;
                let copied = self.option_method("copied", &receiver, Vec::new())?.map(Place::from);
                let value = copied
                    .map(|copied| self.option_method(name, &copied, vec![fallback]))
                    .transpose()?;
                value.flatten().map(|value| self.borrow(value.into()))
            }
            Ty::Plain(Type::Struct(shape)) => match shape.pointee {
                Some(pointee) => self.pointer_method(name, &pointee.0(), receiver, arguments)?,
                None => None,
            },
            Ty::Cell(_) | Ty::Record(Record::AtomicRef, _) => {
                self.cell_method(name, receiver, arguments)?
            }
            Ty::Plain(_) | Ty::Array(..) | Ty::Slice(_) => {
                self.slice_method(name, receiver, arguments)?
            }
            Ty::Record(Record::Option | Record::Result, _) => {
                self.option_method(name, &receiver, arguments)?
            }
            &Ty::Record(kind @ (Record::Item(_) | Record::NdItem(_) | Record::SubGroup), _) => {
                self.group_method(name, kind, arguments)?
            }
            Ty::Record(Record::Grid, _) if name == "shape" => {
                Some(self.read(self.part(&receiver, 1))?)
            }
            &Ty::Record(Record::Reduction(how), _) if matches!(name, "add" | "update") => {
                let own = self.peel(self.part(&receiver, 0))?.leaves[0];
                let new = self.borrow(arguments[0].clone().into()).leaf();
                for_each_scalar(b, [new, own], &|[new, own]| accumulate(b, how, own, b.load(new)));
                Some(Val::unit())
            }
            _ => None,
        };
        result.map_or_else(
            || self.refuse(format!("`{name}` is not available on this type in kernels")),
            Ok,
        )
    }

    fn choose_reference(&self, name: &str, own: Val, others: &[Val]) -> Flow {
        let (b, other) = (self.b, self.coerce(others[0].clone(), &own.ty)?);
        if name == "clamp" {
            return self
                .refuse("`clamp` of references gives a reference; write `(*a).clamp(*b, *c)`");
        }
        // Of equals, `min` gives the first and `max` the second.
        let is_less = b.lt(b.load(other.leaf()), b.load(own.leaf()));
        let [then, otherwise] = if name == "min" { [&other, &own] } else { [&own, &other] };
        Ok(Val { leaves: vec![b.select(is_less, then.leaf(), otherwise.leaf())], ..own })
    }

    fn number_method(&self, call: Call, x: Value, arguments: &[Val]) -> Method {
        let (b, ty) = (self.b, self.b.scalar(x));
        if let ("then_some", [value]) = (call.name, arguments) {
            return Ok(Some(self.option(x, value.clone())));
        }
        let arguments = arguments
            .iter()
            .map(|argument| self.to_scalar(argument.clone()))
            .collect::<Flow<Vec<_>>>()?;
        let value = match (call.name, &arguments[..], call.result.and_then(Ty::scalar)) {
            ("into" | "from" | "cast" | "from_f32", [], Some(to)) => cast(b, x, to),
            ("from_bits", [], Some(to)) => b.bitcast(x, to),
            ("__rank", [], _) => rank(b, x),
            ("__join", &[how, y], _) => b.combine(self.combination(how)?, x, y),
            ("min", &[y], _) => b.combine(Combine::Min, x, y),
            ("max", &[y], _) => b.combine(Combine::Max, x, y),
            ("clamp", &[low, high], _) => {
                b.check(b.le(low, high), "`clamp` needs `min <= max`", &[]);
                b.select(b.lt(x, low), low, b.select(b.gt(x, high), high, x))
            }
            _ if ty.is_float() => return Ok(self.float_method(call.name, x, &arguments)),
            _ if ty != Scalar::Bool => return Ok(self.integer_method(call.name, x, &arguments)),
            _ => return Ok(None),
        };
        Ok(Some(self.plain(value)))
    }

    fn option_method(&self, name: &str, receiver: &Place, arguments: Vec<Val>) -> Method {
        let (b, held) = (self.b, self.part(receiver, 1));
        let first = self.read(self.part(receiver, 0))?.leaf();
        let is_option = matches!(receiver.ty, Ty::Record(Record::Option, _));
        // What a reference refers to can be read only if there is one.
        let if_first = |otherwise: Val, read: &dyn Fn() -> Flow| {
            let result = self.spill("held", otherwise);
            b.when(first, || self.write(result.clone(), read()?))?;
            self.read(result)
        };
        Ok(Some(match (name, &held.ty) {
            ("is_some" | "is_ok", _) => self.plain(first),
            ("is_none" | "is_err", _) => self.plain(b.not(first)),
            ("unwrap", _) => {
                b.check(
                    first,
                    if is_option {
                        "called `unwrap` on `None`"
                    } else {
                        "called `unwrap` on an `Err`"
                    },
                    &[],
                );
                self.read(held)?
            }
            ("unwrap_or", ty) => {
                if_first(self.coerce(arguments[0].clone(), ty)?, &|| self.read(held.clone()))?
            }
            ("as_ref" | "as_mut", _) if is_option => self.option(first, self.borrow(held)),
            ("copied" | "cloned", Ty::Ref(target)) if is_option => {
                let read = || {
                    let place = self.target(self.read(held.clone())?)?;
                    if name == "cloned" { self.clone_of(place) } else { self.read(place) }
                };
                self.option(first, if_first(self.filler(target), &read)?)
            }
            _ => return Ok(None),
        }))
    }
}
