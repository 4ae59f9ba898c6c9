//! Work-groups for the oracle, with the names of `usm`'s and none of their code.
//!
//! Each work-item is a future. A team goes on once all its members wait at one place in the source. If
//! no team can, the oracle panics.

#![allow(dead_code, reason = "a small set of seeds does not use it all")]

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::panic::{Location, panic_any};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use usm::{Combine, Int, Vec2};

use crate::inputs::GROUP;

const SUB_GROUP: usize = 32;

/// How the oracle's panic and the host's start, if a barrier is missed.
pub(crate) const ABSENCE: &str = "only some work-items";

/// A cell for a program with one thread.
#[derive(Default)]
pub(crate) struct Shared<T: Copy>(pub(crate) Cell<T>);

impl<T: Int> Shared<T> {
    pub(crate) fn get(&self) -> T {
        self.0.get()
    }

    pub(crate) fn set(&self, value: T) {
        self.0.set(value);
    }

    pub(crate) fn fetch_add(&self, value: T) -> T {
        self.0.replace(self.get().wrapping_add(value))
    }

    pub(crate) fn fetch_sub(&self, value: T) -> T {
        self.0.replace(self.get().wrapping_sub(value))
    }

    pub(crate) fn fetch_min(&self, value: T) -> T {
        self.0.replace(combine(Combine::Min, self.get(), value))
    }

    pub(crate) fn fetch_max(&self, value: T) -> T {
        self.0.replace(combine(Combine::Max, self.get(), value))
    }

    pub(crate) fn fetch_xor(&self, value: T) -> T {
        self.0.replace(self.get() ^ value)
    }
}

fn combine<T: Int>(how: Combine, a: T, b: T) -> T {
    match how {
        Combine::Add => a.wrapping_add(b),
        Combine::Mul => a.wrapping_mul(b),
        Combine::And => a & b,
        Combine::Or => a | b,
        Combine::Xor => a ^ b,
        Combine::Min if b < a => b,
        Combine::Max if b > a => b,
        _ => a,
    }
}

/// What teams combine.
pub(crate) trait Term: Copy + 'static {
    fn total(how: Combine, values: &[Self]) -> Self;
}

macro_rules! terms {
    ($($ty:ty),*) => {$(
        impl Term for $ty {
            fn total(how: Combine, values: &[Self]) -> Self {
                let identity = match how {
                    Combine::Mul => 1,
                    Combine::Min => Self::MAX,
                    Combine::Max => Self::MIN,
                    Combine::And => !0,
                    _ => 0,
                };
                values.iter().fold(identity, |all, &value| combine(how, all, value))
            }
        }
    )*};
}

terms!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl Term for bool {
    fn total(how: Combine, values: &[Self]) -> Self {
        u8::total(how, &Vec::from_iter(values.iter().map(|&value| u8::from(value)))) != 0
    }
}

impl<T: Term> Term for Vec2<T> {
    fn total(how: Combine, values: &[Self]) -> Self {
        let (xs, ys): (Vec<_>, Vec<_>) = values.iter().map(|value| (value.x, value.y)).unzip();
        Self { x: T::total(how, &xs), y: T::total(how, &ys) }
    }
}

/// The first member of a team, the end of its members, and where in the source they are to meet.
type Meeting = (usize, usize, &'static Location<'static>);

/// What the members of a work-group share.
pub(crate) struct Group {
    id: usize,
    tile: [Shared<i32>; GROUP],
    offered: [RefCell<Box<dyn Any>>; GROUP],
    waiting: [Cell<Option<Meeting>>; GROUP],
}

impl Group {
    pub(crate) fn new(id: usize) -> Self {
        let offered = std::array::from_fn(|_| RefCell::new(Box::new(()) as _));
        Self {
            id,
            tile: std::array::from_fn(|_| Shared::default()),
            offered,
            waiting: [const { Cell::new(None) }; GROUP],
        }
    }

    pub(crate) fn member(&self, member: usize) -> NdItem<'_> {
        NdItem { group: self, member, first: 0, end: GROUP }
    }

    /// Runs its members to their ends.
    pub(crate) fn run(&self, mut members: Vec<Work<'_>>) {
        let context = &mut Context::from_waker(Waker::noop());
        loop {
            members.retain_mut(|member| member.as_mut().poll(context).is_pending());
            if members.is_empty() {
                return;
            }
            let is_full = |&meeting @ (first, end, _): &Meeting| {
                self.waiting[first..end].iter().all(|own| own.get() == Some(meeting))
            };
            let Some((first, end, _)) = self.waiting.iter().filter_map(Cell::get).find(is_full)
            else {
                panic_any(ABSENCE)
            };
            self.waiting[first..end].iter().for_each(|own| own.set(None));
        }
    }
}

