//! What ranges have beside being iterators.

use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

use usm_macros::library;

use super::primitives::pretend;

/// The fields of a `RangeInclusive`, which are private to `core`.
struct Inclusive<T> {
    start: T,
    end: T,
    exhausted: bool,
}

macro_rules! contains {
    ($($range:ident |$this:ident, $item:ident| $holds:expr;)*) => {$(
        #[library]
        impl<T: PartialOrd> $range<T> {
            fn contains<U: ?Sized + PartialOrd<T>>(&self, $item: &U) -> bool
            where
                T: PartialOrd<U>,
            {
                let $this = self;
                $holds
            }
        }
    )*};
}

contains! {
    Range |range, item| (range.start <= *item) & (*item < range.end);
    RangeFrom |range, item| range.start <= *item;
    RangeTo |range, item| *item < range.end;
    RangeToInclusive |range, item| *item <= range.end;
    RangeInclusive |range, item| !fields(range).exhausted & (*range.start() <= *item) & (*item <= *range.end());
}

#[library]
fn fields<T>(range: &RangeInclusive<T>) -> &Inclusive<T> {
    pretend(range)
}

#[library]
impl<T: PartialOrd> Range<T> {
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[library]
impl<T> RangeInclusive<T> {
    fn new(start: T, end: T) -> RangeInclusive<T> {
        start..=end
    }

    fn start(&self) -> &T {
        &fields(self).start
    }

    fn end(&self) -> &T {
        &fields(self).end
    }

    fn into_inner(self) -> (T, T) {
        (super::primitives::read(self.start()), super::primitives::read(self.end()))
    }

    fn is_empty(&self) -> bool
    where
        T: PartialOrd,
    {
        fields(self).exhausted | !(self.start() <= self.end())
    }
}
