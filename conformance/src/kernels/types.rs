//! Structs and enums with `#[kernel_type]`.

use std::cmp::Ordering;

use usm::prelude::*;

use super::library::same_as_core;
use crate::support::output_of;

cases! {
    enums, derives, structs_that_borrow, generic_types, tables, an_enum_is_an_argument,
}

#[kernel_type]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
enum Figure {
    Circle(f32),
    Box {
        width: u8,
        is_open: bool,
    },
    #[default]
    Dot,
}

#[function]
impl Figure {
    const UNIT: Self = Self::Circle(1.0);

    fn numbered(x: u32) -> Self {
        match x % 3 {
            0 => Self::Circle(x as f32 / 9.0),
            1 => Self::Box { width: x as u8 / 8, is_open: x > 30 },
            _ => Self::Dot,
        }
    }

    fn size(&self) -> f32 {
        match *self {
            Self::Circle(radius) => radius,
            Self::Box { width, is_open: false } => width.into(),
            Self::Box { .. } | Self::Dot => 0.0,
        }
    }

    fn grow(&mut self) {
        match self {
            Self::Circle(radius) => *radius += 1.0,
            Self::Box { width, .. } if *width < 3 => *width += 1,
            other => *other = Self::UNIT,
        }
    }

    fn describe(&self) -> String {
        format!("{self:?}")
    }
}

#[kernel_type]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i8)]
enum Level {
    High = 7,
    Higher,
    Low = -3,
}

const LEVELS: [Level; 3] = [Level::High, Level::Low, Level::Higher];

#[kernel_type]
#[derive(Clone, Default, PartialEq, PartialOrd)]
struct Settings {
    is_on: bool,
    weight: u64,
    figure: Figure,
    limit: Option<u8>,
}

#[kernel_type]
struct Cursor<'a, T> {
    rest: &'a [T],
    taken: &'a mut u32,
}

#[function]
impl<T: Copy> Cursor<'_, T> {
    fn pop(&mut self) -> Option<T> {
        let (first, rest) = self.rest.split_first()?;
        (self.rest, *self.taken) = (rest, *self.taken + 1);
        Some(*first)
    }
}

#[kernel_type]
struct Stack<T, const N: usize> {
    items: [Option<T>; N],
    len: usize,
}

#[function]
impl<T: Copy, const N: usize> Stack<T, N> {
    fn new() -> Self {
        Self { items: [None; N], len: 0 }
    }

    fn push(&mut self, item: T) -> Result<(), Full> {
        *self.items.get_mut(self.len).ok_or(Full)? = Some(item);
        self.len += 1;
        Ok(())
    }

    fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        self.items[self.len].take()
    }
}

#[kernel_type]
#[derive(Debug)]
struct Full;

#[kernel_type]
enum Either<L, R> {
    Left(L),
    Right(R),
}

#[function]
fn joined<L, R, T>(either: Either<L, R>, left: impl Fn(L) -> T, right: impl Fn(R) -> T) -> T {
    match either {
        Either::Left(held) => left(held),
        Either::Right(held) => right(held),
    }
}

static PRIMES: [u16; 20] =
    [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71];
const WEIGHTS: &[f32] = &[0.25, 0.5, 0.25];
const FIGURES: [(Figure, bool); 2] =
    [(Figure::Box { width: 4, is_open: false }, true), (Figure::UNIT, false)];

same_as_core! {
    fn enums(x) {
        let figure = Figure::numbered(x);
        let level = LEVELS[x as usize % 3];
        [
            figure.size(),
            { let mut own = figure; own.grow(); own.size() },
            matches!(figure, Figure::Box { is_open: true, .. }),
            if let Figure::Circle(radius) = figure && radius > 2.0 { radius } else { 0.0 },
            (x > 3).then_some(x as f32).map(Figure::Circle).unwrap_or_default().size(),
            level as i8,
            level as u64,
            match level { Level::Low => 1, Level::High | Level::Higher => 2 },
        ]
    }

    fn derives(x) {
        let (figure, other) = (Figure::numbered(x), Figure::numbered(x / 2));
        let settings = Settings { is_on: x > 9, figure, ..Default::default() };
        [
            figure == other,
            figure.partial_cmp(&other),
            figure == Figure::default(),
            LEVELS[x as usize % 3].max(Level::High) as i8,
            LEVELS[x as usize % 3].cmp(&Level::High) == Ordering::Less,
            settings.clone() == Settings::default(),
            settings < Settings { is_on: true, figure: other, limit: Some(1), weight: 0 },
        ]
    }

    fn structs_that_borrow(x) {
        let values = [x, 2, 3];
        [{
            let mut taken = 0;
            let mut cursor = Cursor { rest: &values[..x as usize % 4], taken: &mut taken };
            (cursor.pop(), cursor.pop(), taken)
        },]
    }

    fn generic_types(x) {
        [
            {
                let mut stack = Stack::<(u32, bool), 3>::new();
                let fits = (0..x % 5).try_for_each(|k| stack.push((k, k == 1))).is_ok();
                (fits, stack.pop(), stack.pop())
            },
            joined(if x < 9 { Either::Left(x) } else { Either::Right(0.5f32) }, |n| n as f32, f32::recip),
        ]
    }

    fn tables(x) {
        [
            PRIMES[x as usize % PRIMES.len()],
            PRIMES.iter().position(|&prime| u32::from(prime) > x),
            WEIGHTS.iter().zip(x..).map(|(weight, at)| weight * at as f32).sum::<f32>(),
            FIGURES[x as usize % 2].0.size(),
            b"0123456789abcdef"[x as usize % 16],
        ]
    }
}

fn an_enum_is_an_argument(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn measure(figure: Figure, size: &mut f32) {
        *size = figure.size();
    }

    for figure in (3..6).map(Figure::numbered).chain([FIGURES[0].0]) {
        assert_eq!(
            output_of!(q, 1, 1, |out| measure(figure, out)),
            [figure.size()],
            "{}",
            figure.describe()
        );
    }
    Ok(())
}
