//! `core::mem` and `core::hint`. `size_of` and `align_of` are constants, which rustc computes.

use usm_macros::library;

use super::primitives::{default_like, read};

#[library(core::mem)]
fn replace<T>(place: &mut T, value: T) -> T {
    let old = read(place);
    *place = value;
    old
}

#[library(core::mem)]
fn swap<T>(first: &mut T, second: &mut T) {
    *second = std::mem::replace(first, read(second));
}

#[library(core::mem)]
fn take<T: Default>(place: &mut T) -> T {
    std::mem::replace(place, default_like(place))
}

#[library(core::mem)]
fn drop<T>(_value: T) {}

#[library(core::mem)]
fn forget<T>(_value: T) {}

#[library(core::mem)]
fn discriminant<T>(value: &T) -> std::mem::Discriminant<T>;

#[library(core::mem)]
fn size_of_val<T: ?Sized>(value: &T) -> usize;

#[library(core::hint)]
fn black_box<T>(value: T) -> T {
    value
}

#[library(core::hint)]
fn spin_loop() {}
