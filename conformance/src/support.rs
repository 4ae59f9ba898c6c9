//! Kernels and checks that many cases share.

use std::fmt::Debug;

use usm::prelude::*;

#[kernel]
pub(crate) fn increment(y: &mut u32) {
    *y += 1;
}

#[kernel]
pub(crate) fn add(x: &u32, y: &mut u32) {
    *y += *x;
}

#[kernel]
pub(crate) fn fail(y: &mut u32) {
    assert!(*y == u32::MAX, "failed on purpose");
}

/// Whether `USM_CONFORMANCE_SMALL` is set, for a driver that interprets kernels.
pub fn is_small() -> bool {
    std::env::var_os("USM_CONFORMANCE_SMALL").is_some_and(|value| !value.is_empty())
}

/// The size of a heavy case: `small` if [`is_small`], and otherwise `full`.
pub(crate) fn sized<T>(full: T, small: T) -> T {
    if is_small() { small } else { full }
}

pub(crate) fn ramp(len: usize) -> Vec<u32> {
    (0..len as u32).collect()
}

/// Checks that `result` is an error of this kind, whose message has all of `words`.
#[track_caller]
pub(crate) fn expect_error<T: Debug>(result: usm::Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.expect_err("an error");
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is not in: {error}");
    }
}

/// Checks that a launch of one work-item is `Unsupported`, with all of `words` and the caller's file.
#[track_caller]
pub(crate) fn expect_refusal(q: &Queue, call: Call<'_>, words: &[&str]) -> usm::Result<()> {
    expect_error(
        q.launch(1, call),
        ErrorKind::Unsupported,
        &[words, &[std::panic::Location::caller().file()]].concat(),
    );
    Ok(())
}

/// Launches `$call` over `$range`, with `$out` bound to a zeroed array of `$len` elements, and returns
/// what that array then holds.
macro_rules! output_of {
    ($q:expr, $range:expr, $len:expr, |$out:ident| $call:expr) => {{
        let mut array = DeviceArray::zeroed($q, $len)?;
        let $out = &mut array;
        $q.launch($range, $call)?;
        array.to_vec()?
    }};
}

pub(crate) use output_of;

/// Defines cases that each call a function on the numbers below 64, on the device and as plain
/// Rust, and compare the results.
macro_rules! same_as_rust {
    ($(fn $name:ident($x:ident: u32) -> $result:ty $body:block)*) => {$(
        fn $name(q: &Queue) -> usm::Result<()> {
            fn plain($x: u32) -> $result $body

            #[function]
            fn compute($x: u32) -> $result $body

            #[kernel]
            fn apply(input: &u32, output: &mut $result) {
                *output = compute(*input);
            }

            let numbers = $crate::support::ramp(64);
            let input = DeviceArray::from_slice(q, &numbers)?;
            let results = $crate::support::output_of!(q, 64, 64, |out| apply(&input, out));
            assert_eq!(results, numbers.into_iter().map(plain).collect::<Vec<_>>());
            Ok(())
        }
    )*};
}

pub(crate) use same_as_rust;
