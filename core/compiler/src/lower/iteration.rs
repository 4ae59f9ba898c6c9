//! `for` loops. Every sequence that one can go over has its elements at known positions, so a
//! loop is a counter, and no iterator exists at run time.

use super::expression::unwrapped;
use super::pattern::Mismatch;
use super::{Flow, Lowerer, Place, Val};
use usm_ir::Combine;
use usm_ir::{Bounds, Label, Op, Scalar, Stride, Value};
use usm_language::twin::syntax::{Call, Callee, Expr, Node, Pattern, Target};
use usm_language::twin::{Record, Ty};

/// The extent is a flag and the last position, since a count would overflow for `0..=u64::MAX`.
struct Sequence {
    nonempty: Value,
    /// A `U64`, which means nothing unless the sequence is nonempty.
    last: Value,
    elements: Elements,
}

/// What is at each position.
enum Elements {
    /// The integers from this one.
    From(Value),
    /// References to the elements of a slice.
    Of(Place),
    /// What references refer to.
    Copied(Box<Self>),
    /// The same, by `Clone`.
    Cloned(Box<Self>),
    /// What is at `first + step * position`.
    Strided {
        first: Value,
        step: Value,
        of: Box<Self>,
    },
    Pairs(Box<Self>, Box<Self>),
}

/// The receiver and the arguments of a built-in method of this name.
fn method(node: Node, name: &str) -> Option<(Node, &'static [Node])> {
    match *unwrapped(node) {
        Expr::Call(call @ Call { callee: Callee::Intrinsic, .. }) if call.name == name => {
            Some((call.receiver?, call.arguments))
        }
        _ => None,
    }
}

