//! Rust as people write it, against rustc's own results.

#![allow(clippy::all, reason = "the point is the unusual spelling")]

use usm::prelude::*;

use crate::support::same_as_rust;

cases! {
    shadowing_and_blocks, destructuring, matching, options, labelled_loops, ranges, iterators,
    sub_slices, references, chosen_references, order_of_evaluation, literals_take_their_inferred_types, constants,
    names_that_c_reserves, a_macros_variables_stay_its_own,
}

const LIMIT: u32 = 40;
const SQUARES: [u32; 12] = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121];
const PAIRS: [(u8, f32); 3] = [(1, 0.5), (2, -0.25), (3, 8.0)];
const ROWS: &[[i16; 2]] = &[[1, -2], [3, -4], [i16::MIN, 6]];
const WEIGHTS: [f32; 9] = [0.1, -0.0, f32::INFINITY, 1e-40, f32::MAX, 2.5, -7.0, 1e10, 3.0];
const FALLBACK: Option<(u32, bool)> = Some((5, true));

same_as_rust! {
    fn shadowing_and_blocks(x: u32) -> [u32; 3] {
        let x = x + 1;
        let y = {
            let x = x * 2;
            x + 1
        };
        let z;
        if x > 9 { z = 1 } else { z = y }
        let unit = ();
        let () = unit;
        [x, y, z + if x % 2 == 0 { 10 } else if x % 3 == 0 { 20 } else { 30 }]
    }

    fn destructuring(x: u32) -> [u32; 4] {
        let ((mut a, _), [mut b, .., c]) = ((x, 0.5f32), [x + 1, 0, 0, x + 2]);
        (a, b) = (b, a);
        [a, _] = [a + c, 7];
        let nested = [[x, 1], [2, 3]];
        let [[d, _], row] = nested;
        let (.., last) = (1u8, 2i64, d + row[x as usize % 2]);
        [a, b, c, last]
    }

    fn matching(x: u32) -> [i32; 5] {
        let by_range = match x {
            0 => -1,
            1 | 3 | 5 => -2,
            LIMIT => -3,
            n @ 2..10 if n % 2 == 0 => n as i32,
            10..=19 => 100,
            50.. => 200,
            _ => 300,
        };
        let by_pair = match (x % 3, x % 5) {
            (0, n) | (n, 0) if n > 1 => n as i32,
            (0, _) | (_, 0) => -5,
            (1, n @ (1 | 2)) => 10 * n as i32,
            (a, b) => (a * b) as i32,
        };
        let by_sign = match x as i32 - 32 {
            i32::MIN..=-20 => 1,
            -19..0 => 2,
            0 => 3,
            _ => 4,
        };
        let by_float = match x as f32 * 0.5 {
            0.5 => 1,
            2.0..4.0 => 2,
            _ => 3,
        };
        [by_range, by_pair, by_sign, by_float, matches!((x > 3, x as u8), (true, b'0'..=b'9' | 7)) as i32]
    }

    fn options(x: u32) -> [u32; 6] {
        let mut best = None;
        for i in 0..x % 7 {
            if let Some(known) = best && known > i * 3 % 5 {
                continue;
            }
            best = Some(i * 3 % 5);
        }
        let Some(less) = x.checked_sub(3) else { return [9; 6] };
        let mut rest = Some(x);
        let mut steps = 0;
        while let Some(n) = rest {
            rest = n.checked_sub(10);
            steps += 1;
        }
        if let Some(inner) = &mut best {
            *inner += 1;
        }
        let parsed: Result<u32, u8> = if x % 2 == 0 { Ok(x) } else { Err(1) };
        let either = match parsed {
            Ok(n) => n,
            Err(code) => code as u32,
        };
        let looked_up = SQUARES.get(x as usize).copied().unwrap_or(1000);
        [best.unwrap_or(77), less, steps, either, looked_up, (best == Some(4)) as u32 + 2 * best.is_none() as u32]
    }

    fn labelled_loops(x: u32) -> [u32; 3] {
        let mut count = 0;
        'rows: for i in 0..8 {
            for j in 0..8 {
                if j > i {
                    continue 'rows;
                }
                if i * j > x {
                    break 'rows;
                }
                count += 1;
            }
        }
        let mut n = x + 1;
        let mut steps = 0;
        let collatz = loop {
            if n == 1 {
                break steps;
            }
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        };
        let early = 'search: {
            while steps > 0 {
                steps -= 1;
                if steps == 11 {
                    break 'search 1;
                }
            }
            2
        };
        [count, collatz, early]
    }

    fn ranges(x: u32) -> [i64; 7] {
        let mut h = [0i64; 7];
        for i in 250..=250u8.saturating_add(x as u8) { h[0] = h[0] * 3 + i as i64 }
        for i in (0..x % 9).rev() { h[1] = h[1] * 3 + i as i64 }
        for i in (-128i8..127).step_by(x as usize * 5 + 30) { h[2] = h[2] * 3 + i as i64 }
        for i in (1..=x as u16).step_by(7).rev() { h[3] = h[3] * 3 + i as i64 }
        for i in (0..x).rev().step_by(9) { h[4] = h[4] * 3 + i as i64 }
        for i in u64::MAX - 2..=u64::MAX { h[5] += (i % 10) as i64 }
        for i in x.. {
            if i % 5 == 0 { break }
            h[6] += 1 + (10..20).contains(&i) as i64;
        }
        h
    }

    fn iterators(x: u32) -> [u32; 4] {
        let mut values = [0; 20];
        for (i, value) in values.iter_mut().enumerate() { *value = i as u32 * x % 11 }
        let mut h = [0; 4];
        for (&a, b) in values.iter().zip(SQUARES) { h[0] = h[0] * 3 + a + b }
        for (i, value) in values.iter().copied().enumerate().skip(x as usize % 25).take(3).rev() { h[1] = h[1] * 50 + i as u32 + value }
        for value in &mut values { *value += 1 }
        for value in &values[15..] { h[2] += value }
        for (key, weight) in PAIRS { h[3] += key as u32 * (weight * 4.0) as u32 }
        h
    }

    fn sub_slices(x: u32) -> [u32; 5] {
        let mut values = SQUARES;
        let middle = &mut values[x as usize % 4..=8];
        middle.swap(0, 2);
        let (low, high) = middle.split_at_mut(2);
        low.fill(high[0] + x);
        let shape = match &values[..x as usize % 4] {
            [] => 0,
            [only] => *only + 1,
            [first, rest @ .., last] => first + last + rest.len() as u32,
        };
        let tail = &values[x as usize % 13..];
        [values[2], values[3], shape, tail.is_empty() as u32, *tail.last().unwrap_or(&7) + tail.first().copied().unwrap_or(0)]
    }

    fn references(x: u32) -> [u32; 4] {
        let (mut a, mut b) = (1, 2);
        let chosen = if x % 2 == 0 { &mut a } else { &mut b };
        *chosen += x;
        let mut cursor = &SQUARES[0];
        for i in 0..x as usize % 12 {
            cursor = &SQUARES[i];
        }
        let twice = &&a;
        let once: &u32 = twice;
        let mut pair = (a, [b; 2]);
        let (ref mut first, ref second) = pair;
        *first += second[1];
        [**twice + once, b, *cursor.max(&9), pair.0]
    }

    fn chosen_references(x: u32) -> [u32; 4] {
        let (mut a, mut b, mut row) = (x, 30, [0; 3]);
        *(&mut a).min(&mut b) += 100;
        row.copy_from_slice(&SQUARES[x as usize % 9..][..3]);
        let (mut previous, mut steps) = (&0, 0);
        for value in &row {
            let larger = value.max(&4);
            steps = steps * 100 + (*larger - *previous);
            previous = larger;
        }
        [a, b, steps, *SQUARES.get(x as usize).unwrap_or(&7)]
    }

    fn order_of_evaluation(x: u32) -> [u32; 5] {
        let (mut i, mut values) = (0, [0; 3]);
        values[{ i += 1; i }] = { i += 1; i as u32 + x } * 0 + { i -= 1; i as u32 };
        let mut y = x;
        let sum = y + { y += 5; y };
        y += { y = 100; 1 };
        let mut calls = 0;
        let _ = x > 10 && { calls += 1; x > 20 } || { calls += 10; true };
        [values[1], values[2], sum, y.max({ y = 0; 3 }) + y, calls]
    }

    fn literals_take_their_inferred_types(x: u32) -> [u64; 5] {
        let mut wide = 1;
        wide <<= x % 50;
        let narrow = 200;
        let wrapped = u8::wrapping_add(narrow, x as u8 + 50);
        let third = 1.0 / 3.0;
        let single: f32 = third;
        [wide, wrapped as u64, 3_000_000_000 as u64 ^ -1i8 as u64, single.to_bits() as u64, (!0 as u16 as u64) + size_of::<[u16; 3]>() as u64]
    }

    fn constants(x: u32) -> [i32; 5] {
        use std::f32::consts::PI;
        const SCALE: f32 = 2.0 * PI;
        let (i, (key, weight)) = (x as usize, PAIRS[x as usize % 3]);
        let Some((fallback, true)) = FALLBACK else { unreachable!() };
        [
            (weight * SCALE) as i32 + key as i32,
            ROWS[i % ROWS.len()][i % 2] as i32,
            WEIGHTS[i % 9].to_bits() as i32,
            fallback as i32 + const { 6 * 7 },
            i32::MIN + x as i32,
        ]
    }

    fn names_that_c_reserves(x: u32) -> u32 {
        let (float, global, int, half, r#for, größe, _, min) = (x, 1, 2, 3, 4, 5, 6, 7);
        float + global + int + half + r#for + größe + min
    }
}

macro_rules! with_a_decoy {
    ($name:ident, $x:ident, $value:expr) => {
        same_as_rust! {
            fn $name($x: u32) -> u32 {
                let x = 1000;
                x + $value
            }
        }
    };
}

with_a_decoy!(a_macros_variables_stay_its_own, x, x * 2);
