//! Sums, multiples and norms of vectors.

use usm::blas::{Real, axpy, nrm2, scal};
use usm::prelude::*;

use crate::support::{array, assert_holds, best, has_f64, whole_numbers};

const LENGTHS: [usize; 7] = [0, 1, 255, 256, 257, 4099, 600_001];

fn combine<T: Real>(q: &Queue) {
    for len in LENGTHS {
        let (x, y) = (whole_numbers(1, len + 1), whole_numbers(2, len));
        let expected = Vec::from_iter((0..len).map(|i| T::cast(0.5 * (3.0 * x[i + 1] + y[i]))));
        let mut y = array(q, &y);
        axpy(q, T::cast(3), &array(q, &x).slice(1..), &mut y).unwrap();
        axpy(q, T::ZERO, &array(q, &vec![f32::NAN; len]), &mut y).unwrap();
        scal(q, T::cast(0.5), &mut y).unwrap();
        assert_holds(&y, &expected, len);
    }
}

#[test]
fn vectors_are_added_and_scaled() {
    let q = best(true);
    combine::<f32>(&q);
    if has_f64(&q) {
        combine::<f64>(&q);
    }
}

fn norm<T: Real>(q: &Queue, x: &[T]) -> T {
    nrm2(q, &DeviceArray::from_slice(q, x).unwrap()).unwrap().get().unwrap()
}

/// Scales the same numbers by each of some powers of two, which scales their norm exactly.
fn norms<T: Real>(q: &Queue, powers: impl Iterator<Item = i32>) {
    let check = |x: &[f32], scale: f64| {
        let exact = x.iter().map(|&x| f64::from(x * x)).sum::<f64>().sqrt();
        let found = norm(q, &Vec::from_iter(x.iter().map(|&x| T::cast(f64::from(x) * scale))));
        let error = (f64::cast(found) / scale - exact).abs();
        assert!(
            error <= 4.0 * f64::cast(T::EPSILON) * exact,
            "{found:?} for {} times {scale:e}",
            x.len()
        );
    };
    LENGTHS.into_iter().for_each(|len| check(&whole_numbers(1, len), 1.0));
    powers.for_each(|power| check(&whole_numbers(1, 50), 2f64.powi(power)));

    assert_eq!(norm(q, &[T::ONE, T::MIN, T::EPSILON]), T::MAX);
    assert_eq!(norm(q, &[T::MAX, T::MAX]), T::INFINITY);
    assert_eq!(norm(q, &[T::ONE, T::NEG_INFINITY, T::INFINITY]), T::INFINITY);
    for other in [T::ZERO, T::ONE, T::MAX, T::INFINITY] {
        assert!(norm(q, &[other, T::NAN]).is_nan());
    }
}

#[test]
fn a_norm_neither_overflows_nor_underflows() {
    let q = best(true);
    norms::<f32>(&q, -126..=122);
    if q.device().supports(Capability::ExactF32) {
        assert_eq!(norm(&q, &[3, 4].map(f32::from_bits)), f32::from_bits(5));
    } else {
        println!("skipped: subnormals, which {} may flush", q.device().name());
    }
    if has_f64(&q) {
        norms::<f64>(&q, (-1022..=1018).step_by(17).chain(-362..-354).chain(354..362));
        assert_eq!(norm(&q, &[3, 4].map(f64::from_bits)), f64::from_bits(5));
    }
}
