//! `Result` and `ControlFlow`.

use std::ops::ControlFlow;
use std::result::{Iter, IterMut};

use usm_macros::library;

use super::primitives::{insist, pretend};

#[library]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool;
    fn is_err(&self) -> bool;
    fn unwrap(self) -> T;
    fn unwrap_or(self, default: T) -> T;

    fn expect(self, text: &str) -> T {
        self.ok().expect(text)
    }

    fn unwrap_err(self) -> E {
        self.err().expect("called `unwrap_err` on an `Ok`")
    }

    fn expect_err(self, text: &str) -> E {
        insist(self.is_err(), text);
        self.err().unwrap()
    }

    fn is_ok_and<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.ok().is_some_and(test)
    }

    fn is_err_and<F: FnOnce(E) -> bool>(self, test: F) -> bool {
        self.err().is_some_and(test)
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Result<U, E> {
        match self {
            Ok(value) => Ok(change(value)),
            Err(error) => Err(error),
        }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        self.ok().map_or(default, change)
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, change: F) -> U {
        match self {
            Ok(value) => change(value),
            Err(error) => default(error),
        }
    }

    fn map_err<F, O: FnOnce(E) -> F>(self, change: O) -> Result<T, F> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(change(error)),
        }
    }

    fn inspect<F: FnOnce(&T)>(self, look: F) -> Result<T, E> {
        if let Ok(value) = &self {
            look(value);
        }
        self
    }

    fn inspect_err<F: FnOnce(&E)>(self, look: F) -> Result<T, E> {
        if let Err(error) = &self {
            look(error);
        }
        self
    }

    fn iter(&self) -> Iter<'_, T> {
        pretend(self.as_ref().ok().into_iter())
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        pretend(self.as_mut().ok().into_iter())
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, next: F) -> Result<U, E> {
        match self {
            Ok(value) => next(value),
            Err(error) => Err(error),
        }
    }

    fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        self.or_else(|_| other)
    }

    fn or_else<F, O: FnOnce(E) -> Result<T, F>>(self, other: O) -> Result<T, F> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => other(error),
        }
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, make: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => make(error),
        }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }
}

#[library]
impl<'a, T: 'a, E> Result<&'a T, E> {
    fn copied(self) -> Result<T, E>
    where
        T: Copy,
    {
        self.map(|value| *value)
    }

    fn cloned(self) -> Result<T, E>
    where
        T: Clone,
    {
        self.map(T::clone)
    }
}

#[library]
impl<T, E> Result<Option<T>, E> {
    fn transpose(self) -> Option<Result<T, E>> {
        match self {
            Ok(value) => value.map(Ok),
            Err(error) => Some(Err(error)),
        }
    }
}

#[library]
impl<T, E> Result<Result<T, E>, E> {
    fn flatten(self) -> Result<T, E> {
        self.and_then(|inner| inner)
    }
}

#[library]
impl<B, C> ControlFlow<B, C> {
    fn is_break(&self) -> bool {
        matches!(self, ControlFlow::Break(_))
    }

    fn is_continue(&self) -> bool {
        !self.is_break()
    }

    fn break_value(self) -> Option<B> {
        if let ControlFlow::Break(value) = self { Some(value) } else { None }
    }

    fn continue_value(self) -> Option<C> {
        if let ControlFlow::Continue(value) = self { Some(value) } else { None }
    }
}
