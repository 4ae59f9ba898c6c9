//! Built-in methods, chosen by the type of the receiver and the name.

mod cells;
mod conversions;
mod floats;
mod groups;
mod integers;
mod primitives;
mod slices;

use super::comparison::By;
use super::entry::for_each_scalar;
use super::operators::cast;
use super::reduction::accumulate;
use super::{Flow, Lowerer, Place, Val};
use usm_ir::{Binary, Builder, Combine, Scalar, Type, Value};
use usm_language::twin::{Callee, Record, Ty, Way};
use usm_syntax::Call;

/// The value of a method, or `None` if the receiver has none of that name.
type Method = Flow<Option<Val>>;

/// A `U64` that sorts as a number does: its bits with the sign flipped, or all flipped if it is a
/// negative float.
fn rank(b: &Builder, x: Value) -> Value {
    let ty = b.scalar(x);
    let word = ty.word();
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
    pub(super) fn intrinsic(
        &mut self,
        call: &'static Call,
        receiver: Option<Place>,
        mut arguments: Vec<Val>,
        only_read: bool,
    ) -> Flow {
        let callee = self.instance().callee(call.callee);
        let name = callee.name;
        if receiver.is_none()
            && let Some(value) = self.primitive(name, call, &arguments)?
        {
            return Ok(value);
        }
        if name == "default" {
            return self.default_of(&self.ty(call.result)?);
        }
        let receiver = match receiver {
            Some(receiver) => receiver,
            None if arguments.is_empty() => {
                return self.refuse(format!("`{name}` is not available in kernels"));
            }
            None if callee.way == Way::Value => arguments.remove(0).into(),
            None => self.as_self(arguments.remove(0).into(), callee)?,
        };
        let result = match callee.of_trait {
            Some(_) => self.trait_method(call, callee, receiver, arguments, only_read)?,
            None => self.inherent_method(call, name, receiver, arguments, only_read)?,
        };
        result.map_or_else(
            || self.refuse(format!("`{name}` is not available on this type in kernels")),
            Ok,
        )
    }

    /// A method of one of `core`'s traits, which the user has not implemented by hand for this type.
    fn trait_method(
        &mut self,
        call: &'static Call,
        callee: &Callee,
        own: Place,
        arguments: Vec<Val>,
        only_read: bool,
    ) -> Method {
        let (name, owner) = (callee.name, callee.owner);
        let argument = callee.of_trait.map_or(owner, |(_, argument)| argument);
        let (from, to) = if name.ends_with("into") { (owner, argument) } else { (argument, owner) };
        let other = || Place::from(arguments[0].clone());
        let comparisons = [Binary::Eq, Binary::Ne, Binary::Lt, Binary::Le, Binary::Gt, Binary::Ge];
        Ok(Some(match name {
            "clone" => self.clone_of(own)?,
            "from" | "into" => {
                self.convert(self.read(own)?, from, to, self.expected(call.result)?)?
            }
            "try_from" | "try_into" => {
                self.try_convert(self.read(own)?, from, to, &self.ty(call.result)?)?
            }
            "as_ref" | "as_mut" => self.coerce(self.borrow(own), self.expected(call.result)?)?,
            "into_iter" => self.iterator(self.read(own)?, None)?,
            "cmp" => self.order(own, other(), By::TotalOrder).map(|order| self.ordering(order))?,
            "partial_cmp" => self
                .order(own, other(), By::PartialOrder)
                .map(|order| self.partial_ordering(order))?,
            "min" | "max" | "clamp" => {
                self.extreme(call, name, self.read(own)?, arguments, only_read)?
            }
            _ => match comparisons
                .into_iter()
                .find(|op| format!("{op:?}").eq_ignore_ascii_case(name))
            {
                Some(op) => self.compare(op, own, other()).map(|holds| self.plain(holds))?,
                None => return Ok(None),
            },
        }))
    }

    fn inherent_method(
        &mut self,
        call: &'static Call,
        name: &str,
        receiver: Place,
        arguments: Vec<Val>,
        only_read: bool,
    ) -> Method {
        let b = self.b;
        let waits = matches!(receiver.ty, Ty::Record(Record::NdItem(_) | Record::SubGroup, _))
            && groups::waits(name);
        self.expect_await(call, waits)?;
        Ok(match &receiver.ty {
            Ty::Plain(Type::Scalar(_)) => {
                self.number_method(call, name, self.read(receiver)?.leaf(), &arguments)?
            }
            Ty::Record(Record::Captured(code), _) => {
                let captures = self.read(self.part(&receiver, 0))?;
                Some(self.inline(code.1(), [vec![captures], arguments].concat())?)
            }
            Ty::Plain(Type::Struct(shape)) => match shape.pointee {
                Some(pointee) => self.pointer_method(name, &pointee.0(), receiver, arguments)?,
                None => None,
            },
            Ty::Cell(_) if name == "as_array_of_cells" => {
                let cells =
                    receiver.ty.elements().map(|(element, len)| element.array(len).reference());
                cells.map(|ty| Val { ty, leaves: receiver.leaves })
            }
            Ty::Cell(_) | Ty::Record(Record::AtomicRef, _) => {
                let is_truth =
                    self.instance().description(call.result).ty.scalar() == Some(Scalar::Bool);
                let value = self.cell_method(name, receiver, arguments)?;
                value.map(|own| {
                    if is_truth { self.plain(b.ne(own.leaf(), b.like(own.leaf(), 0))) } else { own }
                })
            }
            Ty::Plain(_) | Ty::Array(..) | Ty::Slice(_) => {
                self.slice_method(name, receiver, arguments)?
            }
            Ty::Record(Record::Named(_), _) => {
                self.option_method(name, &receiver, arguments, only_read)?
            }
            Ty::Record(kind @ (Record::Item(_) | Record::NdItem(_) | Record::SubGroup), _) => {
                self.group_method(name, kind.clone(), arguments)?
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
        })
    }

    /// `min`, `max` or `clamp` of `Ord`. Of equals, `min` gives the first and `max` the second.
    fn extreme(
        &mut self,
        call: &Call,
        name: &str,
        own: Val,
        others: Vec<Val>,
        only_read: bool,
    ) -> Flow {
        let is_number = own.ty.peeled().scalar().is_some();
        if own.ty.scalar().is_some() || is_number && own.ty.depth() == 1 && only_read {
            let value = self.number_method(call, name, self.to_scalar(own.clone())?, &others)?;
            let value = value.expect("numbers have these");
            return Ok(if own.ty.depth() == 1 { self.borrow(value.into()) } else { value });
        }
        let others = others
            .into_iter()
            .map(|other| self.coerce(other, &own.ty))
            .collect::<Flow<Vec<_>>>()?;
        let mut is_less = |left: &Val, right: &Val| {
            self.compare(Binary::Lt, left.clone().into(), right.clone().into())
        };
        match (name, &others[..]) {
            ("min", [other]) => {
                is_less(other, &own).and_then(|less| self.either(less, other.clone(), own))
            }
            ("max", [other]) => {
                is_less(other, &own).and_then(|less| self.either(less, own, other.clone()))
            }
            (_, [low, high]) => {
                let (crossed, below, above) =
                    (is_less(high, low)?, is_less(&own, low)?, is_less(high, &own)?);
                self.b.check(self.b.not(crossed), "`clamp` needs `min <= max`", &[]);
                self.either(below, low.clone(), self.either(above, high.clone(), own)?)
            }
            _ => unreachable!("rustc has counted the arguments"),
        }
    }

    /// One of two values of one type.
    fn either(&self, test: Value, then: Val, otherwise: Val) -> Flow {
        let b = self.b;
        if then.ty == otherwise.ty && then.leaves.iter().all(|&leaf| b.ty(leaf).parts() == 0) {
            let leaves = then
                .leaves
                .iter()
                .zip(otherwise.leaves)
                .map(|(&x, y)| b.select(test, x, y))
                .collect();
            return Ok(Val { leaves, ..then });
        }
        let result = self.spill("chosen", otherwise);
        b.when(test, || self.store(result.clone(), then))?;
        self.read(result)
    }

    fn number_method(&self, call: &Call, name: &str, x: Value, arguments: &[Val]) -> Method {
        let (b, ty) = (self.b, self.b.scalar(x));
        if let ("then_some", [value]) = (name, arguments) {
            return Ok(Some(self.option(x, value.clone())));
        }
        let arguments = arguments
            .iter()
            .map(|argument| self.to_scalar(argument.clone()))
            .collect::<Flow<Vec<_>>>()?;
        let result = || Ok(self.ty(call.result)?.scalar().expect("these give numbers"));
        let value = match (name, &arguments[..]) {
            ("cast" | "from_f32", []) => cast(b, x, result()?),
            ("from_bits", []) => b.bitcast(x, result()?),
            ("__rank", []) => rank(b, x),
            ("__join", &[how, y]) => b.combine(self.combination(how)?, x, y),
            ("min", &[y]) => b.combine(Combine::Min, x, y),
            ("max", &[y]) => b.combine(Combine::Max, x, y),
            ("clamp", &[low, high]) => {
                b.check(b.le(low, high), "`clamp` needs `min <= max`", &[]);
                b.select(b.lt(x, low), low, b.select(b.gt(x, high), high, x))
            }
            _ if ty.is_float() => return Ok(self.float_method(name, x, &arguments)),
            _ if ty != Scalar::Bool => return Ok(self.integer_method(name, x, &arguments)),
            _ => return Ok(None),
        };
        Ok(Some(self.plain(value)))
    }

    /// The methods of `Option` and `Result` that take no branch.
    fn option_method(
        &mut self,
        name: &str,
        receiver: &Place,
        arguments: Vec<Val>,
        only_read: bool,
    ) -> Method {
        let (b, held, has_one) = (self.b, self.part(receiver, 1), self.is_success(receiver)?);
        Ok(Some(match name {
            "is_some" | "is_ok" => self.plain(has_one),
            "is_none" | "is_err" => self.plain(b.not(has_one)),
            "unwrap" => {
                let is_option = receiver.ty.is("Option");
                b.check(
                    has_one,
                    if is_option {
                        "called `unwrap` on `None`"
                    } else {
                        "called `unwrap` on an `Err`"
                    },
                    &[],
                );
                self.read(held)?
            }
            "unwrap_or" => {
                let default = self.coerce(arguments[0].clone(), &held.ty)?;
                self.unify(&held.ty, &default.ty)?;
                if !(only_read && matches!(&held.ty, Ty::Ref(to) if matches!(**to, Ty::Plain(_)))) {
                    return self.either(has_one, self.read(held)?, default).map(Some);
                }
                // What a reference refers to can be read only if there is one.
                let copy = self.spill("held", self.read(self.target(default)?)?);
                b.when(has_one, || {
                    self.store(copy.clone(), self.read(self.target(self.read(held)?)?)?)
                })?;
                self.borrow(copy)
            }
            _ => return Ok(None),
        }))
    }
}