/// A work-item of a kernel.
pub(crate) type Work<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// A member of a work-group, among all of them or among its sub-group.
#[derive(Clone, Copy)]
pub(crate) struct NdItem<'a> {
    group: &'a Group,
    member: usize,
    first: usize,
    end: usize,
}

impl<'a> NdItem<'a> {
    pub(crate) fn strided(self, len: usize) -> impl Iterator<Item = usize> {
        (self.global_id()[0]..len).step_by(crate::case::ITEMS)
    }

    pub(crate) fn global_id(self) -> [usize; 1] {
        [self.group.id * GROUP + self.member]
    }

    pub(crate) fn local_id(self) -> [usize; 1] {
        [self.lane()]
    }

    pub(crate) fn group_id(self) -> [usize; 1] {
        [self.group.id]
    }

    pub(crate) fn tile(self) -> &'a [Shared<i32>; GROUP] {
        &self.group.tile
    }

    pub(crate) fn sub_group(self) -> Self {
        let first = self.member / SUB_GROUP * SUB_GROUP;
        Self { first, end: GROUP.min(first + SUB_GROUP), ..self }
    }

    fn lane(self) -> usize {
        self.member - self.first
    }

    async fn wait(self, at: &'static Location<'static>) {
        let own = &self.group.waiting[self.member];
        own.set(Some((self.first, self.end, at)));
        poll_fn(|_| if own.get().is_some() { Poll::Pending } else { Poll::Ready(()) }).await;
    }

    #[track_caller]
    pub(crate) fn barrier(self) -> impl Future<Output = ()> {
        self.wait(Location::caller())
    }

    /// What `choose` makes of the values of all members.
    #[track_caller]
    fn gather<T: Copy + 'static, R>(
        self,
        value: T,
        choose: impl FnOnce(&[T]) -> R,
    ) -> impl Future<Output = R> {
        let at = Location::caller();
        async move {
            self.group.offered[self.member].replace(Box::new(value));
            self.wait(at).await;
            let offered = self.group.offered[self.first..self.end].iter();
            let all: Vec<T> = offered
                .map(|each| *each.borrow().downcast_ref().expect("all offer one type"))
                .collect();
            self.wait(at).await;
            choose(&all)
        }
    }
}

/// Each is a method, and what it makes of the values of `all` members.
macro_rules! operations {
    (|$this:ident, $all:ident| $(
        $name:ident $([$($generics:tt)*])? ($value:ident: $ty:ty $(, $other:ident: $other_ty:ty)?) -> $result:ty = $body:expr;
    )*) => {
        impl NdItem<'_> {$(
            #[track_caller]
            pub(crate) fn $name $(<$($generics)*>)? ($this, $value: $ty $(, $other: $other_ty)?) -> impl Future<Output = $result> {
                $this.gather($value, move |$all| $body)
            }
        )*}
    };
}

operations! { |self, all|
    reduce[T: Term](own: T, how: Combine) -> T = T::total(how, all);
    inclusive_scan[T: Term](own: T, how: Combine) -> T = T::total(how, &all[..=self.lane()]);
    exclusive_scan[T: Term](own: T, how: Combine) -> T = T::total(how, &all[..self.lane()]);
    broadcast[T: Copy + 'static](own: T, from: usize) -> T = all[from];
    any(own: bool) -> bool = all.contains(&true);
    all(own: bool) -> bool = !all.contains(&false);
    ballot(own: bool) -> u64 = mask(all, true);
    match_any[T: Int](own: T) -> u64 = mask(all, own);
    shuffle[T: Copy + 'static](own: T, from: usize) -> T = *all.get(from).unwrap_or(&own);
    shuffle_xor[T: Copy + 'static](own: T, bits: usize) -> T = *all.get(self.lane() ^ bits).unwrap_or(&own);
    shuffle_up[T: Copy + 'static](own: T, by: usize) -> T = *all.get(self.lane().wrapping_sub(by)).unwrap_or(&own);
    shuffle_down[T: Copy + 'static](own: T, by: usize) -> T = *all.get(self.lane() + by).unwrap_or(&own);
}

fn mask<T: PartialEq>(all: &[T], wanted: T) -> u64 {
    all.iter().rfold(0, |mask, value| 2 * mask + u64::from(*value == wanted))
}
