//! Bytes, and slices of them, as ASCII.

use usm_macros::library;

macro_rules! ascii {
    ($($name:ident $pattern:pat,)*) => {
        #[library]
        impl u8 {$(
            fn $name(&self) -> bool {
                matches!(*self, $pattern)
            }
        )*}
    };
}

ascii! {
    is_ascii 0..=127,
    is_ascii_digit b'0'..=b'9',
    is_ascii_hexdigit b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F',
    is_ascii_lowercase b'a'..=b'z',
    is_ascii_uppercase b'A'..=b'Z',
    is_ascii_alphabetic b'a'..=b'z' | b'A'..=b'Z',
    is_ascii_alphanumeric b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z',
    is_ascii_whitespace b' ' | b'\t' | b'\n' | 12 | b'\r',
    is_ascii_punctuation b'!'..=b'/' | b':'..=b'@' | b'['..=b'`' | b'{'..=b'~',
    is_ascii_graphic b'!'..=b'~',
    is_ascii_control 0..=31 | 127,
}

#[library]
impl u8 {
    fn to_ascii_uppercase(&self) -> u8 {
        if self.is_ascii_lowercase() { *self - 32 } else { *self }
    }

    fn to_ascii_lowercase(&self) -> u8 {
        if self.is_ascii_uppercase() { *self + 32 } else { *self }
    }

    fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }

    fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }

    fn eq_ignore_ascii_case(&self, other: &u8) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }
}

#[library]
impl [u8] {
    fn is_ascii(&self) -> bool {
        self.iter().all(u8::is_ascii)
    }

    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len()
            && self.iter().zip(other).all(|(a, b)| u8::eq_ignore_ascii_case(a, b))
    }

    fn make_ascii_uppercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_uppercase);
    }

    fn make_ascii_lowercase(&mut self) {
        self.iter_mut().for_each(u8::make_ascii_lowercase);
    }

    fn trim_ascii_start(&self) -> &[u8] {
        &self[self.iter().position(|byte| !byte.is_ascii_whitespace()).unwrap_or(self.len())..]
    }

    fn trim_ascii_end(&self) -> &[u8] {
        &self
            [..self.iter().rposition(|byte| !byte.is_ascii_whitespace()).map_or(0, |last| last + 1)]
    }

    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}
