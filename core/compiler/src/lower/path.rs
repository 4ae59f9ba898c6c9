//! Expressions that name a place, and when the references on the way to one are read.
//!
//! Rust computes the indices of a place first, and follows its references only when the place is
//! used. So `r[{ r = &b; 0 }]` is an element of `b`. Here a place is found at once, and found again
//! if later code may have changed such a reference.

use super::expression::unwrapped;
use super::matrix::is_matrix;
use super::{Binding, Flow, Lowerer, Place, Stop};
use usm_ir::{Statement, Value, walk};
use usm_language::twin::syntax::{Expr, Node};
use usm_language::twin::{Record, Ty};

/// A place, and how it was reached.
struct Path {
    place: Place,
    /// The first reference on the way that may change, and the steps from there.
    from: Option<(Place, Vec<Step>)>,
}

#[derive(Clone, Copy)]
enum Step {
    Deref,
    Field(&'static str),
    Element(Value),
}

impl From<Place> for Path {
    fn from(place: Place) -> Self {
        Self { place, from: None }
    }
}

impl Lowerer<'_> {
    pub(super) fn place(&mut self, node: Node) -> Flow<Place> {
        self.path(node).map(|path| path.place)
    }

    fn path(&mut self, node: Node) -> Flow<Path> {
        match *node {
            Expr::At(line, inner) => self.at(line, |this| this.path(inner)),
            Expr::Constant(name, ty, mut bits) => {
                self.constant(name, ty, &mut bits).map(Path::from)
            }
            Expr::Local(local) => match self.frame.locals.get(&local) {
                Some(Binding::Bound(place)) => Ok(place.clone().into()),
                Some(Binding::Deferred(slot)) => {
                    slot.place.clone().map(Path::from).ok_or(Stop::Diverged)
                }
                None => self.refuse("this variable is not in scope"),
            },
            Expr::Deref(inner) => self.path(inner).and_then(|path| self.follow(path, Step::Deref)),
            Expr::Field(base, name) => {
                self.peeled(base).and_then(|base| self.follow(base, Step::Field(name)))
            }
            Expr::Index(base, index) => {
                let mut base = self.peeled(base)?;
                let is_range = matches!(unwrapped(index), Expr::Range(..));
                if is_range || Self::is_overloaded(&base.place) {
                    // This is a call, whose first argument is the place as it is now.
                    return self.index(base.place, index).map(Path::from);
                }
                let (code, index) = self.b.capture(|| self.value(index));
                let mut stores = false;
                walk(&code, &mut |statement| stores |= matches!(statement, Statement::Store(..)));
                code.into_iter().for_each(|statement| self.b.emit(statement));
                let index = self.usize_index(index?)?;
                if stores {
                    base = self.retrace(base)?;
                }
                self.follow(base, Step::Element(index))
            }
            _ => self.value(node).map(|value| Place::from(value).into()),
        }
    }

    /// Whether `[]` on it is a call of a trait's method.
    fn is_overloaded(place: &Place) -> bool {
        matches!(place.ty, Ty::Cell(_) | Ty::Record(Record::Grid, _)) || is_matrix(&place.ty)
    }

    /// Follows references, as `.` and `[]` do.
    fn peeled(&mut self, node: Node) -> Flow<Path> {
        let mut path = self.path(node)?;
        while let Ty::Ref(_) = path.place.ty {
            path = self.follow(path, Step::Deref)?;
        }
        Ok(path)
    }

    fn follow(&self, Path { place, mut from }: Path, step: Step) -> Flow<Path> {
        match step {
            Step::Deref if place.in_memory && from.is_none() => {
                from = Some((place.clone(), Vec::new()))
            }
            // These fields are reached by a call of `deref`.
            Step::Field(_) if matches!(place.ty, Ty::Cell(_)) => from = None,
            Step::Field(name) if is_matrix(&place.ty) && !matches!(name, "data" | "coords") => {
                from = None
            }
            _ => {}
        }
        from.iter_mut().for_each(|(_, steps)| steps.push(step));
        let place = match step {
            Step::Deref => self.target(self.read(place)?),
            Step::Field(name) => self.field(place, name),
            Step::Element(index) => self.array_element(place, index),
        };
        Ok(Path { place: place?, from })
    }

    /// The same path, with its references as they are now.
    fn retrace(&self, path: Path) -> Flow<Path> {
        let Some((start, steps)) = path.from else { return Ok(path) };
        steps.into_iter().try_fold(start.into(), |path, step| self.follow(path, step))
    }
}
