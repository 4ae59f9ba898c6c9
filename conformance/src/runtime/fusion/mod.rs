//! Launches that run as one kernel, which nothing but the statistics may show.

mod order;
mod results;

use std::fmt::Debug;

use usm::Result;
use usm::prelude::*;

pub(crate) fn cases(list: &mut Vec<crate::Case>) {
    results::cases(list);
    order::cases(list);
}

#[kernel]
fn square(x: &f32, y: &mut f32) {
    *y = *x * *x;
}

#[kernel]
fn shift(by: f32, x: &f32, y: &mut f32) {
    *y = *x + by;
}

#[kernel]
fn scale(by: f32, y: &mut f32) {
    *y *= by;
}

#[kernel]
fn look_up(table: &[f32], index: &u32, y: &mut f32) {
    *y = table[*index as usize];
}

/// Values whose sum depends on the order of its terms.
fn uneven(len: usize) -> Vec<f32> {
    (0..len).map(|i| (i as f32 * 0.37).sin() * (1 + i % 19) as f32).collect()
}

fn bits(array: &(impl Input<f32> + ?Sized), q: &Queue) -> Result<Vec<u32>> {
    let mut values = vec![0.0; array.len()];
    q.download(array, &mut values)?;
    Ok(values.into_iter().map(f32::to_bits).collect())
}

/// Runs `program` without fusion and with it, and returns the result, which has to be the same.
/// With fusion, exactly `operations` have to be fused, and `bytes` of temporaries never stored.
#[track_caller]
fn compare<T: Debug + PartialEq>(
    q: &Queue,
    [operations, bytes]: [usize; 2],
    program: impl Fn(&Queue) -> Result<T>,
) -> Result<T> {
    let counted = |q: Queue| {
        let before = q.device().statistics();
        let (result, after) = (program(&q)?, q.device().statistics());
        let counts = [
            after.fused_operations - before.fused_operations,
            after.elided_bytes - before.elided_bytes,
        ];
        Ok::<_, usm::Error>((result, counts.map(|count| count as usize)))
    };
    let (apart, none) = counted(Queue::builder(q.device()).fusion(false).build()?)?;
    assert_eq!(none, [0, 0]);
    let mut seen = Vec::new();
    // A busy machine may stall this thread for long enough that a chain is cut.
    while seen.last() != Some(&[operations, bytes]) {
        assert!(
            seen.len() < 8,
            "fused and elided were {seen:?}, and not {:?}",
            [operations, bytes]
        );
        let (fused, counts) =
            counted(usm::__private::fusing_eagerly(Queue::builder(q.device())).build()?)?;
        assert!(
            fused == apart,
            "fused, it gave {:.2000}\nand not {:.2000}",
            format!("{fused:?}"),
            format!("{apart:?}")
        );
        seen.push(counts);
    }
    Ok(apart)
}
