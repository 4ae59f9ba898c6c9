//! Expressions that compute a value.

use super::operators::cast;
use super::{Binding, Flow, Lowerer, Stop, Val};
use usm_ir::print::{self, Format};
use usm_ir::{Bounds, SHORT_LOOP, Statement, Type, Value};
use usm_language::twin::syntax::{Call, Callee, Expr, Message, Node};
use usm_language::twin::{Record, Ty};

/// The expression without its line.
pub(super) fn unwrapped(node: Node) -> Node {
    if let Expr::At(_, inner) = node { unwrapped(inner) } else { node }
}

impl Lowerer<'_> {
    pub(super) fn value(&mut self, node: Node) -> Flow {
        let b = self.b;
        match *node {
            Expr::At(line, inner) => self.at(line, |this| this.value(inner)),
            Expr::Deref(inner)
                if let Expr::Call(call @ Call { callee: Callee::Intrinsic, .. }) =
                    *unwrapped(inner) =>
            {
                let line = if let Expr::At(line, _) = *inner { line } else { b.line.get().number };
                let reference = self.at(line, |this| this.intrinsic(call, true))?;
                self.read(self.target(reference)?)
            }
            Expr::Constant(..)
            | Expr::Local(_)
            | Expr::Deref(_)
            | Expr::Field(..)
            | Expr::Index(..) => {
                let place = self.place(node)?;
                self.read(place)
            }
            Expr::Borrow(inner) => self.place(inner).map(|place| self.borrow(place)),
            Expr::Negate(operand, twin) => self.unary(operand, twin, |value| b.negate(value)),
            Expr::Not(operand, twin) => self.unary(operand, twin, |value| b.not(value)),
            Expr::Binary(op, left, right, twin) => self.binary(op, left, right, twin),
            Expr::Compound(op, left, right, twin, concrete) => {
                self.compound(op, left, right, twin, concrete)
            }
            Expr::Assign(left, right) => {
                let value = self.value(right)?;
                self.assign(left, value).map(|()| Val::unit())
            }
            Expr::And(left, right) => self.short_circuit(left, right, true),
            Expr::Or(left, right) => self.short_circuit(left, right, false),
            Expr::Cast(inner, ty) => match (self.value(inner)?, ty.scalar()) {
                (value, Some(to)) if value.ty.scalar().is_some() => {
                    Ok(self.plain(cast(b, value.leaf(), to)))
                }
                (value, _) => self.coerce(value, ty),
            },
            Expr::Tuple(fields) => Ok(Val::record(Record::Tuple, self.values(fields)?)),
            Expr::Array(ty, elements) => {
                let element = ty.elements().map_or_else(|| ty.clone(), |(element, _)| element);
                let elements =
                    self.values(elements)?.into_iter().map(|value| self.coerce(value, &element));
                self.array(ty, &elements.collect::<Flow<Vec<_>>>()?)
            }
            Expr::Repeat(ty, element) => self.repeat(ty, element),
            Expr::Struct(ty, fields, rest) => self.structure(ty, fields, rest),
            Expr::Variant(ty, first, held) => {
                let held = held.map(|held| self.value(held)).transpose()?;
                self.variant(ty, first, held)
            }
            Expr::Call(call) => self.call(call),
            Expr::Block(target, statements, tail) => self.block(target, statements, tail),
            Expr::Let(pattern, ty, value, otherwise) => self.declare(pattern, ty, value, otherwise),
            Expr::Declare(variables) => {
                variables.iter().for_each(|&(local, name, ty)| self.defer(local, name, ty));
                Ok(Val::unit())
            }
            Expr::Typed(None, inner) => self.value(inner),
            Expr::Typed(Some(ty), inner) => {
                self.value(inner).and_then(|value| self.coerce(value, ty))
            }
            Expr::If(test, then, otherwise) => self.branch(test, then, otherwise),
            Expr::Match(scrutinee, arms) => self.choose(scrutinee, arms),
            Expr::Loop(target, test, body) => self.while_loop(target, test, body),
            Expr::For(target, pattern, sequence, body) => {
                self.for_loop(target, pattern, sequence, body)
            }
            Expr::Break(target, value) => self.leave_with(Some(target), value),
            Expr::Return(value) => self.leave_with(None, value),
            Expr::Continue(target) => self.next_round(target),
            Expr::Try(inner, converts) => self.question_mark(inner, converts),
            Expr::Assert(test, message) => {
                let holds = self.scalar(test)?;
                self.assert(holds, message);
                Ok(Val::unit())
            }
            Expr::Panic(message) => {
                self.assert(b.boolean(false), message);
                Err(Stop::Diverged)
            }
            Expr::Print(format, arguments) => self.print(format, arguments),
            Expr::Range(..) => {
                self.refuse("a range cannot be kept; write it in the `for` or the index itself")
            }
            Expr::Matches(..) => {
                self.refuse("`let` can stand only in the condition of `if` or `while`")
            }
        }
    }

    pub(super) fn values(&mut self, nodes: &[Node]) -> Flow<Vec<Val>> {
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
        match *unwrapped(left) {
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
            Expr::Local(local) => {
                if let Some(Binding::Deferred(slot)) = self.frame.locals.get_mut(&local) {
                    let mut taken = std::mem::replace(slot, super::Slot::new(""));
                    self.fill_slot(&mut taken, value)?;
                    self.frame.locals.insert(local, Binding::Deferred(taken));
                    return Ok(());
                }
            }
            _ => {}
        }
        let place = self.place(left)?;
        self.write(place, value)
    }

    fn repeat(&mut self, ty: &Ty, element: Node) -> Flow {
        /// A longer array is filled by a loop.
        const UNROLLED: usize = 16;

        let (b, value) = (self.b, self.value(element)?);
        let Some((element, len)) = ty.elements() else {
            return self.refuse("this is not an array");
        };
        let value = self.coerce(value, &element)?;
        if len <= UNROLLED {
            return self.array(ty, &vec![value; len]);
        }
        let array = self.allocate("repeated", ty);
        // A fault may end a longer loop early.
        array.leaves.iter().filter(|_| len <= SHORT_LOOP).for_each(|&leaf| b.will_fill(leaf));
        let slice = self.as_slice(array.clone())?;
        b.count([0, len, 1].map(|n| b.size(n)), |index| {
            self.write(self.element(&slice, index, Bounds::Counted), value)
        })?;
        self.read(array)
    }

    /// A call of a tuple struct's constructor.
    pub(super) fn construct(&mut self, ty: &Ty, arguments: &[Node]) -> Flow {
        let Ty::Plain(Type::Struct(shape)) = ty else { return self.refuse("this is not a struct") };
        let given = shape.fields.iter().map(|field| field.name).zip(arguments.iter().copied());
        self.structure(ty, &Vec::from_iter(given), None)
    }

    fn structure(&mut self, ty: &Ty, given: &[(&'static str, Node)], rest: Option<Node>) -> Flow {
        let declared: Vec<(&str, Ty)> = match ty {
            Ty::Plain(Type::Struct(shape)) => {
                shape.fields.iter().map(|f| (f.name, Ty::Plain(f.ty.clone()))).collect()
            }
            Ty::Record(Record::Args(..), fields) => fields.to_vec(),
            _ => return self.refuse("this is not a struct"),
        };
        // Fields are evaluated as they are written, and laid out as they are declared.
        let values = given
            .iter()
            .map(|&(name, node)| Ok((name, self.value(node)?)))
            .collect::<Flow<Vec<_>>>()?;
        let rest = rest.map(|rest| self.place(rest)).transpose()?;
        let mut leaves = Vec::new();
        for (index, (name, field)) in declared.iter().enumerate() {
            let value = match (values.iter().find(|(given, _)| given == name), &rest) {
                (Some((_, value)), _) => value.clone(),
                (None, Some(rest)) => self.read(self.part(rest, index))?,
                (None, None) => return self.refuse(format!("the field `{name}` has no value")),
            };
            leaves.extend(self.coerce(value, field)?.leaves);
        }
        Ok(match ty {
            Ty::Plain(shape) => self.plain(self.b.aggregate(shape.clone(), &leaves)),
            _ => Val { ty: ty.clone(), leaves },
        })
    }

    fn assert(&self, holds: Value, Message(text, has_values): Message) {
        let sites = self.b.sites.borrow().len();
        self.b.check(holds, text, &[]);
        self.b.sites.borrow_mut()[sites..]
            .iter_mut()
            .for_each(|site| site.reads_variables = has_values);
    }

    fn print(&mut self, format: Format, arguments: &[Node]) -> Flow {
        if arguments.len() > print::MOST_VALUES {
            return self
                .refuse(format!("a kernel prints at most {} values at once", print::MOST_VALUES));
        }
        let values =
            arguments.iter().map(|argument| self.scalar(argument)).collect::<Flow<Vec<_>>>()?;
        let types = values.iter().map(|&value| self.b.scalar(value)).collect();
        let mut sites = self.b.prints.borrow_mut();
        sites.push(print::Site { format, types });
        self.b.emit(Statement::Print(sites.len() - 1, values));
        Ok(Val::unit())
    }
}
