//! `closure!` on its own.

use usm::prelude::*;

use crate::support::best;

#[kernel]
fn apply<F: Closure<(i32,), Output = i32>>(f: F, after: i32, x: &mut i32) {
    *x = f.call((*x,)) + after;
}

/// Checks a closure against `expected`, in a kernel and on the host.
#[track_caller]
fn check(f: impl Closure<(i32,), Output = i32>, expected: impl Fn(i32) -> i32) {
    let (q, numbers) = (best(), [-7, 0, 3, 100]);
    let mut array = DeviceArray::from_slice(&q, &numbers).unwrap();
    q.launch(4, apply(f, 1, &mut array)).unwrap();
    assert_eq!(array.to_vec().unwrap(), numbers.map(|x| expected(x) + 1));
    assert_eq!(numbers.map(|x| f.call((x,))), numbers.map(expected));
}

#[function]
fn double<T: Number>(x: T) -> T {
    x + x
}

#[test]
fn a_name_may_be_a_generic_function_or_a_built_in_one() {
    check(closure!(double), |x| 2 * x);
    check(closure!(self::double::<i32>), |x| 2 * x);
    check(closure!(i32::abs), i32::abs);
}

#[test]
fn captures_of_mixed_sizes_arrive_whole() {
    const BASE: i32 = 1000;
    for negate in [false, true] {
        let (small, wide, table, point) = (3u8, 1i64 << 40, [5i16, 6, 7], Vec2::new(0.5f32, 4.0));
        let f = closure!(|x: i32| -> i32 {
            if negate {
                return -x;
            }
            let small = small as i32 + table[x as usize % 3] as i32;
            BASE + small * (wide >> 39) as i32 + double(point.y) as i32
        });
        check(f, |x| if negate { -x } else { 1014 + 2 * table[x as usize % 3] as i32 });
    }
}

#[test]
fn a_closure_captures_another_in_generic_code() {
    fn twice<T: Number>(
        f: impl Closure<(T,), Output = T>,
        by: T,
    ) -> impl Closure<(T,), Output = T> {
        closure!(move |x: T| f.call((f.call((x,)),)) * by)
    }
    let step = 4;
    check(twice(closure!(|x| x + step), 3), |x| (x + 8) * 3);
}