impl Lowerer<'_> {
    pub(super) fn for_loop(
        &mut self,
        target: Target,
        pattern: &Pattern,
        over: Node,
        body: Node,
    ) -> Flow {
        let b = self.b;
        let round = |this: &mut Self, element: Val| {
            this.bind(pattern, element.into(), Mismatch::Impossible)?;
            this.value(body).map(drop)
        };

        // The common forms count in the range's own type, and need no division.
        let (range, step) =
            method(over, "step_by").map_or((over, None), |(range, step)| (range, Some(step[0])));
        if let Expr::Range(Some(start), Some(end), false) = *unwrapped(range) {
            let (start, end) = (self.scalar(start)?, self.scalar(end)?);
            let step = step.map(|step| self.step(step)).transpose()?;
            let counter = b.variable_with("counter", start);
            let run = |this: &mut Self, label| {
                b.bound_loop(label, start, end);
                let current = b.load(counter);
                b.break_if(b.ge(current, end), label);
                round(this, this.plain(current))
            };
            self.looping(target, run, |this, label| {
                let current = b.load(counter);
                if let Some(step) = step {
                    let greatest = b.like(current, b.scalar(current).limits().1);
                    this.end_unless(b.le(step, this.distance(current, greatest)), label);
                }
                b.store(
                    counter,
                    b.add(current, b.convert(step.unwrap_or(b.size(1)), b.scalar(start))),
                );
            })?;
            return Ok(Val::unit());
        }

        let Sequence { nonempty, last, elements } = self.sequence(over)?;
        let counter = b.variable_with("position", b.size(0));
        b.when(nonempty, || {
            let run = |this: &mut Self, label| {
                b.bound_loop(label, b.size(0), last);
                let position = b.load(counter);
                b.break_if(b.gt(position, last), label);
                round(this, this.element_at(&elements, position)?)
            };
            self.looping(target, run, |this, label| {
                let position = b.load(counter);
                this.end_unless(b.lt(position, b.size(usize::MAX)), label);
                b.store(counter, b.add(position, b.size(1)));
            })
        })?;
        Ok(Val::unit())
    }

    /// Ends a loop whose count would wrap. Nearly always it is proved not to, and this goes.
    fn end_unless(&self, fits: Value, label: Label) {
        self.b.break_if(self.b.not(self.b.define(Scalar::Bool, Op::Expect, &[fits])), label);
    }

    /// `end - start` as a `U64`, where that is not negative.
    fn distance(&self, start: Value, end: Value) -> Value {
        let b = self.b;
        b.convert(b.convert(b.sub(end, start), b.scalar(start).unsigned()), Scalar::U64)
    }

    fn step(&mut self, step: Node) -> Flow<Value> {
        let (b, step) = (self.b, self.scalar(step)?);
        let nonzero = b.ne(step, b.size(0));
        b.check(nonzero, "assertion failed: step != 0", &[]);
        Ok(b.select(nonzero, step, b.size(1)))
    }

    fn sequence(&mut self, node: Node) -> Flow<Sequence> {
        let b = self.b;
        match *node {
            Expr::At(line, inner) => self.at(line, |this| this.sequence(inner)),
            // It wraps, as any sum does.
            Expr::Range(Some(start), None, _) => {
                let elements = Elements::From(self.scalar(start)?);
                Ok(Sequence { nonempty: b.boolean(true), last: b.size(usize::MAX), elements })
            }
            Expr::Range(Some(start), Some(end), inclusive) => {
                let (start, end) = (self.scalar(start)?, self.scalar(end)?);
                let nonempty = if inclusive { b.le(start, end) } else { b.lt(start, end) };
                let last = b.sub(self.distance(start, end), b.size(usize::from(!inclusive)));
                Ok(Sequence { nonempty, last, elements: Elements::From(start) })
            }
            Expr::Call(Call {
                callee: Callee::Intrinsic,
                name,
                receiver: Some(receiver),
                arguments,
                ..
            }) => match name {
                "iter" | "iter_mut" => {
                    let place = self.place(receiver)?;
                    self.references_to(self.peel(place)?)
                }
                "into_iter" => self.sequence(receiver),
                "rev" | "step_by" | "enumerate" | "zip" | "take" | "skip" | "copied" | "cloned" => {
                    let inner = self.sequence(receiver)?;
                    self.adapt(inner, name, arguments)
                }
                _ => self.collection(node),
            },
            _ => self.collection(node),
        }
    }

    /// The elements of an array, or references to those of what a reference refers to.
    fn collection(&mut self, node: Node) -> Flow<Sequence> {
        let place = self.place(node)?;
        if let Ty::Ref(_) | Ty::Slice(_) = place.ty {
            return self.references_to(self.peel(place)?);
        }
        let references = self.references_to(self.read(place)?.into())?;
        Ok(Sequence { elements: Elements::Copied(references.elements.into()), ..references })
    }

    fn references_to(&self, place: Place) -> Flow<Sequence> {
        if place.ty.elements().is_none() && !matches!(place.ty, Ty::Slice(_)) {
            return self.refuse("`for` in a kernel goes over a range, an array or a slice");
        }
        let (b, slice) = (self.b, self.as_slice(place)?);
        let len = self.len(&slice);
        Ok(Sequence {
            nonempty: b.ne(len, b.size(0)),
            last: b.sub(len, b.size(1)),
            elements: Elements::Of(slice),
        })
    }

    fn adapt(&mut self, inner: Sequence, name: &str, arguments: &[Node]) -> Flow<Sequence> {
        let (b, Sequence { mut nonempty, mut last, elements }) = (self.b, inner);
        let (of, zero, one) = (Box::new(elements), b.size(0), b.size(1));
        let elements = match name {
            "rev" => Elements::Strided { first: last, step: b.size(usize::MAX), of },
            "step_by" => {
                let step = self.step(arguments[0])?;
                last = b.div(last, step);
                Elements::Strided { first: zero, step, of }
            }
            "skip" => {
                let first = self.scalar(arguments[0])?;
                (nonempty, last) = (b.and(nonempty, b.le(first, last)), b.sub(last, first));
                Elements::Strided { first, step: one, of }
            }
            "take" => {
                let count = self.scalar(arguments[0])?;
                nonempty = b.and(nonempty, b.ne(count, zero));
                last = b.combine(Combine::Min, last, b.sub(count, one));
                *of
            }
            "zip" => {
                let other = self.sequence(arguments[0])?;
                (nonempty, last) =
                    (b.and(nonempty, other.nonempty), b.combine(Combine::Min, last, other.last));
                Elements::Pairs(of, other.elements.into())
            }
            "enumerate" => Elements::Pairs(Elements::From(zero).into(), of),
            "cloned" => Elements::Cloned(of),
            _ => Elements::Copied(of),
        };
        Ok(Sequence { nonempty, last, elements })
    }

    fn element_at(&self, elements: &Elements, position: Value) -> Flow {
        let b = self.b;
        match elements {
            Elements::From(start) => {
                Ok(self.plain(b.add(*start, b.convert(position, b.scalar(*start)))))
            }
            Elements::Of(slice) => Ok(self.borrow(self.element(slice, position, Bounds::Counted))),
            Elements::Copied(of) => self.read(self.target(self.element_at(of, position)?)?),
            Elements::Cloned(of) => self.clone_of(self.target(self.element_at(of, position)?)?),
            Elements::Strided { first, step, of } => {
                let steps = b.mul(*step, position);
                b.strides.borrow_mut().push((steps, Stride::Steps, b.line.get()));
                self.element_at(of, b.add(*first, steps))
            }
            Elements::Pairs(left, right) => Ok(Val::record(
                Record::Tuple,
                [self.element_at(left, position)?, self.element_at(right, position)?],
            )),
        }
    }
}
