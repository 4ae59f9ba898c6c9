//! Bounds, and the greatest or least few.

use usm::algorithms::*;
use usm::prelude::*;

use crate::support::{Case, assert_same, awkward, best, for_all, mix};

#[test]
fn bounds_lie_on_either_side_of_the_equal_elements() {
    let less = closure!(|a: u32, b: u32| a < b);
    for_all(|q, case| {
        let mut keys = case.keys();
        let wanted =
            Vec::from_iter(keys.iter().take(99).flat_map(|&key| [key, key ^ 1]).chain([0, !0]));
        keys.sort_unstable();
        let (sorted, values) =
            (DeviceArray::from_slice(q, &keys)?, DeviceArray::from_slice(q, &wanted)?);
        let expected = |is_before: fn(&u32, &u32) -> bool| {
            Vec::from_iter(
                wanted.iter().map(|value| keys.partition_point(|key| is_before(key, value)) as i32),
            )
        };
        let mut places = DeviceArray::zeroed(q, wanted.len())?;
        lower_bound(q, &sorted, &values, &mut places, less)?;
        assert_same(&places.to_vec()?, &expected(u32::lt));
        upper_bound(q, &sorted, &values, &mut places, less)?;
        assert_same(&places.to_vec()?, &expected(u32::le));
        Ok(())
    });
}

#[test]
fn the_greatest_few_come_in_order_and_the_first_of_equals_first() {
    for_all(|q, case| {
        let (keys, k) = (
            case.keys(),
            [1, 10, case.len / 2, case.len][mix(case.seed) as usize % 4].min(case.len),
        );
        let mut order = Vec::from_iter(0..case.len as u32);
        order.sort_by_key(|&i| !keys[i as usize]);
        let (mut values, mut indices) = (DeviceArray::zeroed(q, k)?, DeviceArray::zeroed(q, k)?);
        top_k(q, &DeviceArray::from_slice(q, &keys)?, &mut values, &mut indices)?;
        assert_same(&indices.to_vec()?, &order[..k]);
        assert_same(
            &values.to_vec()?,
            &Vec::from_iter(order[..k].iter().map(|&i| keys[i as usize])),
        );
        Ok(())
    });
}

#[test]
fn a_nan_is_neither_great_nor_small() -> usm::Result<()> {
    let (q, x) = (best(), Case { len: 5000, seed: 3 }.data(awkward));
    let input = DeviceArray::from_slice(&q, &x)?;
    for k in [300, 4990] {
        let (mut values, mut indices) =
            (DeviceArray::zeroed(&q, k)?, DeviceArray::<usize>::zeroed(&q, k)?);
        let (mut order, nans): (Vec<_>, Vec<_>) = (0..x.len()).partition(|&i| !x[i].is_nan());
        bottom_k(&q, &input, &mut values, &mut indices)?;
        order.sort_by(|&i, &j| x[i].total_cmp(&x[j]));
        assert_same(&indices.to_vec()?, &[&order[..], &nans].concat()[..k]);
        top_k(&q, &input, &mut values, &mut indices)?;
        order.sort_by(|&i, &j| x[j].total_cmp(&x[i]));
        assert_same(&indices.to_vec()?, &[order, nans].concat()[..k]);
    }
    Ok(())
}
