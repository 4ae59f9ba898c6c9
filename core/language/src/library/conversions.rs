//! `core::convert`, `Clone` and `Default`.

use usm_macros::library;

#[library(core::convert)]
trait From<T> {
    fn from(value: T) -> Self;
}

#[library(core::convert)]
trait Into<T> {
    fn into(self) -> T;
}

#[library(core::convert)]
trait TryFrom<T> {
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

#[library(core::convert)]
trait TryInto<T> {
    fn try_into(self) -> Result<T, Self::Error>;
}

#[library(core::convert)]
trait AsRef<T: ?Sized> {
    fn as_ref(&self) -> &T;
}

#[library(core::convert)]
trait AsMut<T: ?Sized> {
    fn as_mut(&mut self) -> &mut T;
}

#[library(core::convert)]
fn identity<T>(value: T) -> T {
    value
}

#[library(core::clone)]
trait Clone {
    fn clone(&self) -> Self;

    fn clone_from(&mut self, source: &Self) {
        *self = Clone::clone(source);
    }
}

#[library(core::default)]
trait Default {
    fn default() -> Self;
}
