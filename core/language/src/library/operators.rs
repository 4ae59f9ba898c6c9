//! The operators' traits, for calls such as `Add::add`; and the operators of `core::num`'s wrappers.

use std::num::{Saturating, Wrapping};
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

use usm_macros::library;

use super::integers::Integer;
use super::primitives::{rounded, total, with_term};

macro_rules! binary {
    ($($trait:ident $method:ident $op:tt,)*) => {$(
        #[library(core::ops)]
        trait $trait<Rhs> {
            fn $method(self, other: Rhs) -> Self::Output {
                self $op other
            }
        }
    )*};
}

binary! {
    Add add +, Sub sub -, Mul mul *, Div div /, Rem rem %,
    BitAnd bitand &, BitOr bitor |, BitXor bitxor ^, Shl shl <<, Shr shr >>,
}

#[library(core::ops)]
trait Neg {
    fn neg(self) -> Self::Output {
        -self
    }
}

#[library(core::ops)]
trait Not {
    fn not(self) -> Self::Output {
        !self
    }
}

#[library(core::iter)]
trait Sum<A> {
    fn sum<I: Iterator<Item = A>>(terms: I) -> Self {
        rounded(terms.fold(total(-0.0), |sum, term| with_term(sum, term, false)))
    }
}

#[library(core::iter)]
trait Product<A> {
    fn product<I: Iterator<Item = A>>(factors: I) -> Self {
        rounded(factors.fold(total(1.0), |product, factor| with_term(product, factor, true)))
    }
}

/// Each row has an operator, its assignment, and what it gives for the numbers `a` and `b` inside.
macro_rules! wrapped {
    ($wrapper:ident: $($trait:ident $method:ident $assigns:ident $assign:ident |$a:ident, $b:ident| $value:expr;)*) => {$(
        wrapped!(@ $wrapper, $trait $method $assigns $assign, $wrapper<T>, $wrapper($b), $a, $value);

        #[library]
        impl<T: Integer> $assigns<T> for $wrapper<T> {
            fn $assign(&mut self, $b: T) {
                let $a = self.0;
                self.0 = $value;
            }
        }
    )*};
    (@ $wrapper:ident, $trait:ident $method:ident $assigns:ident $assign:ident, $right:ty, $other:pat, $a:ident, $value:expr) => {
        #[library]
        impl<T: Integer> $trait<$right> for $wrapper<T> {
            fn $method(self, $other: $right) -> Self {
                let $a = self.0;
                $wrapper($value)
            }
        }

        #[library]
        impl<T: Integer> $assigns<$right> for $wrapper<T> {
            fn $assign(&mut self, $other: $right) {
                let $a = self.0;
                self.0 = $value;
            }
        }
    };
}

wrapped! { Wrapping:
    Add add AddAssign add_assign |a, b| a.wrapping_add(b);
    Sub sub SubAssign sub_assign |a, b| a.wrapping_sub(b);
    Mul mul MulAssign mul_assign |a, b| a.wrapping_mul(b);
    Div div DivAssign div_assign |a, b| a.wrapping_div(b);
    Rem rem RemAssign rem_assign |a, b| a.wrapping_rem(b);
    BitAnd bitand BitAndAssign bitand_assign |a, b| a & b;
    BitOr bitor BitOrAssign bitor_assign |a, b| a | b;
    BitXor bitxor BitXorAssign bitxor_assign |a, b| a ^ b;
}

wrapped!(@ Wrapping, Shl shl ShlAssign shl_assign, usize, by, a, a.wrapping_shl(by as u32));
wrapped!(@ Wrapping, Shr shr ShrAssign shr_assign, usize, by, a, a.wrapping_shr(by as u32));

wrapped! { Saturating:
    Add add AddAssign add_assign |a, b| a.saturating_add(b);
    Sub sub SubAssign sub_assign |a, b| a.saturating_sub(b);
    Mul mul MulAssign mul_assign |a, b| a.saturating_mul(b);
    Div div DivAssign div_assign |a, b| a.saturating_div(b);
}

#[library]
impl<T: Integer> Neg for Wrapping<T> {
    fn neg(self) -> Self {
        Wrapping(self.0.wrapping_neg())
    }
}

#[library]
impl<T: Integer> Not for Wrapping<T> {
    fn not(self) -> Self {
        Wrapping(!self.0)
    }
}
