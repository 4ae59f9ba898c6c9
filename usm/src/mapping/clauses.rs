//! The clauses of one construct, and the ranges that they list.

use usm_language::mapper::{Element, Listed, flatten, flatten_mut};

use super::clause::Mode;
use super::table::{Span, span_of};
use super::{Clause, Mapper};

/// One range of a construct. It is not empty.
pub(super) struct Item<B> {
    /// Which clause lists it.
    pub(super) clause: usize,
    pub(super) mode: Mode,
    pub(super) element: Element,
    pub(super) span: Span,
    pub(super) bytes: B,
}

mod private {
    /// `Bound` says that `Self` outlives `'t`. Unlike a `where`, it lets a closure take any `'t`.
    pub trait Lend<'t, Bound = &'t Self> {
        type Data;

        fn lend(&'t mut self) -> Self::Data;
    }

    /// The ranges of each clause, in order.
    #[derive(Debug, Default)]
    pub struct Listing<B>(pub(super) Vec<(super::Mode, Vec<super::Listed<B>>)>);
}

use private::{Lend, Listing};

/// The clauses that one call of an [`Environment`](super::Environment) takes: a single [`Clause`],
/// or a tuple of up to eight. Tuples may be nested. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a clause that can be mapped",
    note = "pass `to(&data)`, `from(&mut data)`, `tofrom(&mut data)`, `alloc(&mut data)` or a tuple of those"
)]
pub trait Clauses: for<'t> Lend<'t> {
    /// Lists every clause.
    #[doc(hidden)]
    fn list<'a>(&'a self, lists: &mut Listing<&'a [u8]>);

    /// Lists the clauses that copy back.
    #[doc(hidden)]
    fn list_back<'a>(self, lists: &mut Listing<&'a mut [u8]>)
    where
        Self: 'a;
}

/// The host data that the clauses `C` borrow, lent back for `'t`.
///
/// For a single clause it is the kind of reference that the clause was made from, and for a tuple
/// it is a tuple of those. So `(to(&x), tofrom(&mut y))` gives `(&X, &mut Y)`.
pub type HostData<'t, C> = <C as Lend<'t>>::Data;

pub(super) fn list(clauses: &impl Clauses) -> Vec<Item<&[u8]>> {
    let mut lists = Listing::default();
    clauses.list(&mut lists);
    items(lists)
}

pub(super) fn list_back<'a>(clauses: impl Clauses + 'a) -> Vec<Item<&'a mut [u8]>> {
    let mut lists = Listing::default();
    clauses.list_back(&mut lists);
    items(lists)
}

fn items<B: AsRef<[u8]>>(lists: Listing<B>) -> Vec<Item<B>> {
    let items = lists.0.into_iter().enumerate().flat_map(|(clause, (mode, ranges))| {
        ranges.into_iter().map(move |Listed { bytes, element }| Item {
            clause,
            mode,
            element,
            span: span_of(bytes.as_ref()),
            bytes,
        })
    });
    items.filter(|item| !item.span.is_empty()).collect()
}

impl<'t, M: ?Sized> Lend<'t> for Clause<&M> {
    type Data = &'t M;

    fn lend(&'t mut self) -> &'t M {
        self.data
    }
}

impl<M: Mapper + ?Sized> Clauses for Clause<&M> {
    fn list<'a>(&'a self, lists: &mut Listing<&'a [u8]>) {
        lists.0.push((self.mode, flatten(self.data)));
    }

    fn list_back<'a>(self, _: &mut Listing<&'a mut [u8]>)
    where
        Self: 'a,
    {
    }
}

impl<'t, M: ?Sized> Lend<'t> for Clause<&mut M> {
    type Data = &'t mut M;

    fn lend(&'t mut self) -> &'t mut M {
        self.data
    }
}

impl<M: Mapper + ?Sized> Clauses for Clause<&mut M> {
    fn list<'a>(&'a self, lists: &mut Listing<&'a [u8]>) {
        lists.0.push((self.mode, flatten(&*self.data)));
    }

    fn list_back<'a>(self, lists: &mut Listing<&'a mut [u8]>)
    where
        Self: 'a,
    {
        if self.mode.from {
            lists.0.push((self.mode, flatten_mut(self.data)));
        }
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<'t, $($part: Clauses),*> Lend<'t> for ($($part,)*) {
            type Data = ($(HostData<'t, $part>,)*);

            fn lend(&'t mut self) -> Self::Data {
                ($(self.$index.lend(),)*)
            }
        }

        impl<$($part: Clauses),*> Clauses for ($($part,)*) {
            fn list<'a>(&'a self, lists: &mut Listing<&'a [u8]>) {
                $(self.$index.list(lists);)*
            }

            fn list_back<'a>(self, lists: &mut Listing<&'a mut [u8]>)
            where
                Self: 'a,
            {
                $(self.$index.list_back(lists);)*
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
