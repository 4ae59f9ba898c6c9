//! What is spelt alike is not taken for the same, and what is spelt apart not for different.

#![allow(clippy::unneeded_struct_pattern, reason = "that spelling is tested")]

use usm::prelude::*;

use crate::support::{expect_error, output_of, ramp, same_as_rust};

cases! {
    a_fragment_keeps_its_grouping, hygiene_keeps_names_apart, a_raw_name_is_the_same_name,
    a_capital_does_not_make_a_constructor, a_message_is_shown_as_it_is_written,
    a_variant_may_have_braces,
}

/// Defines a case from a body that a macro has written.
macro_rules! with_fragments {
    ($x:ident, $sum:expr, $negative:expr, $range:pat, $statement:stmt) => {
        same_as_rust! {
            fn a_fragment_keeps_its_grouping($x: u32) -> [u32; 4] {
                $statement
                assert_eq!(2 * $sum, 2 * $x + 4);
                let matched = if let &$range = &$x { 1 } else { 0 };
                [$x * $sum, $sum.pow(2), $negative.unsigned_abs(), matched]
            }
        }
    };
}

with_fragments!(x, x + 2, -3i32, 3..=9, let x = x + 1);

macro_rules! with_names {
    ($x:ident, $a:ident, $label:lifetime) => {
        same_as_rust! {
            fn hygiene_keeps_names_apart($x: u32) -> [u32; 3] {
                let (a, $a) = ($x + 1, $x * 10);
                let mut rounds = 0;
                'outer: for _ in 0..3 {
                    $label: for step in 0..4 {
                        rounds += 1;
                        if step == $x % 3 {
                            continue 'outer;
                        } else if step == 1 {
                            break $label;
                        }
                    }
                    rounds += 100;
                }
                [a, $a, rounds]
            }
        }
    };
}

with_names!(x, a, 'outer);

#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Token {
    r#type: u32,
    r#size: u32,
}

#[function]
#[expect(non_snake_case, reason = "it looks like a constructor")]
fn Double(value: u32) -> u32 {
    value * 2
}

same_as_rust! {
    fn a_raw_name_is_the_same_name(x: u32) -> u32 {
        let r#value = x;
        let value = value + 1;
        let Token { r#type, size } = Token { r#type: r#value, size: 3 };
        r#type.r#pow(2) + Token { r#type, r#size }.size
    }

    fn a_capital_does_not_make_a_constructor(x: u32) -> u32 {
        Double(x)
    }
}

fn a_message_is_shown_as_it_is_written(q: &Queue) -> usm::Result<()> {
    #[kernel]
    fn check(x: &u32, out: &mut u32) {
        assert!(*x != 1, "{0} is odd", *x);
        *out = *x;
    }

    let input = DeviceArray::from_slice(q, &ramp(2))?;
    let run = || Ok(output_of!(q, 2, 2, |out| check(&input, out)));
    let error: usm::Result<_> = run();
    let shown = error.as_ref().err().map(ToString::to_string).unwrap_or_default();
    // The host formats it, and a device has no values to show.
    assert!(shown.contains("1 is odd") || shown.contains("{0} is odd"), "{shown}");
    expect_error(error, ErrorKind::KernelFault, &[]);
    Ok(())
}

same_as_rust! {
    fn a_variant_may_have_braces(x: u32) -> [u32; 3] {
        let (half, result) = (x.checked_sub(32), if x < 9 { Ok(x) } else { Err(x) });
        let held = if let Some { 0: held } = half { held } else { 99 };
        [held, matches!(half, None {}).into(), matches!(result, Err { .. }).into()]
    }
}
