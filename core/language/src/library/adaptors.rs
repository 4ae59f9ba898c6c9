//! The adaptors that take more than a line, and the iterators that `core::iter` makes from nothing.

use std::cmp::Ordering;
use std::iter::{
    Empty, FromFn, Once, OnceWith, Peekable, Repeat, RepeatN, RepeatWith, Successors, Zip,
};

use usm_macros::library;

use super::primitives::{adaptor, counted, directed, give, length, pretend, state};
use super::steps::{advance, pull, trim};

/// An adaptor, whose type the caller knows.
pub(super) struct Adaptor;

/// Compares two sequences, by the first pair that differs.
#[library]
pub(super) fn compared<A: Iterator, B: Iterator>(
    left: A,
    mut right: B,
    compare: impl Fn(A::Item, B::Item) -> Option<Ordering>,
) -> Option<Ordering> {
    for x in left {
        let Some(y) = pull(&mut right, false) else { return Some(Ordering::Greater) };
        let order = compare(x, y)?;
        if order.is_ne() {
            return Some(order);
        }
    }
    Some(if pull(&mut right, false).is_some() { Ordering::Less } else { Ordering::Equal })
}

#[library]
pub(super) fn stepping<I: Iterator>(inner: I, step: usize) -> Adaptor {
    adaptor(
        (inner, step, 0),
        |(inner, step, to_skip), body, back| {
            if back {
                while length(inner) > *to_skip {
                    advance(inner, (length(inner) - 1 - *to_skip) % *step, true);
                    give(body, if let Some(x) = pull(inner, true) { x } else { break });
                }
                return;
            }
            for x in inner {
                if *to_skip > 0 {
                    *to_skip -= 1;
                } else {
                    *to_skip = *step - 1;
                    give(body, x);
                }
            }
        },
        |(inner, step, to_skip)| length(inner).saturating_sub(*to_skip).div_ceil(*step),
    )
}

#[library]
pub(super) fn skipping<I: Iterator>(inner: I, count: usize) -> Adaptor {
    adaptor(
        (inner, count),
        |(inner, to_skip), body, back| {
            if back {
                while length(inner) > *to_skip {
                    give(body, if let Some(x) = pull(inner, true) { x } else { break });
                }
                return;
            }
            for x in inner {
                if *to_skip > 0 { *to_skip -= 1 } else { give(body, x) }
            }
        },
        |(inner, to_skip)| length(inner).saturating_sub(*to_skip),
    )
}

#[library]
pub(super) fn taking<I: Iterator>(inner: I, count: usize) -> Adaptor {
    adaptor(
        (inner, count),
        |(inner, left), body, back| {
            if *left == 0 {
                return;
            }
            if back {
                trim(inner, *left);
            }
            for x in directed(inner, back) {
                *left -= 1;
                give(body, x);
                if *left == 0 {
                    break;
                }
            }
        },
        |(inner, left)| length(inner).min(*left),
    )
}

#[library]
pub(super) fn enumerating<I: Iterator>(inner: I) -> Adaptor {
    adaptor(
        (inner, 0usize),
        |(inner, count), body, back| {
            for x in directed(&mut *inner, back) {
                let position = if back { *count + length(inner) } else { *count };
                *count += usize::from(!back);
                give(body, (position, x));
            }
        },
        |(inner, _)| length(inner),
    )
}

#[library]
pub(super) fn zipping<A: Iterator, B: Iterator>(left: A, right: B) -> Adaptor {
    adaptor(
        (left, right),
        |(left, right), body, back| {
            if back {
                trim(left, length(right));
                trim(right, length(left));
            }
            for x in directed(left, back) {
                give(body, (x, if let Some(y) = pull(right, back) { y } else { break }));
            }
        },
        |(left, right)| length(left).min(length(right)),
    )
}

#[library]
pub(super) fn chaining<A: Iterator, B: Iterator<Item = A::Item>>(first: A, second: B) -> Adaptor {
    adaptor(
        (first, second),
        |(first, second), body, back| {
            if !back {
                for x in &mut *first {
                    give(body, x);
                }
            }
            for x in directed(second, back) {
                give(body, x);
            }
            if back {
                for x in directed(first, true) {
                    give(body, x);
                }
            }
        },
        |_| 0,
    )
}

