//! `Option`, and the methods of `bool` that make one.

use std::option::{Iter, IterMut};

use usm_macros::library;

use super::primitives::{insist, piece, pretend};

#[library]
impl bool {
    fn then_some<T>(self, value: T) -> Option<T>;

    fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }
}

#[library]
impl<T> Option<T> {
    fn is_some(&self) -> bool;
    fn is_none(&self) -> bool;
    fn unwrap(self) -> T;
    fn unwrap_or(self, default: T) -> T;

    unsafe fn unwrap_unchecked(self) -> T {
        self.unwrap()
    }

    fn expect(self, text: &str) -> T {
        insist(self.is_some(), text);
        self.unwrap()
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        if let Some(value) = self { test(value) } else { false }
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        if let Some(value) = self { test(value) } else { true }
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_deref(&self) -> Option<&T::Target>
    where
        T: std::ops::Deref,
    {
        if let Some(value) = self { Some(&**value) } else { None }
    }

    fn as_deref_mut(&mut self) -> Option<&mut T::Target>
    where
        T: std::ops::DerefMut,
    {
        if let Some(value) = self { Some(&mut **value) } else { None }
    }

    fn as_slice(&self) -> &[T] {
        piece(std::slice::from_ref(held(self)), 0, usize::from(self.is_some()))
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        pretend(self.as_slice())
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, make: F) -> T {
        if let Some(value) = self { value } else { make() }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        if let Some(value) = self { value } else { T::default() }
    }

    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Option<U> {
        if let Some(value) = self { Some(change(value)) } else { None }
    }

    fn inspect<F: FnOnce(&T)>(self, look: F) -> Option<T> {
        if let Some(value) = &self {
            look(value);
        }
        self
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        if let Some(value) = self { change(value) } else { default }
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, change: F) -> U {
        if let Some(value) = self { change(value) } else { default() }
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error) }
    }

    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }

    fn iter(&self) -> Iter<'_, T> {
        pretend(self.as_ref().into_iter())
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        pretend(self.as_mut().into_iter())
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, next: F) -> Option<U> {
        if let Some(value) = self { next(value) } else { None }
    }

    fn filter<P: FnOnce(&T) -> bool>(self, keeps: P) -> Option<T> {
        if self.as_ref().is_some_and(keeps) { self } else { None }
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> {
        if self.is_some() { self } else { other() }
    }

    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() == other.is_some() { None } else { self.or(other) }
    }

    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        held(self)
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert_with(T::default)
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, make: F) -> &mut T {
        if self.is_none() {
            *self = Some(make());
        }
        held(self)
    }

    fn take(&mut self) -> Option<T> {
        std::mem::replace(self, None)
    }

    fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, takes: P) -> Option<T> {
        if self.as_mut().is_some_and(takes) { self.take() } else { None }
    }

    fn replace(&mut self, value: T) -> Option<T> {
        std::mem::replace(self, Some(value))
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }
}

/// Where an option keeps its value, whether or not it has one.
#[library]
fn held<'a, T>(option: &Option<T>) -> &'a mut T;

#[library]
impl<T, U> Option<(T, U)> {
    fn unzip(self) -> (Option<T>, Option<U>) {
        if let Some((first, second)) = self { (Some(first), Some(second)) } else { (None, None) }
    }
}

macro_rules! of_references {
    ($($reference:ty),*) => {$(
        #[library]
        impl<'a, T: 'a> Option<$reference> {
            fn copied(self) -> Option<T>
            where
                T: Copy,
            {
                if let Some(value) = self { Some(*value) } else { None }
            }

            fn cloned(self) -> Option<T>
            where
                T: Clone,
            {
                if let Some(value) = self { Some(T::clone(value)) } else { None }
            }
        }
    )*};
}

of_references!(&'a T, &'a mut T);

#[library]
impl<T, E> Option<Result<T, E>> {
    fn transpose(self) -> Result<Option<T>, E> {
        if let Some(result) = self { result.map(Some) } else { Ok(None) }
    }
}

#[library]
impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}
