//! Patterns: their tests, and the variables that they bind.

use std::collections::HashMap;

use super::{Binding, Flow, Lowerer, Place, Slot, Val, reached};
use usm_ir::{Bounds, Label, Scalar, Statement, Type, Value};
use usm_language::twin::syntax::{Bound, Local, Node, Pattern};
use usm_language::twin::{Record, Ty};

/// What happens when a test fails.
#[derive(Clone, Copy)]
pub(super) enum Mismatch {
    /// rustc has shown that none does.
    Impossible,
    Break(Label),
    /// The `else` of a `let`, which diverges.
    Run(Node),
}

/// One variable of a pattern.
struct Capture {
    local: Local,
    name: &'static str,
    mutable: bool,
    value: Val,
}

impl Lowerer<'_> {
    /// A `let` statement.
    pub(super) fn declare(
        &mut self,
        pattern: &Pattern,
        ty: Option<&Ty>,
        value: Node,
        otherwise: Option<Node>,
    ) -> Flow {
        let mut place = self.place(value)?;
        if let Some(ty) = ty.filter(|&ty| *ty != place.ty) {
            place = self.coerce(self.read(place)?, ty)?.into();
        }
        self.bind(pattern, place, otherwise.map_or(Mismatch::Impossible, Mismatch::Run))
            .map(|()| Val::unit())
    }

    /// Declares a variable that has no value yet.
    pub(super) fn defer(&mut self, local: Local, name: &'static str, ty: Option<&Ty>) {
        let mut slot = Slot::new(name);
        slot.place = ty.map(|ty| self.allocate(name, ty));
        self.frame.locals.insert(local, Binding::Deferred(slot));
    }

    /// Tests `place` against `pattern`, and declares the pattern's variables.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: Place, mismatch: Mismatch) -> Flow<()> {
        /// An array with more elements is put in memory once, not each time that it is indexed.
        const SMALL: usize = 4;

        let mut captures = Vec::new();
        self.take_apart(pattern, place, false, mismatch, &mut captures)?;
        for Capture { local, name, mutable, value } in captures {
            let mut large = false;
            for ty in value.leaves.iter().map(|&leaf| self.b.ty(leaf)).filter(|ty| ty.parts() > 0) {
                ty.walk(&mut |ty| large |= matches!(ty, Type::Array(_, len) if *len > SMALL));
            }
            let place = if mutable || large {
                self.spill(name, value)
            } else {
                value.leaves.iter().for_each(|&leaf| _ = self.b.name(leaf, name));
                value.into()
            };
            self.frame.locals.insert(local, Binding::Bound(place));
        }
        Ok(())
    }

    fn require(&mut self, holds: Value, mismatch: Mismatch) -> Flow<()> {
        let b = self.b;
        match mismatch {
            Mismatch::Impossible => {}
            Mismatch::Break(label) => b.break_if(b.not(holds), label),
            Mismatch::Run(node) => drop(b.when(b.not(holds), || reached(self.value(node)))?),
        }
        Ok(())
    }

    /// `borrowed` is Rust's default binding mode: set once a reference was followed implicitly.
    fn take_apart(
        &mut self,
        pattern: &Pattern,
        mut place: Place,
        mut borrowed: bool,
        mismatch: Mismatch,
        captures: &mut Vec<Capture>,
    ) -> Flow<()> {
        let b = self.b;
        if !matches!(
            pattern,
            Pattern::Any | Pattern::Bind { .. } | Pattern::Deref(_) | Pattern::Or(_)
        ) {
            borrowed |= matches!(place.ty, Ty::Ref(_));
            place = self.peel(place)?;
        }
        let mut parts = Vec::new();
        match *pattern {
            Pattern::Any => {}
            Pattern::Bind { local, name, by_ref, mutable, inner } => {
                if let Some(inner) = inner {
                    self.take_apart(inner, place.clone(), borrowed, mismatch, captures)?;
                }
                // Before the 2024 edition, `mut` goes back to binding by value.
                let value = if by_ref || borrowed && !mutable {
                    self.borrow(place)
                } else {
                    self.read(place)?
                };
                captures.push(Capture { local, name, mutable, value });
            }
            Pattern::Equal(bound) => {
                let expected = self.bound(bound, &place.ty)?;
                self.require(self.equal(place, expected.into())?, mismatch)?;
            }
            Pattern::Range(start, end, inclusive) => {
                let value = self.read(place)?;
                let mut inside = b.boolean(true);
                if let Some(start) = start {
                    inside = b.ge(value.leaf(), self.bound(start, &value.ty)?.leaf());
                }
                if let Some(end) = end {
                    let end = self.bound(end, &value.ty)?.leaf();
                    inside = b.and(
                        inside,
                        if inclusive { b.le(value.leaf(), end) } else { b.lt(value.leaf(), end) },
                    );
                }
                self.require(inside, mismatch)?;
            }
            Pattern::Sequence(before, rest, after) => {
                parts = self.sequence_parts(&place, before, rest, after, mismatch)?
            }
            Pattern::Struct(_)
                if !matches!(
                    place.ty,
                    Ty::Plain(Type::Struct(_)) | Ty::Record(Record::Args(..), _)
                ) =>
            {
                return self.refuse("in kernels, only a struct's pattern has braces; remove them");
            }
            Pattern::Struct(fields) => {
                for &(name, pattern) in fields {
                    let index = match &place.ty {
                        Ty::Plain(Type::Struct(shape)) => {
                            shape.fields.iter().position(|field| field.name == name)
                        }
                        Ty::Record(Record::Args(..), fields) => {
                            fields.iter().position(|(own, _)| *own == name)
                        }
                        _ => None,
                    };
                    let Some(index) = index else {
                        return self.refuse(format!("there is no field `{name}`"));
                    };
                    parts.push((pattern, self.part(&place, index)));
                }
            }
            Pattern::Variant(..)
                if !matches!(place.ty, Ty::Record(Record::Option | Record::Result, _)) =>
            {
                return self.refuse(
                    "only `Option` and `Result` have variants in kernels; rename this struct",
                );
            }
            Pattern::Variant(first, inner) => {
                let is_first = self.read(self.part(&place, 0))?.leaf();
                self.require(if first { is_first } else { b.not(is_first) }, mismatch)?;
                parts.extend(
                    inner.map(|inner| (inner, self.part(&place, if first { 1 } else { 2 }))),
                );
            }
            Pattern::Deref(inner) => {
                borrowed = false;
                parts.push((inner, self.target(self.read(place)?)?));
            }
            Pattern::Or(alternatives)
                if let Some(&(_, chosen)) =
                    self.frame.way.iter().find(|(at, _)| std::ptr::eq(*at, pattern)) =>
            {
                parts.push((alternatives[chosen], place))
            }
            Pattern::Or(alternatives) => {
                self.alternatives(alternatives, &place, borrowed, mismatch, captures)?
            }
        }
        parts.into_iter().try_for_each(|(pattern, part)| {
            self.take_apart(pattern, part, borrowed, mismatch, captures)
        })
    }

    fn bound(&mut self, bound: Bound, ty: &Ty) -> Flow {
        let value = match (bound, ty.scalar()) {
            (Bound::Constant(node), _) => return self.value(node),
            (Bound::Integer(value), Some(ty)) => self.b.number(ty, value),
            (Bound::Float(single, _), Some(Scalar::F32)) => {
                self.b.constant(Scalar::F32, single.into())
            }
            (Bound::Float(_, double), Some(ty)) => self.b.float(ty, f64::from_bits(double)),
            (_, None) => return self.refuse("a literal can match only a number"),
        };
        Ok(self.plain(value))
    }

    /// Pairs the patterns of a tuple, an array or a slice with what they match.
    fn sequence_parts(
        &mut self,
        place: &Place,
        before: &[&'static Pattern],
        rest: Option<&'static Pattern>,
        after: &[&'static Pattern],
        mismatch: Mismatch,
    ) -> Flow<Vec<(&'static Pattern, Place)>> {
        let (b, named) = (self.b, before.len() + after.len());
        let count = match &place.ty {
            Ty::Record(Record::Tuple, fields) => fields.len(),
            Ty::Array(_, len) => *len,
            Ty::Plain(whole) => whole.parts(),
            Ty::Slice(_) => {
                let len = self.len(place);
                let fits = if rest.is_some() {
                    b.ge(len, b.size(named))
                } else {
                    b.eq(len, b.size(named))
                };
                self.require(fits, mismatch)?;
                let tail = b.sub(len, b.size(after.len()));
                let indices = (0..before.len())
                    .map(|i| b.size(i))
                    .chain((0..after.len()).map(|i| b.add(tail, b.size(i))));
                let elements =
                    indices.map(|index| self.element(place, index, Bounds::Tested(fits)));
                let middle = rest
                    .map(|rest| (rest, self.sub_slice(place, b.size(before.len()), tail, fits)));
                return Ok(before
                    .iter()
                    .chain(after)
                    .copied()
                    .zip(elements)
                    .chain(middle)
                    .collect());
            }
            _ => {
                return self.refuse(
                    "kernels do not know this pattern; spell `Some`, `Ok` and `Err` as they are",
                );
            }
        };
        if rest.is_some_and(Pattern::binds) {
            return self
                .refuse("the rest of an array cannot be bound; match on `array[..]` instead");
        }
        let indices = (0..before.len()).chain(count - after.len()..count);
        Ok(before
            .iter()
            .chain(after)
            .copied()
            .zip(indices.map(|index| self.part(place, index)))
            .collect())
    }

    fn alternatives(
        &mut self,
        alternatives: &[&Pattern],
        place: &Place,
        borrowed: bool,
        mismatch: Mismatch,
        captures: &mut Vec<Capture>,
    ) -> Flow<()> {
        let (b, matched) = (self.b, self.b.label());
        let (mut slots, mut last) = (HashMap::new(), Vec::new());
        let (block, flow) = b.capture(|| {
            for (index, alternative) in alternatives.iter().enumerate() {
                let next = b.label();
                let mismatch =
                    if index + 1 == alternatives.len() { mismatch } else { Mismatch::Break(next) };
                let (mut block, flow) = b.capture(|| {
                    last.clear();
                    self.take_apart(alternative, place.clone(), borrowed, mismatch, &mut last)?;
                    last.iter().try_for_each(|capture| {
                        let slot =
                            slots.entry(capture.local).or_insert_with(|| Slot::new(capture.name));
                        self.fill_slot(slot, capture.value.clone())
                    })
                });
                flow?;
                block.push(Statement::leave(matched));
                b.emit(Statement::Block(next.into(), block));
            }
            Ok(())
        });
        flow?;
        b.emit(Statement::Block(matched.into(), block));
        for capture in last {
            let slot = slots.remove(&capture.local).unwrap_or_else(|| Slot::new(capture.name));
            captures.push(Capture { value: self.read_slot(slot)?, ..capture });
        }
        Ok(())
    }
}
