//! `Option`, `Result`, and the modules `cmp`, `mem`, `convert` and `cell`.

#![allow(clippy::all, reason = "each method is tried, whether or not another would be shorter")]

use std::cmp::{self, Ordering, Reverse};
use std::mem;

use usm::prelude::*;

use super::{drained, same_as_core};

cases! {
    options,
    changes_to_an_option,
    options_of_references,
    results,
    comparisons,
    memory_and_conversions,
}

same_as_core! {
    fn options(x) {
        let a = (x % 3 != 0).then_some(x);
        let b = (x % 4 != 0).then(|| x + 1);
        [
            a.is_some_and(|v| v > 9), a.is_none_or(|v| v > 9), a.unwrap_or_else(|| x + 7),
            a.unwrap_or_default(), a.or(Some(1)).expect("there is one"), a.map(|v| v as f32),
            a.map_or(9, |v| v + 1), a.map_or_else(|| x, |v| v + 1), a.ok_or(x), a.ok_or_else(|| x + 1),
            a.and(b), a.and_then(|v| v.checked_sub(9)), a.filter(|v| v % 2 == 0), a.or_else(|| b), a.xor(b),
            a.zip(b), a.zip(b).unzip(), a.map(|_| b).flatten(), a.map(|_| b.ok_or(x)).transpose(),
            a.as_ref().copied(), a.as_ref().cloned(), a.as_slice(), drained(a.iter()), a == b, a.cmp(&b),
            a.max(b), Option::from(x).or(a),
        ]
    }

    fn changes_to_an_option(x) {
        let a = (x % 3 != 0).then_some(x);
        let b = (x % 4 != 0).then(|| x + 1);
        [
            { let mut own = a; (own.take(), own) }, { let mut own = a; (own.take_if(|v| *v > 9), own) },
            { let mut own = a; (own.replace(4), own) }, { let mut own = a; *own.insert(4) += 1; own },
            { let mut own = a; *own.get_or_insert(4) += 1; own },
            { let mut own = a; *own.get_or_insert_with(|| x) += 1; own },
            { let mut own = a; *own.get_or_insert_default() += 1; own },
            { let mut own = b; own.as_mut().map(|v| *v += 1); own },
            { let mut own = b; own.iter_mut().for_each(|v| *v += 1); own },
            { let mut seen = 0; (b.inspect(|v| seen = *v), seen) },
        ]
    }

    fn options_of_references(x) {
        let (pair, other) = ((x, x + 1), x + 2);
        let of_a_field = if x % 3 == 0 { None } else { Some(&pair.1) };
        let of_two_fields = match x % 3 { 0 => Some(&pair.0), 1 => None, _ => Some(&pair.1) };
        let of_two_variables = match x % 3 { 0 => None, 1 => Some(&other), _ => Some(&pair.0) };
        [
            of_a_field.copied(), of_two_fields.copied(), of_two_variables.copied(),
            of_a_field.or(of_two_fields).copied(), of_a_field.filter(|v| **v > 9).copied(),
            { let mut own = pair; if let Some(p) = if x > 9 { Some(&mut own) } else { None } { p.1 += p.0 } own },
            {
                let (mut last, mut sum) = (None, 0);
                for round in 0..x % 5 {
                    sum += last.map_or(1, |v: &u32| *v);
                    last = if round % 2 == 0 { Some(&other) } else { None };
                }
                sum
            },
            {
                let mut sum = 0;
                for round in 0..x % 5 {
                    if let Some(total) = if round == 1 { None } else { Some(&mut sum) } { *total += x }
                }
                sum
            },
        ]
    }

    fn results(x) {
        let a = if x % 3 == 0 { Err(-1i8) } else { Ok(x) };
        let b = if x % 4 == 0 { Err(-2i8) } else { Ok(x + 1) };
        [
            a.is_ok_and(|v| v > 9), a.is_err_and(|e| e < 0), a.ok(), a.err(), a.as_ref().ok(),
            a.map(|v| v + 1), a.map_err(|e| e * 2), a.map_or(9, |v| v + 1),
            a.map_or_else(|e| e as u32, |v| v + 1), a.and(b), a.and_then(|_| b), a.or(b), a.or_else(|_| b),
            a.unwrap_or(7), a.unwrap_or_else(|e| e as u32), a.unwrap_or_default(),
            a.and(Err::<u32, i8>(4)).unwrap_err(), a.or(Ok::<u32, i8>(4)).expect("there is one"),
            a.map(|v| v.checked_sub(9)).transpose(), a.map(|_| b).flatten(), drained(a.iter()), a < b,
            { let mut seen = 0; (a.inspect_err(|e| seen = *e), seen) },
        ]
    }

    fn comparisons(x) {
        let (a, b) = ((x % 3, x % 2), (x % 4, 1));
        let order = (x % 3).cmp(&1);
        [
            cmp::min(a, b), cmp::max(x, 9), cmp::min_by_key(a, b, |pair| pair.0),
            cmp::max_by_key(a, b, |pair| pair.0), cmp::min_by(a, b, |a, b| a.0.cmp(&b.0)),
            cmp::max_by(a, b, |a, b| a.0.cmp(&b.0)), a.clamp((1, 0), (2, 0)), a.partial_cmp(&b),
            (a.le(&b), a.ne(&b)), Reverse(a) < Reverse(b),
            (1.0, 2.0).partial_cmp(&(1.0, 0.0 / (x % 2) as f32)),
            (order.is_lt(), order.is_ge(), order.is_ne()), order.reverse(), order.then(Ordering::Less),
            order.then_with(|| a.cmp(&b)), order as i32,
        ]
    }

    fn memory_and_conversions(x) {
        let wide = x as i64 * 9 - 200;
        [
            { let (mut a, mut b) = (x, 1); mem::swap(&mut a, &mut b); (a, b) },
            { let mut a = (x, true); (mem::take(&mut a), a) },
            { let mut a = x; (mem::replace(&mut a, 4), a) },
            mem::discriminant(&x.checked_sub(9)) == mem::discriminant(&None),
            (size_of::<[u16; 3]>(), size_of_val(&[x, x][..x as usize % 3]), align_of::<u64>()),
            u8::try_from(wide).ok(), i8::try_from(wide).is_ok(), usize::try_from(wide).unwrap_or(1),
            { let narrow: Result<u16, _> = wide.try_into(); narrow.ok() }, f32::from(x as u8),
            u64::from(x > 9), std::convert::identity(x),
            { let cell = std::cell::Cell::new(x); let add = || cell.set(cell.get() + 1); add(); (cell.replace(2), cell.take(), cell.into_inner()) },
        ]
    }
}
