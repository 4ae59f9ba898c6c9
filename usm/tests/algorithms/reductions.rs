use usm::algorithms::{dot, maximum, minimum, reduce, sum, transform_reduce};
use usm::prelude::*;

use crate::support::{Affine, Case, awkward, best, for_all};

#[test]
fn sums_and_dot_products_of_integers_wrap() {
    for_all(|q, case| {
        let (x, y) = (case.data(|word| word as i32), case.data(|word| (word >> 32) as i32));
        let (left, right) = (DeviceArray::from_slice(q, &x)?, HostArray::from_slice(q, &y)?);
        assert_eq!(sum(q, &left)?.get()?, x.iter().copied().fold(0, i32::wrapping_add));
        let products = x.iter().zip(&y).map(|(a, b)| a.wrapping_mul(*b));
        assert_eq!(dot(q, &left, &right)?.get()?, products.fold(0, i32::wrapping_add));
        Ok(())
    });
}

#[test]
fn float_sums_are_accurate_and_repeat_bit_for_bit() {
    for_all(|q, case| {
        let x = case.data(|word| (word as i32 as f32 * 1e-9).powi(3));
        let input = SharedArray::from_slice(q, &x)?;
        let runs = [sum(q, &input)?, sum(q, &input)?, sum(q, &DeviceArray::from_slice(q, &x)?)?];
        let total = runs[0].get()?;
        for run in runs {
            assert_eq!(run.get()?.to_bits(), total.to_bits());
        }
        let exact: f64 = x.iter().map(|&x| f64::from(x)).sum();
        let magnitude: f64 = x.iter().map(|&x| f64::from(x.abs())).sum();
        assert!((f64::from(total) - exact).abs() <= 1e-5 * magnitude, "{total} for {exact}");
        Ok(())
    });
}

#[test]
fn a_sum_keeps_negative_zero_and_nan() -> usm::Result<()> {
    let q = best();
    let total = |x: &[f32]| sum(&q, &DeviceArray::from_slice(&q, x)?)?.get();
    assert_eq!(total(&[-0.0; 1000])?.to_bits(), (-0f32).to_bits());
    assert!(total(&[1.0, f32::NAN, 2.0])?.is_nan());
    Ok(())
}

#[test]
fn reductions_keep_the_order_and_use_init_once() {
    let (compose, init) = (closure!(Affine::then), Affine::from_word(0x1234_5678_9abc));
    for_all(|q, case| {
        let maps = case.data(Affine::from_word);
        let expected = maps.iter().copied().fold(init, Affine::then);
        assert_eq!(reduce(q, &DeviceArray::from_slice(q, &maps)?, init, compose)?.get()?, expected);
        let words = SharedArray::from_vec(q, case.data(|word| word));
        let total = transform_reduce(q, &words, init, compose, closure!(Affine::from_word))?;
        assert_eq!(total.get()?, expected);
        Ok(())
    });
}

#[test]
fn the_first_of_equal_extremes_wins() {
    for_all(|q, case| {
        let x = Case { len: case.len + 1, ..case }.data(|word| word as i16 / 64);
        let input = DeviceArray::from_slice(q, &x)?;
        for (found, expected) in
            [(minimum(q, &input)?, x.iter().min()), (maximum(q, &input)?, x.iter().max())]
        {
            assert_eq!(Some(found.0.get()?), x.iter().position(|x| Some(x) == expected));
            assert_eq!(Some(&found.1.get()?), expected);
        }
        Ok(())
    });
}

#[test]
fn extremes_pass_over_nan() -> usm::Result<()> {
    fn indices(q: &Queue, x: &[f32]) -> usm::Result<[usize; 2]> {
        let input = DeviceArray::from_slice(q, x)?;
        Ok([minimum(q, &input)?.0.get()?, maximum(q, &input)?.0.get()?])
    }
    for_all(|q, case| {
        let x = Case { len: case.len + 1, ..case }.data(awkward);
        let numbers = || (0..x.len()).filter(|&i| !x[i].is_nan());
        let least = numbers().min_by(|&i, &j| x[i].total_cmp(&x[j]));
        let greatest = numbers().min_by(|&i, &j| x[j].total_cmp(&x[i]));
        assert_eq!(indices(q, &x)?, [least.unwrap_or(0), greatest.unwrap_or(0)]);
        Ok(())
    });
    assert_eq!(indices(&best(), &[f32::NAN, -f32::NAN])?, [0, 0]);
    assert_eq!(indices(&best(), &[f32::NAN, 0.0, -0.0])?, [2, 1]);
    Ok(())
}

#[test]
fn a_result_feeds_the_next_algorithm_without_a_wait() -> usm::Result<()> {
    let (q, gate) = (best(), Gate::new());
    let mut input = DeviceArray::zeroed(&q, 5000)?;
    q.command().after(&gate.event()).fill(&mut input, 2i32)?;
    let total = sum(&q, &input)?;
    let square = dot(&q, &total, &total)?;
    gate.open();
    assert_eq!(square.into_array().to_vec()?, [100_000_000]);
    Ok(())
}