#[library]
pub(super) fn flattening<I: Iterator<Item = U>, U: IntoIterator>(outer: I) -> Adaptor {
    adaptor(
        (outer.fuse(), None::<U::IntoIter>, None::<U::IntoIter>),
        |(outer, front, rear), body, back| {
            let (near, far) = if back { (rear, front) } else { (front, rear) };
            loop {
                if let Some(inner) = near {
                    for x in directed(inner, back) {
                        give(body, x);
                    }
                }
                *near = match pull(outer, back) {
                    Some(next) => Some(next.into_iter()),
                    None if far.is_some() => far.take(),
                    None => break,
                };
            }
            *near = None;
        },
        |_| 0,
    )
}

#[library]
pub(super) fn cycling<I: Iterator + Clone>(inner: I) -> Adaptor {
    adaptor(
        (inner.clone(), inner),
        |(start, inner), body, _| {
            let mut is_fresh = false;
            loop {
                for x in &mut *inner {
                    is_fresh = false;
                    give(body, x);
                }
                if is_fresh {
                    break;
                }
                (*inner, is_fresh) = (I::clone(start), true);
            }
        },
        |_| 0,
    )
}

/// An iterator, and what `peek` has taken from it.
type Peeked<I> = (I, Option<Option<<I as Iterator>::Item>>);

#[library]
pub(super) fn peeking<I: Iterator>(inner: I) -> Adaptor {
    adaptor::<_, Peeked<I>, _>(
        (inner, None),
        |(inner, peeked), body, back| loop {
            let next = match peeked {
                Some(None) => peeked.take().flatten(),
                _ if back => pull(inner, true).or_else(|| peeked.take().flatten()),
                _ => peeked.take().unwrap_or_else(|| pull(inner, false)),
            };
            give(body, if let Some(x) = next { x } else { break });
        },
        |(inner, peeked)| length(inner) + usize::from(matches!(peeked, Some(Some(_)))),
    )
}

#[library]
impl<I: Iterator> Peekable<I> {
    fn peek_mut(&mut self) -> Option<&mut I::Item> {
        let (inner, peeked) = state::<Peeked<I>, _>(self);
        peeked.get_or_insert_with(|| pull(inner, false)).as_mut()
    }

    fn peek(&mut self) -> Option<&I::Item> {
        pretend(self.peek_mut())
    }

    fn next_if(&mut self, takes: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if self.peek().is_some_and(takes) { self.next() } else { None }
    }

    fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|next| next == expected)
    }
}

#[library(core::iter)]
fn from_fn<T, F: FnMut() -> Option<T>>(next: F) -> FromFn<F> {
    adaptor(
        next,
        |next, body, _| {
            while let Some(x) = next() {
                give(body, x);
            }
        },
        |_| 0,
    )
}

#[library(core::iter)]
fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, successor: F) -> Successors<T, F> {
    let (mut next, mut successor) = (first, successor);
    pretend(std::iter::from_fn(move || {
        let current = next.take()?;
        next = successor(&current);
        Some(current)
    }))
}

#[library(core::iter)]
fn repeat_with<A, F: FnMut() -> A>(make: F) -> RepeatWith<F> {
    adaptor(
        make,
        |make, body, _| loop {
            give(body, make())
        },
        |_| usize::MAX,
    )
}

#[library(core::iter)]
fn repeat<T: Clone>(value: T) -> Repeat<T> {
    counted(true, usize::MAX, move |_| value.clone())
}

#[library(core::iter)]
fn repeat_n<T: Clone>(value: T, count: usize) -> RepeatN<T> {
    counted(count != 0, count - 1, move |_| value.clone())
}

#[library(core::iter)]
fn once<T>(value: T) -> Once<T> {
    counted(true, 0, move |_| super::primitives::read(&value))
}

#[library(core::iter)]
fn once_with<A, F: FnOnce() -> A>(make: F) -> OnceWith<F> {
    pretend(std::iter::once(make).map(|make| make()))
}

#[library(core::iter)]
fn empty<T>() -> Empty<T> {
    pretend(None::<T>.into_iter())
}

#[library(core::iter)]
fn zip<A: IntoIterator, B: IntoIterator>(left: A, right: B) -> Zip<A::IntoIter, B::IntoIter> {
    left.into_iter().zip(right)
}
