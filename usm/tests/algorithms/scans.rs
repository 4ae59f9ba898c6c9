use usm::algorithms::*;
use usm::prelude::*;

use crate::support::{Affine, Case, assert_same, for_all};

pub(crate) fn composition() -> impl Closure<(Affine, Affine), Output = Affine> {
    closure!(Affine::then)
}

pub(crate) fn scans(q: &Queue, case: Case) -> usm::Result<()> {
    let (maps, init) = (case.data(Affine::from_word), Affine::from_word(0x1234_5678_9abc));
    let (mut input, mut output) =
        (SharedArray::from_slice(q, &maps)?, HostArray::zeroed(q, case.len)?);

    inclusive_scan(q, &input, &mut output, composition())?;
    inclusive_scan_in_place(q, &mut input, composition())?;
    let mut expected = maps.clone();
    (1..case.len).for_each(|i| expected[i] = expected[i - 1].then(maps[i]));
    assert_same(&output.read()?, &expected);
    assert_same(&input.read()?, &expected);

    q.upload(&maps, &mut input)?;
    exclusive_scan(q, &input, &mut output, init, composition())?;
    exclusive_scan_in_place(q, &mut input, init, composition())?;
    let step = |total: &mut Affine, &next| Some(std::mem::replace(total, total.then(next)));
    let expected = Vec::from_iter(maps.iter().scan(init, step));
    assert_same(&output.read()?, &expected);
    assert_same(&input.read()?, &expected);
    Ok(())
}

#[test]
fn scans_keep_the_order() {
    for_all(scans);
}

#[test]
fn a_scan_of_slices_touches_nothing_around_them() {
    for_all(|q, case| {
        let (bytes, len) = (case.data(|word| word as u8), case.len);
        let mut expected = [&[9; 3][..], &bytes, &vec![9; len + 2]].concat();
        let mut array = DeviceArray::from_slice(q, &expected)?;
        let (input, output) = array.split_at_mut(len + 4);
        let (input, mut output) = (input.slice(3..len + 3), output.slice_mut(..len));
        inclusive_scan(q, &input, &mut output, closure!(u8::wrapping_add))?;
        let mut total = 0u8;
        for (slot, byte) in expected[len + 4..].iter_mut().zip(bytes) {
            total = total.wrapping_add(byte);
            *slot = total;
        }
        assert_same(&array.to_vec()?, &expected);
        Ok(())
    });
}

#[test]
fn float_scans_are_accurate_and_repeat_bit_for_bit() {
    let add = closure!(|a: f32, b: f32| a + b);
    for_all(|q, case| {
        let x = case.data(|word| word as u32 as f32 * 1e-9);
        let input = DeviceArray::from_slice(q, &x)?;
        let (mut one, mut other) =
            (DeviceArray::zeroed(q, case.len)?, SharedArray::zeroed(q, case.len)?);
        inclusive_scan(q, &input, &mut one, add)?;
        inclusive_scan(q, &input, &mut other, add)?;
        assert_same(&one.cast::<u32>()?.to_vec()?, &other.cast()?.to_vec()?);
        let mut exact = 0.0;
        for (x, found) in x.into_iter().zip(one.to_vec()?) {
            exact += f64::from(x);
            assert!((f64::from(found) - exact).abs() <= 1e-4 * exact, "{found} for {exact}");
        }
        Ok(())
    });
}
