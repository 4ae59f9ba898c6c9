//! Patterns: their tests, and the variables that they bind.

use std::collections::HashMap;
use std::ops::Range;

use super::comparison::By;
use super::value::lives_in_memory;
use super::{Binding, Flow, Lowerer, Node, Place, Slot, Stop, Val, reached};
use usm_ir::{Bounds, Label, Statement, Value};
use usm_language::twin::Ty;
use usm_syntax::{Bound, Id, Pattern, Question};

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
    id: Id,
    name: &'static str,
    mutable: bool,
    value: Val,
}

impl Lowerer<'_> {
    /// A `let` statement.
    pub(super) fn declare(
        &mut self,
        pattern: &'static Pattern,
        ty: Option<Question>,
        value: Node,
        otherwise: Option<Node>,
    ) -> Flow {
        let ty = ty.map(|ty| self.expected(ty)).transpose()?;
        let mut place = self.place_for(value, pattern.borrows_mutably())?;
        if let Some(ty) = ty.filter(|&ty| *ty != place.ty) {
            let coerced = self.coerce(self.read(place.clone())?, ty)?;
            if coerced.ty != place.ty {
                place = coerced.into();
            }
        }
        self.bind(pattern, place, otherwise.map_or(Mismatch::Impossible, Mismatch::Run))
            .map(|()| Val::unit())
    }

    /// Tests `place` against `pattern`, and declares the pattern's variables.
    pub(super) fn bind(
        &mut self,
        pattern: &'static Pattern,
        place: Place,
        mismatch: Mismatch,
    ) -> Flow<()> {
        let mut captures = Vec::new();
        self.take_apart(pattern, place, false, mismatch, &mut captures)?;
        for Capture { id, name, mutable, value } in captures {
            let place = if mutable || lives_in_memory(&value.ty) {
                self.spill(name, value)
            } else {
                // The library's names would say less than the user's.
                value
                    .leaves
                    .iter()
                    .filter(|_| !self.is_in_library())
                    .for_each(|&leaf| _ = self.b.name(leaf, name));
                value.into()
            };
            self.frame_mut().locals.insert(id, Binding::Bound(place));
        }
        Ok(())
    }

    pub(super) fn require(&mut self, holds: Value, mismatch: Mismatch) -> Flow<()> {
        let b = self.b;
        match mismatch {
            Mismatch::Impossible => {}
            Mismatch::Break(label) if b.known(holds) == Some(0) => {
                b.emit(Statement::leave(label));
                return Err(Stop::Diverged);
            }
            Mismatch::Break(label) => b.break_if(b.not(holds), label),
            Mismatch::Run(node) => drop(b.when(b.not(holds), || reached(self.value(node)))?),
        }
        Ok(())
    }

    /// `borrowed` is Rust's default binding mode: set once a reference was followed implicitly.
    fn take_apart(
        &mut self,
        pattern: &'static Pattern,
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
        if let Ty::Unknown(_) = place.ty {
            return Err(Stop::Diverged);
        }
        let mut parts = Vec::new();
        match pattern {
            Pattern::Any => {}
            &Pattern::Bind { id, ref name, by_ref, mutable, ref inner } => {
                if let Some(inner) = inner {
                    self.take_apart(inner, place.clone(), borrowed, mismatch, captures)?;
                }
                // Before the 2024 edition, `mut` goes back to binding by value.
                let value = if by_ref || borrowed && !mutable {
                    self.borrow(place)
                } else {
                    self.read(place)?
                };
                captures.push(Capture { id, name, mutable: mutable && !by_ref, value });
            }
            Pattern::Equal(bound) => {
                let expected = self.bound(bound, &place.ty)?;
                let equal = self.equal(place, expected.into(), By::Pattern)?;
                self.require(equal, mismatch)?;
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
                        if *inclusive { b.le(value.leaf(), end) } else { b.lt(value.leaf(), end) },
                    );
                }
                self.require(inside, mismatch)?;
            }
            Pattern::Sequence(before, rest, after) if matches!(place.ty, Ty::Slice(_)) => {
                parts = self.slice_parts(&place, before, rest.as_deref(), after, mismatch)?
            }
            Pattern::Sequence(..) | Pattern::Fields(_) => {
                let count =
                    place.ty.elements().map_or_else(|| place.ty.parts().len(), |(_, len)| len);
                parts = self.parts_of(&place, pattern, 0..count, &[])?
            }
            Pattern::Named(name, inner) => {
                let Some(shape) = place.ty.shape() else {
                    return self.refuse(format!(
                        "kernels do not know the pattern `{name}`; compare with `==`"
                    ));
                };
                let variant = self.variant_named(shape, name)?;
                if shape.is_enum {
                    self.require(self.is_variant(&place, variant)?, mismatch)?;
                }
                parts = self.parts_of(
                    &place,
                    inner,
                    shape.fields(variant),
                    &shape.variants[variant].fields,
                )?;
            }
            Pattern::Deref(inner) => {
                borrowed = false;
                parts.push((&**inner, self.target(self.read(place)?)?));
            }
            Pattern::Or(alternatives)
                if let Some(&(_, chosen)) =
                    self.frame().way.iter().find(|(at, _)| std::ptr::eq(*at, pattern)) =>
            {
                parts.push((&alternatives[chosen], place))
            }
            Pattern::Or(alternatives) => {
                self.alternatives(alternatives, &place, borrowed, mismatch, captures)?
            }
        }
        parts.into_iter().try_for_each(|(pattern, part)| {
            self.take_apart(pattern, part, borrowed, mismatch, captures)
        })
    }

    fn bound(&mut self, bound: &Bound, ty: &Ty) -> Flow {
        match bound {
            Bound::Literal(literal) => self.literal(literal, ty),
            Bound::Constant(question) => {
                let place = self.constant("", self.instance().constant(*question))?;
                self.read(place)
            }
        }
    }

    /// Pairs patterns with the parts of a tuple, an array, a struct or a variant that they match.
    fn parts_of(
        &self,
        place: &Place,
        pattern: &'static Pattern,
        own: Range<usize>,
        names: &[(&str, &str)],
    ) -> Flow<Vec<(&'static Pattern, Place)>> {
        match pattern {
            Pattern::Sequence(before, rest, after) => {
                let middle = own.start + before.len()..own.end - after.len();
                let indices = (own.start..middle.start).chain(middle.end..own.end);
                let mut parts = Vec::from_iter(
                    before.iter().chain(after).zip(indices.map(|index| self.part(place, index))),
                );
                if let Some(rest) = rest.as_deref().filter(|rest| rest.binds()) {
                    parts.push((rest, self.sub_array(place, middle)?));
                }
                Ok(parts)
            }
            Pattern::Fields(fields) => fields
                .iter()
                .map(|(name, pattern)| match names.iter().position(|own| own.0 == name) {
                    Some(index) => Ok((pattern, self.part(place, own.start + index))),
                    None => self.refuse(format!("there is no field `{name}`")),
                })
                .collect(),
            _ => Ok(Vec::new()),
        }
    }

    /// Some elements of an array, as a shorter one.
    fn sub_array(&self, array: &Place, elements: Range<usize>) -> Flow<Place> {
        let b = self.b;
        if !array.in_memory {
            return Ok(self
                .array(&Vec::from_iter(elements.map(|index| self.part(array, index).into_value())))?
                .into());
        }
        let piece = self.piece(
            &self.as_slice(array.clone())?,
            b.size(elements.start),
            b.size(elements.len()),
        );
        Ok(self.element(
            &self.grouped(&piece, elements.len(), b.size(1))?,
            b.size(0),
            Bounds::Counted,
        ))
    }

    /// Pairs the patterns of a slice with what they match.
    fn slice_parts(
        &mut self,
        place: &Place,
        before: &'static [Pattern],
        rest: Option<&'static Pattern>,
        after: &'static [Pattern],
        mismatch: Mismatch,
    ) -> Flow<Vec<(&'static Pattern, Place)>> {
        let (b, len) = (self.b, self.len(place));
        let named = b.size(before.len() + after.len());
        let fits = if rest.is_some() { b.ge(len, named) } else { b.eq(len, named) };
        self.require(fits, mismatch)?;
        let tail = b.sub(len, b.size(after.len()));
        let indices = (0..before.len())
            .map(|i| b.size(i))
            .chain((0..after.len()).map(|i| b.add(tail, b.size(i))));
        let elements = indices.map(|index| self.element(place, index, Bounds::Tested(fits)));
        let middle =
            rest.map(|rest| (rest, self.sub_slice(place, b.size(before.len()), tail, fits)));
        Ok(before.iter().chain(after).zip(elements).chain(middle).collect())
    }

    fn alternatives(
        &mut self,
        alternatives: &'static [Pattern],
        place: &Place,
        borrowed: bool,
        mismatch: Mismatch,
        captures: &mut Vec<Capture>,
    ) -> Flow<()> {
        let (b, matched) = (self.b, self.b.label());
        let (mut slots, mut last) = (HashMap::new(), None);
        let (block, flow) = b.capture(|| {
            for (index, alternative) in alternatives.iter().enumerate() {
                let (next, mut own) = (b.label(), Vec::new());
                let mismatch =
                    if index + 1 == alternatives.len() { mismatch } else { Mismatch::Break(next) };
                let (mut block, flow) = b.capture(|| {
                    self.take_apart(alternative, place.clone(), borrowed, mismatch, &mut own)?;
                    own.iter().try_for_each(|capture| {
                        let slot = slots
                            .entry(capture.id)
                            .or_insert_with(|| Slot::new(capture.name, None));
                        self.fill_slot(slot, capture.value.clone())
                    })
                });
                if reached(flow)?.is_some() {
                    block.push(Statement::leave(matched));
                    last = Some(own);
                }
                b.emit(Statement::Block(next.into(), block));
            }
            Ok(())
        });
        flow?;
        b.emit(Statement::Block(matched.into(), block));
        for capture in last.ok_or(Stop::Diverged)? {
            let slot = slots.remove(&capture.id).unwrap_or_else(|| Slot::new(capture.name, None));
            captures.push(Capture { value: self.read_slot(slot)?, ..capture });
        }
        Ok(())
    }
}
