use num_complex::{Complex, Complex32};
use usm::prelude::*;

use crate::on_each_device;

#[kernel]
fn apply<T: Data, R: Data, F: Closure<(T, T), Output = R>>(f: F, pair: &[T; 2], result: &mut R) {
    *result = f.call((pair[0], pair[1]));
}

/// Two operands, the device's result, and that of `num-complex`.
type Trial<T, R> = ([Complex<T>; 2], R, R);

/// Tries `f` on each pair of the numbers with these parts.
fn results<T: Data, R: Data>(
    q: &Queue,
    parts: &[T],
    f: impl Closure<(Complex<T>, Complex<T>), Output = R>,
) -> usm::Result<Vec<Trial<T, R>>> {
    let numbers = || parts.iter().flat_map(|&re| parts.iter().map(move |&im| Complex { re, im }));
    let pairs = Vec::from_iter(numbers().flat_map(|z| numbers().map(move |w| [z, w])));
    let mut found = DeviceArray::zeroed(q, pairs.len())?;
    q.launch(pairs.len(), apply(f, &DeviceArray::from_slice(q, &pairs)?, &mut found))?;
    let with_expected = |(pair, found): ([_; 2], _)| (pair, found, f.call((pair[0], pair[1])));
    Ok(pairs.into_iter().zip(found.to_vec()?).map(with_expected).collect())
}

const PARTS: [f32; 8] = [0.0, -0.0, 1.0, -0.3, 2.7, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

/// Zeros, infinities and NaN have to match in any case. `tolerance` is relative to the greater part.
fn compare<const N: usize>(
    q: &Queue,
    tolerance: f32,
    f: impl Closure<(Complex32, Complex32), Output = [Complex32; N]>,
) -> usm::Result<()> {
    for (pair, found, expected) in results(q, &PARTS, f)? {
        for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            let most = tolerance * expected.re.abs().max(expected.im.abs());
            let agree = |a: f32, b: f32| {
                let is_near = a != b && b.is_finite() && (a - b).abs() <= most;
                a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan() || is_near
            };
            assert!(
                agree(found.re, expected.re) && agree(found.im, expected.im),
                "result {index} for {pair:?} is {found:?}, not {expected:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn arithmetic_is_exact() {
    let arithmetic = closure!(|z: Complex32, w: Complex32| {
        let (x, mut all) = (w.re, [z; 8]);
        all[0] += w;
        all[1] -= w;
        all[2] *= w;
        all[3] /= w;
        all[4] += x;
        all[5] -= x;
        all[6] *= x;
        all[7] /= x;
        let [a, b, c, d, e, f, g, h] = all;
        let Complex { re, im } = -z;
        let tests = [z == w, z != w, z.is_nan(), z.is_finite(), z.is_infinite()];
        let mut flags = 0.0;
        for test in tests {
            flags = 2.0 * flags + test as u8 as f32;
        }
        #[rustfmt::skip]
        let results = [
            a, b, c, d, e, f, g, h, z + w, z - w, z * w, z / w, z + x, z - x, z * 0.5, z / x,
            x + z, x - z, 3.0 * z, x / z, z.conj(), z.inv(), z.scale(x), z.unscale(x),
            Complex::new(re, im), Complex::new(z.norm_sqr(), z.l1_norm()), Complex::from(flags),
            z * Complex::i() + Complex32::ONE, z.powu(0), z.powu(1), z.powu(12), z.powi(7), z.powi(-2),
        ];
        results
    });
    on_each_device(|q| {
        compare(q, if q.device().supports(Capability::ExactF32) { 0.0 } else { 1e-5 }, arithmetic)
    });
}

#[test]
fn functions_are_close_and_have_the_same_special_cases() {
    let functions = closure!(|z: Complex32, w: Complex32| {
        let (radius, angle) = z.to_polar();
        #[rustfmt::skip]
        let results = [
            Complex::new(z.norm(), z.arg()), Complex::new(radius, angle), Complex::cis(z.re),
            Complex::from_polar(z.re, z.im), z.exp(), z.ln(), z.sqrt(), z.powf(w.re), z.powc(w),
            z.sin(), z.cos(), z.sinh(), z.cosh(),
        ];
        results
    });
    on_each_device(|q| compare(q, 2e-5, functions));
}

#[test]
fn parts_may_be_integers_or_doubles() {
    on_each_device(|q| {
        let gaussian = closure!(|z: Complex<i32>, w: Complex<i32>| {
            (z * w.conj() - 4).powu(3) / (w * w + Complex::new(1000, z.l1_norm()))
        });
        let all = results(q, &[-3, 0, 2], gaussian)?;
        all.into_iter().for_each(|(pair, found, expected)| assert_eq!(found, expected, "{pair:?}"));

        match results(q, &[-0.1, 3.3], closure!(|z: Complex<f64>, w: Complex<f64>| z * z / w)) {
            Ok(all) => assert!(all.iter().all(|(_, found, expected)| found == expected)),
            Err(error) => assert!(!q.device().supports(Capability::F64), "{error}"),
        }
        Ok(())
    });
}

#[test]
fn a_cell_has_a_cell_for_each_part() {
    #[kernel]
    fn accumulate(turn: Complex<i32>, z: &Complex<i32>, total: &[Cell<Complex<i32>>]) {
        let z = *z * turn;
        total[0].re.fetch_add(z.re);
        total[0].im.fetch_add(z.im);
        total[1].set(turn);
    }

    on_each_device(|q| {
        let input = DeviceArray::from_slice(q, &[Complex::new(1, 2); 100])?;
        let mut total = DeviceArray::zeroed(q, 2)?;
        q.launch(100, accumulate(Complex::I, &input, &mut total))?;
        assert_eq!(total.to_vec()?, [Complex::new(-200, 100), Complex::I]);
        Ok(())
    });
}
