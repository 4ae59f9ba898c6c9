//! Makes one number of any value, so that many expressions can share a kernel.

use std::cmp::Ordering;

use usm::prelude::*;

#[function]
pub(crate) trait Digest {
    fn digest(&self) -> u64;
}

#[function]
pub(crate) fn digest(value: impl Digest) -> u64 {
    Digest::digest(&value)
}

#[function]
fn mixed(first: u64, second: u64) -> u64 {
    (first.rotate_left(23) ^ second).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

/// The digest of all that an iterator gives.
#[function]
pub(crate) fn drained<T: Digest>(elements: impl IntoIterator<Item = T>) -> u64 {
    let mut all = 7;
    for element in elements {
        all = mixed(all, digest(element));
    }
    all
}

macro_rules! digests {
    ($([$($generics:tt)*] $($ty:ty),* => |$this:pat_param| $digest:expr;)*) => {$(
        digests!(@each [$($generics)*] [$($ty),*] $this, $digest);
    )*};
    (@each $generics:tt [$($ty:ty),*] $this:pat_param, $digest:expr) => {
        $(digests!(@one $generics $ty, $this, $digest);)*
    };
    (@one [$($generics:tt)*] $ty:ty, $this:pat_param, $digest:expr) => {
        #[function]
        impl<$($generics)*> Digest for $ty {
            fn digest(&self) -> u64 {
                let $this = self;
                $digest
            }
        }
    };
}

digests! {
    [] bool, u8, u16, u32, usize, i8, i16, i32, i64, isize, Ordering => |x| *x as u64;
    [] u64 => |x| *x;
    [] () => |()| 3;
    [] f32 => |x| if x.is_nan() { 1 } else { x.to_bits().into() };
    [] f16, bf16 => |x| digest(x.to_f32());
    [T: Digest] &T, &mut T => |x| T::digest(x);
    [T: Digest] &[T], &mut [T] => |x| drained(x.iter());
    [T: Digest, const N: usize] [T; N] => |x| drained(x);
    [T: Digest] Option<T> => |x| x.as_ref().map_or(5, |held| mixed(1, digest(held)));
    [T: Digest, E: Digest] Result<T, E> => |x| match x {
        Ok(held) => mixed(2, digest(held)),
        Err(held) => mixed(3, digest(held)),
    };
    [A: Digest, B: Digest] (A, B) => |(a, b)| mixed(digest(a), digest(b));
    [A: Digest, B: Digest, C: Digest] (A, B, C) => |(a, b, c)| digest((a, (b, c)));
    [T: Digest + Number] Vec2<T>, Vec3<T>, Vec4<T> => |x| digest(x.to_array());
}

/// Defines cases that each compute some expressions for the numbers below 64, on the device and on the
/// host, and name the first that differs.
macro_rules! same_as_core {
    ($(fn $name:ident($x:ident) { $(let $pattern:pat = $value:expr;)* [$($each:expr,)*] })*) => {$(
        fn $name(q: &Queue) -> usm::Result<()> {
            const TEXTS: &[&str] = &[$(stringify!($each)),*];

            #[function]
            fn compute($x: u32) -> [u64; TEXTS.len()] {
                $(let $pattern = $value;)*
                [$($crate::kernels::library::digest($each)),*]
            }

            #[kernel]
            fn apply(item: Item, output: &mut [u64; TEXTS.len()]) {
                *output = compute(item.id()[0] as u32);
            }

            for (found, x) in $crate::support::output_of!(q, 64, 64, |out| apply(out)).into_iter().zip(0..) {
                for ((found, expected), text) in found.into_iter().zip(compute(x)).zip(TEXTS) {
                    assert_eq!(found, expected, "`{text}`, where {} is {x}", stringify!($x));
                }
            }
            Ok(())
        }
    )*};
}

pub(crate) use same_as_core;
