//! Large elements, which get small work-groups, or kernels of their own.

use usm::algorithms::*;
use usm::prelude::*;

use crate::support::{Affine, Case, assert_same, best};

#[function]
fn compose<const N: usize>(mut a: [Affine; N], b: [Affine; N]) -> [Affine; N] {
    for (a, b) in a.iter_mut().zip(&b) {
        *a = a.then(*b);
    }
    a
}

fn totals<const N: usize>(q: &Queue, len: usize) -> usm::Result<()> {
    let row =
        |word: u64| -> [Affine; N] { std::array::from_fn(|i| Affine::from_word(word ^ i as u64)) };
    let (rows, op) = (Case { len, seed: 0 }.data(row), closure!(compose::<N>));
    let mut expected = vec![row(7)];
    rows.iter().for_each(|&own| expected.push(compose(expected[expected.len() - 1], own)));

    let mut all = DeviceArray::from_slice(q, &[&expected[..1], &rows].concat())?;
    let mut output = DeviceArray::zeroed(q, len)?;
    assert_eq!(reduce(q, &all.slice(1..), row(7), op)?.get()?, expected[len]);
    exclusive_scan(q, &all.slice(1..), &mut output, row(7), op)?;
    assert_same(&output.to_vec()?, &expected[..len]);
    inclusive_scan_in_place(q, &mut all, op)?;
    assert_same(&all.to_vec()?, &expected);
    Ok(())
}

#[test]
fn large_elements_are_reduced_and_scanned_in_order() -> usm::Result<()> {
    let q = best();
    [1, 16, 17, 700]
        .into_iter()
        .try_for_each(|len| totals::<16>(&q, len).and(totals::<512>(&q, len)))
}

#[test]
fn large_elements_are_sorted_and_selected() -> usm::Result<()> {
    type Row = [u32; 512];
    let (q, mut rows) = (best(), Case { len: 50, seed: 0 }.data(|word| [word as u32; 512]));
    let (mut array, mut kept) = (DeviceArray::from_slice(&q, &rows)?, DeviceArray::zeroed(&q, 50)?);
    sort_by(&q, &mut array, closure!(|a: Row, b: Row| a[511] < b[511]))?;
    let count = select(&q, &array, &mut kept, closure!(|row: Row| row[5] % 2 == 1))?;
    rows.sort_unstable();
    rows.retain(|row| row[5] % 2 == 1);
    assert_same(&kept.slice(..count.get()?).to_vec()?, &rows);
    Ok(())
}

#[test]
fn runs_and_segments_take_values_of_half_a_kibibyte() -> usm::Result<()> {
    let (q, op) = (best(), closure!(compose::<64>));
    let rows = Case { len: 200, seed: 0 }.data(|word| [Affine::from_word(word); 64]);
    let expected =
        [&rows[..90], &rows[90..]].map(|own| own.iter().copied().reduce(compose).unwrap());
    let keys = DeviceArray::from_slice(&q, &Vec::from_iter((0..200).map(|i| u8::from(i >= 90))))?;
    let (values, mut totals) = (DeviceArray::from_slice(&q, &rows)?, DeviceArray::zeroed(&q, 2)?);
    reduce_by_key(&q, &keys, &values, &mut DeviceArray::zeroed(&q, 2)?, &mut totals, op)?.get()?;
    assert_eq!(totals.to_vec()?, expected);
    let (offsets, mut total) =
        (DeviceArray::from_slice(&q, &[1, 90])?, DeviceArray::zeroed(&q, 1)?);
    reduce_segments(&q, &values, &offsets, &mut total, rows[0], op)?;
    assert_eq!(total.to_vec()?, expected[..1]);
    Ok(())
}
