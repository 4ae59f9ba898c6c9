//! Expressions that compute a value.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::closure::Code;
use super::operators::cast;
use super::{Binding, Flow, Lowerer, Node, Place, Slot, Stop, Val};
use usm_ir::print::{self, Format};
use usm_ir::{Space, Statement, Value};
use usm_language::twin::{Record, Ty};
use usm_syntax::{Expr, Message, Question};

/// The expression without its line.
pub(super) fn unwrapped(node: Node) -> Node {
    if let Expr::At(_, inner) = node { unwrapped(inner) } else { node }
}

impl Lowerer<'_> {
    pub(super) fn value(&mut self, node: Node) -> Flow {
        let (b, instance) = (self.b, self.instance());
        match node {
            Expr::At(line, inner) => self.at(*line, |this| this.value(inner)),
            Expr::Refused(reason) => self.refuse(reason),
            Expr::Literal(literal, ty) => self.literal(literal, &instance.description(*ty).ty),
            Expr::Truth(truth) => Ok(self.plain(b.boolean(*truth))),
            Expr::Text(text) => Ok(Val::record(Record::Text(text), [])),
            Expr::Path(constant, call) if !self.is_constant(*constant) => {
                Ok(self.callable(Code::Function(call, instance), Vec::new()))
            }
            Expr::Deref(inner)
                if let &Expr::At(line, ref call) = &**inner
                    && let Expr::Call(call) = &**call =>
            {
                let reference = self.at(line, |this| this.call(call, true))?;
                let place = self.dereference(reference.into(), false)?;
                self.read(place)
            }
            Expr::Constant(..)
            | Expr::Path(..)
            | Expr::Local(_)
            | Expr::Deref(_)
            | Expr::Field(..)
            | Expr::Index(..) => {
                let place = self.place(node)?;
                self.read(place)
            }
            // Devices have no arrays of length zero, but `&[]` is as good as a slice.
            Expr::Borrow(_, inner)
                if let Expr::Array(ty, none) = &**inner
                    && none.is_empty() =>
            {
                Ok(self.filler(&self.ty(*ty)?.slice().reference()))
            }
            Expr::Borrow(is_mutable, inner) => {
                self.place_for(inner, *is_mutable).map(|place| self.borrow(place))
            }
            Expr::Negate(operand, need) => {
                self.unary(operand, *need, "Neg", |value| b.negate(value))
            }
            Expr::Not(operand, need) => self.unary(operand, *need, "Not", |value| b.not(value)),
            Expr::Binary(op, left, right, need) => self.binary(*op, left, right, *need),
            Expr::Compound(op, left, right, need, sides) => {
                self.compound(*op, left, right, *need, sides)
            }
            Expr::Assign(left, right) => {
                let value = self.value(right)?;
                self.assign(left, value).map(|()| Val::unit())
            }
            Expr::And(left, right) => self.short_circuit(left, right, true),
            Expr::Or(left, right) => self.short_circuit(left, right, false),
            Expr::Cast(inner, ty) => {
                let (value, ty) = (self.value(inner)?, self.expected(*ty)?);
                match ty.scalar() {
                    // The first part of an enum is its discriminant.
                    Some(to) => Ok(self.plain(cast(b, value.leaf(), to))),
                    None if value.ty.scalar().is_some() => {
                        self.refuse("kernels have no integers beyond 64 bits, and no text")
                    }
                    None => self.coerce(value, ty),
                }
            }
            Expr::Range(start, end, inclusive) => {
                self.range(start.as_deref(), end.as_deref(), *inclusive)
            }
            Expr::Tuple(fields) => Ok(Val::record(Record::Tuple, self.values(fields)?)),
            Expr::Array(ty, elements) => {
                let (ty, elements) = (self.expected(*ty)?, self.values(elements)?);
                let elements = elements
                    .into_iter()
                    .map(|value| self.coerce(value, ty))
                    .collect::<Flow<Vec<_>>>()?;
                self.array(&elements)
            }
            Expr::Repeat(ty, element, len) => self.repeated(*ty, element, *instance.length(*len)),
            Expr::Struct(ty, name, fields, rest) => {
                self.structure(*ty, name, fields, rest.as_deref())
            }
            Expr::Call(call) => self.call(call, false),
            Expr::Invoke(callee, arguments) => {
                let (callee, arguments) = (self.place(callee)?, self.values(arguments)?);
                self.invoke(callee, arguments)
            }
            Expr::Spread(callee, tuple) => {
                let (callee, tuple) = (self.place(callee)?, Place::from(self.value(tuple)?));
                let arguments =
                    (0..tuple.ty.parts().len()).map(|index| self.part(&tuple, index).into_value());
                self.invoke(callee, arguments.collect())
            }
            Expr::Closure(closure) => self.closure(closure),
            Expr::Let(pattern, ty, value, otherwise) => {
                self.declare(pattern, *ty, value, otherwise.as_deref())
            }
            Expr::Declare(variables) => {
                for (id, name, ty) in variables {
                    let slot = Slot::new(name, Some(self.expected(*ty)?));
                    self.frame_mut().locals.insert(*id, Binding::Deferred(slot));
                }
                Ok(Val::unit())
            }
            Expr::Typed(ty, inner) => {
                let ty = self.expected(*ty)?;
                self.joined(inner, Some(ty)).and_then(|value| self.coerce(value, ty))
            }
            Expr::Block(..) | Expr::If(..) | Expr::Match(..) | Expr::Loop(..) => {
                self.joined(node, None)
            }
            Expr::For(id, pattern, sequence, body, needs) => {
                self.for_loop(*id, pattern, sequence, body, needs)
            }
            Expr::Break(target, value) => {
                self.leave_with(Some(instance.meaning(*target)), value.as_deref())
            }
            Expr::Return(value) => self.leave_with(None, value.as_deref()),
            Expr::Continue(target) => self.next_round(instance.meaning(*target)),
            Expr::Try(inner, need) => self.question_mark(inner, *need),
            Expr::Assert(test, message) => {
                let holds = self.scalar(test)?;
                self.assert(holds, message);
                Ok(Val::unit())
            }
            Expr::Panic(message) => {
                self.assert(b.boolean(false), message);
                Err(Stop::Diverged)
            }
            Expr::Print(format, arguments) => self.print(*instance.format(*format), arguments),
            Expr::LocalArray(ty, site) => self.local_array(*ty, *site),
            Expr::Matches(..) => {
                self.refuse("`let` can stand only in the condition of `if` or `while`")
            }
        }
    }

    pub(super) fn values(&mut self, nodes: &'static [Expr]) -> Flow<Vec<Val>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    /// A number or a truth value, through any references.
    pub(super) fn scalar(&mut self, node: Node) -> Flow<Value> {
        let value = self.value(node)?;
        self.to_scalar(value)
    }

    pub(super) fn to_scalar(&self, value: Val) -> Flow<Value> {
        let value = self.read(self.peel(value.into())?)?;
        if value.ty.scalar().is_some() {
            Ok(value.leaf())
        } else {
            self.refuse("kernels need a number here")
        }
    }

    fn assign(&mut self, left: Node, value: Val) -> Flow<()> {
        match unwrapped(left) {
            // An empty tuple stands for `_`.
            Expr::Tuple(parts) => {
                let is_borrowed = matches!(value.ty, Ty::Ref(_)) && !parts.is_empty();
                let whole = if is_borrowed { self.peel(value.into())? } else { value.into() };
                for (index, part) in parts.iter().enumerate() {
                    let own = self.part(&whole, index);
                    self.assign(
                        part,
                        if is_borrowed { self.borrow(own) } else { self.read(own)? },
                    )?;
                }
                return Ok(());
            }
            Expr::Local(name) => {
                let id = self.instance().meaning(*name);
                if let Some(Binding::Deferred(slot)) = self.frame_mut().locals.get_mut(&id) {
                    let mut taken = std::mem::replace(slot, Slot::new("", None));
                    self.fill_slot(&mut taken, value)?;
                    self.frame_mut().locals.insert(id, Binding::Deferred(taken));
                    return Ok(());
                }
            }
            _ => {}
        }
        let place = self.place_for(left, true)?;
        self.write(place, value)
    }

    fn repeated(&mut self, ty: Question, element: Node, len: usize) -> Flow {
        /// A longer array is filled by a loop.
        const UNROLLED: usize = 16;

        let value = self.value(element)?;
        let value = self.coerce(value, self.expected(ty)?)?;
        if len <= UNROLLED {
            self.array(&vec![value; len])
        } else {
            self.array_of(len, |_, _| Ok(value.clone()))
        }
    }

    fn range(&mut self, start: Option<Node>, end: Option<Node>, inclusive: bool) -> Flow {
        let mut bounds = start
            .into_iter()
            .chain(end)
            .map(|bound| self.value(bound))
            .collect::<Flow<Vec<_>>>()?;
        bounds.extend((inclusive && start.is_some()).then(|| self.plain(self.b.boolean(false))));
        let (types, leaves): (Vec<_>, Vec<_>) =
            bounds.into_iter().map(|bound| (bound.ty, bound.leaves)).unzip();
        let ty = match (start, end, inclusive) {
            (Some(_), Some(_), false) => Ty::like::<Range<()>>(types),
            (Some(_), Some(_), true) => Ty::like::<RangeInclusive<()>>(types),
            (Some(_), None, _) => Ty::like::<RangeFrom<()>>(types),
            (None, Some(_), false) => Ty::like::<RangeTo<()>>(types),
            (None, Some(_), true) => Ty::like::<RangeToInclusive<()>>(types),
            (None, None, _) => Ty::like::<RangeFull>(types),
        };
        Ok(Val { ty, leaves: leaves.concat() })
    }

    /// The memory of a `local!` in a function, which is the same in every call.
    fn local_array(&mut self, ty: Question, site: Question) -> Flow {
        self.note_effect();
        let (b, ty) = (self.b, self.ty(ty)?);
        let Some((Ty::Cell(element), len @ 1..)) = ty.peeled().elements() else {
            return self.array(&[]);
        };
        let site = self.instance().description(site).identity.id;
        let declare = || b.declare("local", element.array(len), Space::Local, Vec::new());
        Ok(Val { leaves: vec![*self.local_arrays.entry(site).or_insert_with(declare)], ty })
    }

    fn assert(&self, holds: Value, Message { text, has_values }: &'static Message) {
        let sites = self.b.sites.borrow().len();
        self.b.check(holds, text, &[]);
        self.b.sites.borrow_mut()[sites..]
            .iter_mut()
            .for_each(|site| site.reads_variables = *has_values);
    }

    fn print(&mut self, format: Format, arguments: &'static [Expr]) -> Flow {
        if arguments.len() > print::MOST_VALUES {
            return self
                .refuse(format!("a kernel prints at most {} values at once", print::MOST_VALUES));
        }
        let values =
            arguments.iter().map(|argument| self.scalar(argument)).collect::<Flow<Vec<_>>>()?;
        let types = values.iter().map(|&value| self.b.scalar(value)).collect();
        self.note_effect();
        let mut sites = self.b.prints.borrow_mut();
        sites.push(print::Site { format, types });
        self.b.emit(Statement::Print(sites.len() - 1, values));
        Ok(Val::unit())
    }
}
