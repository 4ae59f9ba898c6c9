//! Work-groups for the oracle, with the names of `usm`'s and none of their code.
//!
//! Each work-item is a future. A group's are polled in turn, and all reach the same operations, so
//! one turn of each is a barrier.

#![allow(dead_code, reason = "a small set of seeds does not use it all")]

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use usm::{Combine, Int};

use crate::inputs::GROUP;

const SUB_GROUP: usize = 32;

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
        Combine::Min if b < a => b,
        Combine::Max if b > a => b,
        _ => a,
    }
}

fn total<T: Int>(how: Combine, values: &[T]) -> T {
    let identity = match how {
        Combine::Add => T::ZERO,
        Combine::Mul => T::ONE,
        Combine::Min => T::MAX,
        _ => T::MIN,
    };
    values.iter().fold(identity, |all, &value| combine(how, all, value))
}

/// What the members of a work-group share.
pub(crate) struct Group {
    id: usize,
    tile: [Shared<i32>; GROUP],
    offered: [RefCell<Box<dyn Any>>; GROUP],
}

impl Group {
    pub(crate) fn new(id: usize) -> Self {
        let offered = std::array::from_fn(|_| RefCell::new(Box::new(()) as _));
        Self { id, tile: std::array::from_fn(|_| Shared::default()), offered }
    }

    pub(crate) fn member(&self, member: usize) -> NdItem<'_> {
        NdItem { group: self, member, first: 0, end: GROUP }
    }
}

/// A work-item of a kernel.
pub(crate) type Work<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// Runs the members of one work-group to their ends.
pub(crate) fn run(mut members: Vec<Work<'_>>) {
    let context = &mut Context::from_waker(Waker::noop());
    while !members.is_empty() {
        members.retain_mut(|member| member.as_mut().poll(context).is_pending());
    }
}

/// A member of a work-group, among all of them or among its sub-group.
#[derive(Clone, Copy)]
pub(crate) struct NdItem<'a> {
    group: &'a Group,
    member: usize,
    first: usize,
    end: usize,
}

impl<'a> NdItem<'a> {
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

    pub(crate) async fn barrier(self) {
        let mut waited = false;
        poll_fn(
            |_| if std::mem::replace(&mut waited, true) { Poll::Ready(()) } else { Poll::Pending },
        )
        .await;
    }

    /// The value of each member.
    async fn gather<T: Copy + 'static>(self, value: T) -> Vec<T> {
        self.group.offered[self.member].replace(Box::new(value));
        self.barrier().await;
        let offered = self.group.offered[self.first..self.end].iter();
        let all = offered
            .map(|each| *each.borrow().downcast_ref().expect("all offer one type"))
            .collect();
        self.barrier().await;
        all
    }

    pub(crate) async fn reduce<T: Int>(self, value: T, how: Combine) -> T {
        total(how, &self.gather(value).await)
    }

    pub(crate) async fn inclusive_scan<T: Int>(self, value: T, how: Combine) -> T {
        total(how, &self.gather(value).await[..=self.lane()])
    }

    pub(crate) async fn exclusive_scan<T: Int>(self, value: T, how: Combine) -> T {
        total(how, &self.gather(value).await[..self.lane()])
    }

    pub(crate) async fn broadcast<T: Copy + 'static>(self, value: T, from: usize) -> T {
        self.gather(value).await[from]
    }

    pub(crate) async fn any(self, condition: bool) -> bool {
        self.gather(condition).await.contains(&true)
    }

    pub(crate) async fn all(self, condition: bool) -> bool {
        !self.gather(condition).await.contains(&false)
    }

    pub(crate) async fn shuffle<T: Copy + 'static>(self, value: T, from: usize) -> T {
        self.gather(value).await.get(from).copied().unwrap_or(value)
    }

    pub(crate) async fn shuffle_xor<T: Copy + 'static>(self, value: T, mask: usize) -> T {
        self.shuffle(value, self.lane() ^ mask).await
    }

    pub(crate) async fn shuffle_up<T: Copy + 'static>(self, value: T, delta: usize) -> T {
        self.shuffle(value, self.lane().wrapping_sub(delta)).await
    }

    pub(crate) async fn shuffle_down<T: Copy + 'static>(self, value: T, delta: usize) -> T {
        self.shuffle(value, self.lane() + delta).await
    }
}
