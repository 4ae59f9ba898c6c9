//! Closures and functions as values. The type of one says which code it is, and its value is what it
//! has captured. So a call of one is inlined as any other is.

use std::any::TypeId;

use usm_ir::{Scalar, Statement};
use usm_language::twin::{Record, Ty};
use usm_syntax::{Call, Change, Closure};

use super::instance::Instance;
use super::{Binding, Flow, Lowerer, Place, Slot, Stop, Val, reached};

/// What a callable value runs, and the function that it is written in.
#[derive(Clone, Copy)]
pub(super) enum Code {
    Closure(&'static Closure, &'static Instance),
    Function(&'static Call, &'static Instance),
}

impl Code {
    fn key(self) -> (usize, *const Instance) {
        match self {
            Self::Closure(closure, within) => (std::ptr::from_ref(closure).addr(), within),
            Self::Function(call, within) => (std::ptr::from_ref(call).addr(), within),
        }
    }
}

fn is_borrowed(ty: &Ty) -> bool {
    match ty {
        Ty::Record(Record::Borrowed, _) => true,
        Ty::Record(Record::Tuple | Record::Named(_), fields) => {
            fields.iter().any(|(_, ty)| is_borrowed(ty))
        }
        _ => false,
    }
}

impl Lowerer<'_> {
    pub(super) fn callable(&self, code: Code, captures: Vec<Val>) -> Val {
        let mut known = self.knowledge.code.borrow_mut();
        let number = known.iter().position(|own| own.key() == code.key()).unwrap_or_else(|| {
            known.push(code);
            known.len() - 1
        });
        Val::record(Record::Callable(number), captures)
    }

    pub(super) fn closure(&mut self, closure: &'static Closure) -> Flow {
        let mut captures = Vec::new();
        for capture in &closure.captures {
            captures.push(match self.frame().locals.get(&capture.id) {
                Some(
                    Binding::Bound(place) | Binding::Deferred(Slot { place: Some(place), .. }),
                ) => {
                    let changes = capture.changes.iter().filter(|_| capture.is_mutable);
                    match closure.moves {
                        true => self.read(place.clone())?,
                        false => self.capture(place.clone(), &Vec::from_iter(changes), 0)?,
                    }
                }
                _ => Val::record(Record::Borrowed, []),
            });
        }
        Ok(self.callable(Code::Closure(closure, self.instance()), captures))
    }

    /// What a closure without `move` keeps of a place, so many fields into its variable.
    ///
    /// Rust lets it capture `*r` and not `r`, which may then be given another value while the closure
    /// lives. So it keeps a copy of whatever it does not change, and points only to the rest.
    fn capture(&self, place: Place, changes: &[&Change], depth: usize) -> Flow {
        let is_whole = |change: &&Change| change.fields.len() == depth;
        let is_changed = match &place.ty {
            Ty::Ref(_) => changes.iter().any(|change| is_whole(change) && !change.is_indirect),
            Ty::Record(kind @ (Record::Tuple | Record::Named(_)), fields)
                if !changes.is_empty()
                    && !changes.iter().any(is_whole)
                    && changes
                        .iter()
                        .all(|change| fields.iter().any(|own| own.0 == change.fields[depth])) =>
            {
                let (mut types, mut leaves) = (Vec::new(), Vec::new());
                for (index, (name, _)) in fields.iter().enumerate() {
                    let own =
                        changes.iter().copied().filter(|change| change.fields[depth] == *name);
                    let part =
                        self.capture(self.part(&place, index), &Vec::from_iter(own), depth + 1)?;
                    types.push((*name, part.ty));
                    leaves.extend(part.leaves);
                }
                return Ok(Val { ty: Ty::Record(kind.clone(), types.into()), leaves });
            }
            _ => !changes.is_empty(),
        };
        match is_changed || super::value::lives_in_memory(&place.ty) {
            true => Ok(Val::record(Record::Borrowed, [self.borrow(place)])),
            false => self.read(place),
        }
    }

    /// The place that a closure's body knows a capture as.
    fn captured(&self, kept: Place) -> Flow<Place> {
        match &kept.ty {
            Ty::Record(Record::Borrowed, _) => self.target(self.read(self.part(&kept, 0))?),
            Ty::Record(kind, fields) if is_borrowed(&kept.ty) => {
                let (mut types, mut leaves) = (Vec::new(), Vec::new());
                for (index, (name, _)) in fields.iter().enumerate() {
                    let part = self.captured(self.part(&kept, index))?;
                    types.push((*name, part.ty.clone()));
                    leaves.extend(self.borrow(part).leaves);
                }
                Ok(Place::memory(Ty::Record(kind.clone(), types.into()), leaves))
            }
            _ => Ok(kept),
        }
    }

    /// Calls a value.
    pub(super) fn invoke(&mut self, callee: Place, arguments: Vec<Val>) -> Flow {
        let mut callee = self.peel(callee)?;
        let code = match callee.ty {
            Ty::Record(Record::Callable(number), _) => self.knowledge.code.borrow()[number],
            Ty::Record(Record::FunctionPointer(id), _) => {
                return self.dispatch(callee, id, arguments);
            }
            _ => return self.refuse("kernels can call only closures and functions"),
        };
        match code {
            Code::Function(call, within) => {
                self.within(within, |this| this.apply(call, None, arguments, false))
            }
            Code::Closure(closure, within) => {
                let changes_itself =
                    closure.moves && closure.captures.iter().any(|own| own.is_mutable);
                if changes_itself && !callee.in_memory {
                    callee = self.spill("closure", self.read(callee)?);
                }
                self.within(within, |this| {
                    for (index, capture) in closure.captures.iter().enumerate() {
                        let kept = this.part(&callee, index);
                        if !matches!(&kept.ty, Ty::Record(Record::Borrowed, none) if none.is_empty()) {
                            let place = this.captured(kept)?;
                            this.frame_mut().locals.insert(capture.id, Binding::Bound(place));
                        }
                    }
                    this.body(&closure.parameters, arguments, &closure.body, closure.result)
                })
            }
        }
    }

    /// A function, or a closure that captures nothing, as a pointer of the type `id`.
    pub(super) fn function_pointer(&self, function: Val, id: TypeId) -> Flow {
        let mut pointers = self.knowledge.pointers.borrow_mut();
        let (targets, is_called) = pointers.entry(id).or_default();
        if !targets.contains(&function.ty) {
            targets.push(function.ty.clone());
            if *is_called {
                return Err(Stop::Outdated);
            }
        }
        let number = targets.iter().position(|own| *own == function.ty).unwrap_or(0);
        let number = self.plain(self.b.constant(Scalar::U32, number as u64));
        Ok(Val::record(Record::FunctionPointer(id), [number]))
    }

    /// Calls a pointer, by a branch for each function that it may be.
    fn dispatch(&mut self, pointer: Place, id: TypeId, arguments: Vec<Val>) -> Flow {
        let (b, number) = (self.b, self.read(pointer)?.leaf());
        let targets =
            self.knowledge.pointers.borrow_mut().get_mut(&id).map(|(targets, is_called)| {
                *is_called = true;
                targets.clone()
            });
        let (mut slot, end) = (Slot::new("called", None), b.label());
        let (block, flow) = b.capture(|| {
            for (index, ty) in targets.into_iter().flatten().enumerate() {
                b.when(b.eq(number, b.like(number, index as i128)), || {
                    let function = Val { ty, leaves: Vec::new() };
                    let result = reached(self.invoke(function.into(), arguments.clone()))?;
                    result.map_or(Ok(()), |result| self.fill_slot(&mut slot, result))?;
                    b.emit(Statement::leave(end));
                    Ok(())
                })?;
            }
            Ok(())
        });
        b.emit(Statement::Block(end.into(), block));
        flow.and_then(|()| self.read_slot(slot))
    }
}
