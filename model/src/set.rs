//! Small sets of steps.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The number of a step, which also names what the step makes: an array, a gate, a command, a
/// guard or a recording.
pub type Id = usize;

/// Only steps below this may make something. The rest of a [`Set`] is left for other uses.
pub(crate) const IDS: usize = 120;

/// A set of numbers below 128.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Set(u128);

impl Set {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u128::MAX);

    pub(crate) const fn of(id: Id) -> Self {
        Self(1 << id)
    }

    pub(crate) fn has(self, id: Id) -> bool {
        self.meets(Self::of(id))
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub(crate) fn insert(&mut self, id: Id) {
        *self |= Self::of(id);
    }

    pub(crate) fn remove(&mut self, id: Id) {
        *self = *self - Self::of(id);
    }

    /// The members, in rising order.
    pub(crate) fn iter(mut self) -> impl Iterator<Item = Id> {
        std::iter::from_fn(move || {
            let id = (!self.is_empty()).then(|| self.0.trailing_zeros() as Id)?;
            self.remove(id);
            Some(id)
        })
    }

    pub(crate) fn filter(self, mut keep: impl FnMut(Id) -> bool) -> Self {
        self.iter().filter(|&id| keep(id)).collect()
    }
}

impl FromIterator<Id> for Set {
    fn from_iter<I: IntoIterator<Item = Id>>(ids: I) -> Self {
        ids.into_iter().fold(Self::NONE, |set, id| set | Self::of(id))
    }
}

impl BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Set {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Set {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Set {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
