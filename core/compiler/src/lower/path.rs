//! Expressions that name a place, and when the references on the way to one are read.
//!
//! Rust computes the indices of a place first, and follows its references only when the place is
//! used. So `r[{ r = &b; 0 }]` is an element of `b`. Here a place is found at once, and found again
//! if later code may have changed such a reference.

use super::matrix::is_matrix;
use super::traits::users;
use super::{Binding, Flow, Lowerer, Node, Place, Stop};
use usm_ir::{Statement, Value, walk};
use usm_language::twin::{Record, Ty};
use usm_syntax::Expr;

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
        self.place_for(node, false)
    }

    /// A place that is to be changed if it `is_mutable`. That chooses between `Index` and `IndexMut`.
    pub(super) fn place_for(&mut self, node: Node, is_mutable: bool) -> Flow<Place> {
        self.path(node, is_mutable).map(|path| path.place)
    }

    fn path(&mut self, node: Node, is_mutable: bool) -> Flow<Path> {
        let instance = self.instance();
        match node {
            Expr::At(line, inner) => self.at(*line, |this| this.path(inner, is_mutable)),
            Expr::Constant(name, question) => {
                self.constant(name, instance.constant(*question)).map(Path::from)
            }
            Expr::Path(question, call) if self.is_constant(*question) => {
                self.constant(&call.name, instance.constant(*question)).map(Path::from)
            }
            Expr::Local(name) => match self.frame().locals.get(&instance.meaning(*name)) {
                Some(Binding::Bound(place)) => Ok(place.clone().into()),
                Some(Binding::Deferred(slot)) => {
                    slot.place.clone().map(Path::from).ok_or(Stop::Diverged)
                }
                None => self.refuse("this variable is not in scope"),
            },
            Expr::Deref(inner) => self
                .path(inner, is_mutable)
                .and_then(|path| self.follow(path, Step::Deref, is_mutable)),
            Expr::Field(base, name) => self
                .peeled(base, is_mutable)
                .and_then(|base| self.follow(base, Step::Field(name), is_mutable)),
            Expr::Index(base, index, shared, unique) => {
                let mut base = self.peeled(base, is_mutable)?;
                let (code, index) = self.b.capture(|| self.value(index));
                let mut stores = false;
                walk(&code, &mut |statement| stores |= matches!(statement, Statement::Store(..)));
                code.into_iter().for_each(|statement| self.b.emit(statement));
                let index = index?;
                if index.ty.scalar().is_none() || Self::is_overloaded(&base.place) {
                    // This is a call, whose first argument is the place as it was.
                    let unique = unique.filter(|_| is_mutable);
                    return self
                        .index(base.place, index, unique.unwrap_or(*shared), unique.is_some())
                        .map(Path::from);
                }
                if stores {
                    base = self.retrace(base)?;
                }
                self.follow(base, Step::Element(self.usize_index(index)?), is_mutable)
            }
            _ => self.value(node).map(|value| Place::from(value).into()),
        }
    }

    /// Whether `[]` on it is a call of a trait's method.
    fn is_overloaded(place: &Place) -> bool {
        matches!(place.ty, Ty::Cell(_) | Ty::Record(Record::Grid, _))
            || is_matrix(&place.ty)
            || users(&place.ty).is_some()
    }

    /// Follows references, as `.` and `[]` do.
    fn peeled(&mut self, node: Node, is_mutable: bool) -> Flow<Path> {
        let mut path = self.path(node, is_mutable)?;
        while let Ty::Ref(_) = path.place.ty {
            path = self.follow(path, Step::Deref, is_mutable)?;
        }
        Ok(path)
    }

    fn follow(
        &mut self,
        Path { place, mut from }: Path,
        step: Step,
        is_mutable: bool,
    ) -> Flow<Path> {
        match step {
            // What follows a call of `deref` stays as it was found.
            _ if self.implementation_of(&place.ty, "Deref").is_some() => from = None,
            Step::Field(_) if matches!(place.ty, Ty::Cell(_)) => from = None,
            Step::Field(name) if is_matrix(&place.ty) && !matches!(name, "data" | "coords") => {
                from = None
            }
            Step::Deref if place.in_memory && from.is_none() => {
                from = Some((place.clone(), Vec::new()))
            }
            _ => {}
        }
        from.iter_mut().for_each(|(_, steps)| steps.push(step));
        let place = match step {
            Step::Deref => self.dereference(place, is_mutable),
            Step::Field(name) => self.field(place, name, is_mutable),
            Step::Element(index) => self.array_element(place, index),
        };
        Ok(Path { place: place?, from })
    }

    /// The same path, with its references as they are now.
    fn retrace(&mut self, path: Path) -> Flow<Path> {
        let Some((start, steps)) = path.from else { return Ok(path) };
        steps.into_iter().try_fold(start.into(), |path, step| self.follow(path, step, false))
    }
}
