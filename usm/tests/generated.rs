//! Kernels as long as those that programs write, on an ordinary thread.

use usm::Result;
use usm::prelude::*;

/// Gives the macro `$then` the tokens that follow, doubled once for each mark in the brackets.
macro_rules! doubled {
    ($then:ident $x:ident [] $($code:tt)*) => { $then!($x $($code)*); };
    ($then:ident $x:ident [$_:tt $($marks:tt)*] $($code:tt)*) => {
        doubled!($then $x [$($marks)*] $($code)* $($code)*);
    };
}

macro_rules! one_expression {
    ($x:ident $($terms:tt)*) => {
        #[kernel]
        fn polynomial($x: f32, out: &mut f32) {
            *out = $x $($terms)*;
        }
    };
}

// 10,240 terms. Clippy gets five, since checking them all takes half a minute.
#[cfg(clippy)]
doubled!(one_expression x [] + 0.5 * x + 1.5 * x - x + x * x + 2.0);
#[cfg(not(clippy))]
doubled!(one_expression x [. . . . . . . . . . .] + 0.5 * x + 1.5 * x - x + x * x + 2.0);

#[test]
fn a_sum_has_ten_thousand_terms() -> Result<()> {
    let q = Queue::new(&Device::select("opencl").or_else(|_| Device::best())?)?;
    let mut out = DeviceArray::zeroed(&q, 1)?;
    q.launch(1, polynomial(2.0, &mut out))?;
    assert_eq!(out.to_vec()?, [2.0 + 2048.0 * 8.0]);
    Ok(())
}
