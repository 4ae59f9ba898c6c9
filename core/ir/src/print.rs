//! What kernels print on a device: they write the numbers, and the host formats them as Rust does.
//!
//! A command's kernels share one buffer of 32-bit words:
//!
//! | Words | Hold |
//! |---|---|
//! | 0 | how many words the records have taken |
//! | 1, 2 | the low and the high half of the number of records that found no room |
//! | from 4 | the records: the launch's step, the number of its [`Site`], and then the values |
//!
//! A value takes one word, or two if it has 64 bits. A record is kept if it starts within
//! `ROOM`, and the buffer goes on far enough for the longest to end.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use half::f16;

use crate::Scalar;

/// The size of the buffer.
pub const BYTES: usize = 4 << 20;

/// The part of it that has to start as zeros.
pub const HEADER_BYTES: usize = 4 * HEADER;

/// The words before the first record.
pub const HEADER: usize = 4;

/// The most values of one `print!`.
pub const MOST_VALUES: usize = 1024;

/// The words in which a record may start.
pub const ROOM: usize = BYTES / 4 - HEADER - (2 + 2 * MOST_VALUES);

/// Formats the values of one `print!`. The macro writes it, with the user's own format string.
pub type Format = fn(&[Printed]) -> String;

/// What a [`Format`] returns.
pub fn text(line: fmt::Arguments<'_>, end: &str) -> String {
    format!("{line}{end}")
}

/// One `print!` of a kernel.
#[derive(Clone, Debug)]
pub struct Site {
    /// What makes its text.
    pub format: Format,
    /// The types of its values.
    pub types: Arc<[Scalar]>,
}

/// A number or a truth value, which formats as one of its own type does.
#[derive(Clone, Copy)]
pub struct Printed(Scalar, u64);

impl Printed {
    /// The value as a width or a precision, within what `std` accepts.
    pub fn count(self) -> usize {
        self.1.min(u16::MAX.into()) as usize
    }
}

macro_rules! formats {
    ($($name:ident { $($ty:ident $convert:expr;)* })*) => {$(
        impl fmt::$name for Printed {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                formats!(@match $name self f {
                    I8 |x| x as i8; I16 |x| x as i16; I32 |x| x as i32; I64 |x| x as i64;
                    $($ty $convert;)*
                })
            }
        }
    )*};
    (@match $name:ident $self:ident $f:ident { $($ty:ident $convert:expr;)* }) => {{
        fn apply<T>(convert: fn(u64) -> T, bits: u64) -> T {
            convert(bits)
        }
        match $self.0 {
            $(Scalar::$ty => fmt::$name::fmt(&apply($convert, $self.1), $f),)*
            // It has no sign, since rustc has refused any other type that lacks this trait.
            _ => fmt::$name::fmt(&$self.1, $f),
        }
    }};
}

fn half(bits: u64) -> f16 {
    f16::from_bits(bits as u16)
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

formats! {
    Display { Bool |x| x != 0; F16 half; F32 single; F64 f64::from_bits; }
    Debug { Bool |x| x != 0; F16 half; F32 single; F64 f64::from_bits; }
    LowerExp { F16 half; F32 single; F64 f64::from_bits; }
    UpperExp { F16 half; F32 single; F64 f64::from_bits; }
    LowerHex { F16 half; }
    UpperHex { F16 half; }
    Binary { F16 half; }
    Octal { F16 half; }
}

/// The host's copy of a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a>(pub &'a [u32]);

impl Buffer<'_> {
    /// How many calls of `print!` found it full.
    pub fn lost(self) -> u64 {
        u64::from(self.0[2]) << 32 | u64::from(self.0[1])
    }

    /// The text of its records. `site` finds the site with a step and a number.
    pub fn text(self, site: impl Fn(u32, u32) -> Option<Site>) -> String {
        let (end, mut at, mut text) =
            (HEADER + ROOM.min(self.0[0] as usize), HEADER, String::new());
        while at < end
            && let Some(Site { format, types }) = site(self.0[at], self.0[at + 1])
        {
            at += 2;
            let value = |&ty: &Scalar| {
                let words = &self.0[at..][..ty.bytes().div_ceil(4)];
                at += words.len();
                Printed(ty, words.iter().rfold(0, |high, &low| high << 32 | u64::from(low)))
            };
            text += &format(&Vec::from_iter(types.iter().map(value)));
        }
        text
    }
}
