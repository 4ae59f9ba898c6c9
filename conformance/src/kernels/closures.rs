//! Closures, and functions as values.

#![allow(clippy::redundant_closure_call, reason = "a call of each kind is tried")]

use usm::prelude::*;

use super::library::{drained, same_as_core};
use crate::support::output_of;

cases! {
    captures, closures_as_arguments_and_results, functions_as_values, nested_functions,
    a_closure_macro_has_operators_before_it_has_types,
}

#[function]
fn twice<T>(value: T, mut change: impl FnMut(T) -> T) -> T {
    let once = change(value);
    change(once)
}

#[function]
fn later<F, T>(make: F) -> T
where
    F: FnOnce() -> T,
{
    make()
}

#[function]
fn counter(mut count: u32) -> impl FnMut() -> u32 {
    move || {
        count += 1;
        count
    }
}

#[function]
fn composed<A, B, C>(first: impl Fn(A) -> B, second: impl Fn(B) -> C) -> impl Fn(A) -> C {
    move |value| second(first(value))
}

#[function]
fn evens(values: &[u32]) -> impl Iterator<Item = u32> {
    values.iter().copied().filter(|value| value % 2 == 0)
}

#[function]
fn halved(x: u32) -> u32 {
    x / 2
}

#[function]
fn applied(change: fn(u32) -> u32, x: u32) -> u32 {
    change(x)
}

same_as_core! {
    fn captures(x) {
        [
            { let add = |y| x + y; add(1) * add(2) },
            { let mut sum = 0; let mut add = |y| sum += y; add(x); add(2); sum },
            { let mut own = x; let mut bump = move || { own += 1; own }; (bump(), bump(), own) },
            { let mut pair = (x, 1); let mut bump = || pair.0 += 1; pair.1 = 5; bump(); pair },
            { let mut all = [x; 6]; let mut clear = |at: u32| all[at as usize % 6] = 0; clear(x); all },
            { let (a, b) = (x, 9); let mut at = &a; let first = { let at = at; move || *at }; at = &b; (first(), *at) },
            { let outer = |y: u32| (|z: u32| x + y * z)(3); outer(2) },
            (|(a, b): (u32, u32), &c: &u32| { if a > 9 { return b; } c })((x, 1), &2),
            (|| Some(x.checked_sub(9)? + 1))(),
            { let mut first = counter(x); first(); let mut second = counter(first()); (first(), second()) },
        ]
    }

    fn closures_as_arguments_and_results(x) {
        [
            twice(x, |y| y * 3),
            twice((x, 1.5f32), |(n, f)| (n + 1, f * f)),
            { let mut calls = 0; (twice(x, |y| { calls += 1; y + calls }), calls) },
            { let mut next = counter(x); (later(&mut next), later(next)) },
            composed(|y: u32| y as f32 * 0.5, |f| f > 9.0)(x),
            drained(evens(&[x, 2, x / 2]).map(|y| y + 1)),
        ]
    }

    fn functions_as_values(x) {
        [
            twice(x, halved),
            twice(x as f32, f32::floor),
            [x, 3].map(u64::from),
            [x, 9].into_iter().fold(0, u32::max),
            [x, 9].into_iter().map(Some).next_back(),
            { let change = halved; change(x) },
            applied(halved, x) + applied(|y| y + 1, x),
            { let change: fn(u32) -> u32 = if x < 9 { halved } else { u32::count_ones }; change(x) },
        ]
    }

    fn nested_functions(x) {
        [{
            const STEP: u32 = 3;
            fn stepped<T: Number>(value: T) -> T {
                value + T::cast(STEP)
            }
            fn both(x: u32) -> (u32, f32) {
                (stepped(x), stepped(0.5))
            }
            both(x)
        },]
    }
}

fn a_closure_macro_has_operators_before_it_has_types(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn apply<F: Closure<(Vec2<f32>, Vec2<f32>), Output = Vec2<f32>>>(f: F, out: &mut Vec2<f32>) {
        *out = f.call((Vec2::new(1.0, 2.0), Vec2::new(8.0, 4.0)));
    }

    let found = output_of!(q, 1, 1, |out| apply(
        closure!(|a, b| if a == b { a } else { b - a * 3.0 }),
        out
    ));
    assert_eq!(found, [Vec2::new(5.0, -2.0)]);
    Ok(())
}
