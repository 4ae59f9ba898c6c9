//! The methods of iterators. [`primitives`](super::primitives) says what an iterator is on a device.

use std::cmp::Ordering;
use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect,
    Map, MapWhile, Peekable, Product, Rev, Scan, Skip, SkipWhile, StepBy, Sum, Take, TakeWhile,
    Zip,
};

use usm_macros::library;

use super::adaptors;
use super::primitives::{
    adaptor, at, branch, counted, directed, distance, extent, give, is_counted, length, pretend,
    success,
};
use super::steps::{advance, pull};

#[library(core::iter)]
trait IntoIterator {
    fn into_iter(self) -> Self::IntoIter;
}

#[library(core::iter)]
trait ExactSizeIterator {
    fn len(&self) -> usize {
        length(self)
    }
}

#[library(core::iter)]
trait DoubleEndedIterator {
    fn next_back(&mut self) -> Option<Self::Item> {
        pull(self, true)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        if advance(self, n, true) { pull(self, true) } else { None }
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, step: F) -> B {
        self.rev().fold(start, step)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> {
        self.rev().find(test)
    }
}

#[library(core::iter)]
trait Iterator {
    fn next(&mut self) -> Option<Self::Item> {
        pull(self, false)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if advance(self, n, false) { pull(self, false) } else { None }
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn count(self) -> usize {
        if is_counted(&self) { length(&self) } else { self.fold(0, |count, _| count + 1) }
    }

    fn last(mut self) -> Option<Self::Item> {
        if is_counted(&self) { pull(&mut self, true) } else { self.fold(None, |_, x| Some(x)) }
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut visit: F) {
        for x in self {
            visit(x);
        }
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, start: B, mut step: F) -> B {
        let mut total = start;
        for x in self {
            total = step(total, x);
        }
        total
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        mut self,
        step: F,
    ) -> Option<Self::Item> {
        let first = pull(&mut self, false)?;
        Some(self.fold(first, step))
    }

    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R>(&mut self, start: B, mut step: F) -> R {
        let mut total = start;
        for x in self {
            match branch(step(total, x)) {
                Ok(next) => total = next,
                Err(failure) => return failure,
            }
        }
        success(total)
    }

    fn try_for_each<F: FnMut(Self::Item) -> R, R>(&mut self, mut visit: F) -> R {
        for x in self {
            if let Err(failure) = branch::<R, ()>(visit(x)) {
                return failure;
            }
        }
        success(())
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        Sum::sum(self)
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        Product::product(self)
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        for x in self {
            if test(x) {
                return true;
            }
        }
        false
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        !self.any(|x| !test(x))
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        for x in self {
            if test(&x) {
                return Some(x);
            }
        }
        None
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut change: F) -> Option<B> {
        for x in self {
            if let Some(found) = change(x) {
                return Some(found);
            }
        }
        None
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        let mut position = 0;
        for x in self {
            if test(x) {
                return Some(position);
            }
            position += 1;
        }
        None
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>
    where
        Self: ExactSizeIterator + DoubleEndedIterator,
    {
        let len = length(self);
        directed(self, true).position(test).map(|behind| len - 1 - behind)
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|best, x| best.max(x))
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|best, x| best.min(x))
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<Self::Item> {
        self.reduce(|best, x| if compare(&best, &x).is_gt() { best } else { x })
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<Self::Item> {
        self.reduce(|best, x| if compare(&best, &x).is_gt() { x } else { best })
    }

    fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|x| (key(&x), x)).max_by(|a, b| Ord::cmp(&a.0, &b.0))?.1)
    }

    fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|x| (key(&x), x)).min_by(|a, b| Ord::cmp(&a.0, &b.0))?.1)
    }

    fn eq<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        let mut other = other.into_iter();
        for x in self {
            if !pull(&mut other, false).is_some_and(|y| x == y) {
                return false;
            }
        }
        pull(&mut other, false).is_none()
    }

    fn ne<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        !Iterator::eq(self, other)
    }

    fn partial_cmp<I: IntoIterator>(self, other: I) -> Option<Ordering>
    where
        Self::Item: PartialOrd<I::Item>,
    {
        adaptors::compared(self, other.into_iter(), |x, y| PartialOrd::partial_cmp(&x, &y))
    }

    fn cmp<I: IntoIterator<Item = Self::Item>>(self, other: I) -> Ordering
    where
        Self: Sized,
        Self::Item: Ord,
    {
        adaptors::compared(self, other.into_iter(), |x, y| Some(Ord::cmp(&x, &y)))
            .unwrap_or(Ordering::Equal)
    }

    fn lt<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_lt)
    }

    fn le<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_le)
    }

    fn gt<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_gt)
    }

    fn ge<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_ge)
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| a <= b)
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(mut self, mut in_order: F) -> bool {
        let Some(mut last) = pull(&mut self, false) else { return true };
        self.all(|x| {
            let holds = in_order(&last, &x);
            last = x;
            holds
        })
    }

    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }

    fn rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        if !is_counted(&self) {
            return pretend(directed(self, true));
        }
        let (any, last) = extent(&self);
        counted(any, last, move |k| at(&self, last - k))
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "assertion failed: step != 0");
        let step = step.max(1);
        if !is_counted(&self) {
            return pretend(adaptors::stepping(self, step));
        }
        let (any, last) = extent(&self);
        counted(any, last / step, move |k| at(&self, distance(step, k)))
    }

    fn skip(self, n: usize) -> Skip<Self> {
        if !is_counted(&self) {
            return pretend(adaptors::skipping(self, n));
        }
        let (any, last) = extent(&self);
        counted(any & (n <= last), last - n, move |k| at(&self, n + k))
    }

    fn take(self, n: usize) -> Take<Self> {
        if !is_counted(&self) {
            return pretend(adaptors::taking(self, n));
        }
        let (any, last) = extent(&self);
        counted(any & (n != 0), last.min(n - 1), move |k| at(&self, k))
    }

    fn enumerate(self) -> Enumerate<Self> {
        if !is_counted(&self) {
            return pretend(adaptors::enumerating(self));
        }
        let (any, last) = extent(&self);
        counted(any, last, move |k| (k, at(&self, k)))
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        let other = other.into_iter();
        if !(is_counted(&self) & is_counted(&other)) {
            return pretend(adaptors::zipping(self, other));
        }
        let ((any, last), (any_other, last_other)) = (extent(&self), extent(&other));
        counted(any & any_other, last.min(last_other), move |k| (at(&self, k), at(&other, k)))
    }

    fn copied<'a, T: 'a + Copy>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        if !is_counted(&self) {
            return pretend(self.map(|x| *x));
        }
        let (any, last) = extent(&self);
        counted(any, last, move |k| *at(&self, k))
    }

    fn cloned<'a, T: 'a + Clone>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        if !is_counted(&self) {
            return pretend(self.map(T::clone));
        }
        let (any, last) = extent(&self);
        counted(any, last, move |k| T::clone(at(&self, k)))
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, change: F) -> Map<Self, F> {
        adaptor(
            (self, change),
            |(inner, change), body, back| {
                for x in directed(inner, back) {
                    give(body, change(x));
                }
            },
            |(inner, _)| length(inner),
        )
    }

    fn inspect<F: FnMut(&Self::Item)>(self, mut look: F) -> Inspect<Self, F> {
        pretend(self.map(move |x| {
            look(&x);
            x
        }))
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, keeps: P) -> Filter<Self, P> {
        adaptor(
            (self, keeps),
            |(inner, keeps), body, back| {
                for x in directed(inner, back) {
                    if keeps(&x) {
                        give(body, x);
                    }
                }
            },
            |_| 0,
        )
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, change: F) -> FilterMap<Self, F> {
        adaptor(
            (self, change),
            |(inner, change), body, back| {
                for x in directed(inner, back) {
                    if let Some(kept) = change(x) {
                        give(body, kept);
                    }
                }
            },
            |_| 0,
        )
    }

    fn map_while<B, P: FnMut(Self::Item) -> Option<B>>(self, change: P) -> MapWhile<Self, P> {
        adaptor(
            (self, change),
            |(inner, change), body, _| {
                for x in inner {
                    give(body, if let Some(kept) = change(x) { kept } else { break });
                }
            },
            |_| 0,
        )
    }

    fn scan<St, B, F: FnMut(&mut St, Self::Item) -> Option<B>>(
        self,
        mut state: St,
        mut step: F,
    ) -> Scan<Self, St, F> {
        pretend(self.map_while(move |x| step(&mut state, x)))
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, mut goes_on: P) -> TakeWhile<Self, P> {
        pretend(self.map_while(move |x| goes_on(&x).then_some(x)).fuse())
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, mut skips: P) -> SkipWhile<Self, P> {
        let mut has_begun = false;
        pretend(self.filter(move |x| {
            has_begun = has_begun || !skips(x);
            has_begun
        }))
    }

    fn fuse(self) -> Fuse<Self> {
        adaptor(
            (self, false),
            |(inner, is_over), body, back| {
                if !*is_over {
                    for x in directed(inner, back) {
                        give(body, x);
                    }
                    *is_over = true;
                }
            },
            |(inner, is_over)| if *is_over { 0 } else { length(inner) },
        )
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        pretend(adaptors::chaining(self.fuse(), other.into_iter().fuse()))
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        change: F,
    ) -> FlatMap<Self, U, F> {
        pretend(adaptors::flattening(self.map(change)))
    }

    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        pretend(adaptors::flattening(self))
    }

    fn peekable(self) -> Peekable<Self> {
        pretend(adaptors::peeking(self))
    }

    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        pretend(adaptors::cycling(self))
    }
}
