//! Runs of equal keys, and segments.

use usm::algorithms::*;
use usm::prelude::*;

use crate::scans::composition;
use crate::support::{Affine, Case, assert_same, best, for_all};

pub(crate) fn totals_runs(q: &Queue, case: Case) -> usm::Result<()> {
    let (keys, maps, init) =
        (case.keys(), case.data(Affine::from_word), Affine::from_word(0x1234_5678_9abc));
    let (mut runs, mut inclusive, mut exclusive) =
        (Vec::<(u32, Affine, i32)>::new(), vec![], vec![]);
    for (&key, &map) in keys.iter().zip(&maps) {
        match runs.last_mut().filter(|run| run.0 == key) {
            Some((_, total, len)) => {
                exclusive.push(init.then(*total));
                (*total, *len) = (total.then(map), *len + 1);
            }
            None => {
                exclusive.push(init);
                runs.push((key, map, 1));
            }
        }
        inclusive.push(runs[runs.len() - 1].1);
    }

    let (keys, values) = (DeviceArray::from_slice(q, &keys)?, SharedArray::from_slice(q, &maps)?);
    let mut output = DeviceArray::zeroed(q, case.len)?;
    inclusive_scan_by_key(q, &keys, &values, &mut output, composition())?;
    assert_same(&output.to_vec()?, &inclusive);
    exclusive_scan_by_key(q, &keys, &values, &mut output, init, composition())?;
    assert_same(&output.to_vec()?, &exclusive);

    // Each output has one element to spare, which keeps its value.
    let count = runs.len();
    runs.push((5, init, -1));
    let mut names = DeviceArray::from_slice(q, &vec![5; count + 1])?;
    let mut totals = DeviceArray::from_slice(q, &vec![init; count + 1])?;
    let mut lengths = DeviceArray::from_slice(q, &vec![-1; count + 1])?;
    assert_eq!(
        reduce_by_key(q, &keys, &values, &mut names, &mut totals, composition())?.get()?,
        count
    );
    assert_same(&names.to_vec()?, &Vec::from_iter(runs.iter().map(|run| run.0)));
    assert_same(&totals.to_vec()?, &Vec::from_iter(runs.iter().map(|run| run.1)));
    assert_eq!(run_length_encode(q, &keys, &mut names, &mut lengths)?.get()?, count);
    assert_same(&lengths.to_vec()?, &Vec::from_iter(runs.iter().map(|run| run.2)));
    Ok(())
}

#[test]
fn each_run_of_keys_is_scanned_totalled_and_measured() {
    for_all(totals_runs);
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(C)]
struct Spot {
    x: f32,
    y: f32,
}

#[test]
fn keys_are_compared_as_rust_does_and_a_run_has_its_first() -> usm::Result<()> {
    let q = best();
    let spots = [-0.0, 0.0, f32::NAN, f32::NAN, 1.0].map(|x| Spot { x, y: 2.0 });
    let input = DeviceArray::from_slice(&q, &spots)?;
    let (mut keys, mut lengths) = (DeviceArray::zeroed(&q, 4)?, DeviceArray::<u8>::zeroed(&q, 4)?);
    assert_eq!(run_length_encode(&q, &input, &mut keys, &mut lengths)?.get()?, 4);
    assert_eq!(lengths.to_vec()?, [2, 1, 1, 1]);
    assert!(keys.to_vec()?[0].x.is_sign_negative());
    assert_eq!(unique(&q, &input, &mut keys)?.get()?, 4);
    Ok(())
}

#[test]
fn each_segment_is_totalled_in_order() {
    for_all(|q, case| {
        let (maps, offsets, init) =
            (case.data(Affine::from_word), case.offsets(), Affine::from_word(9 << 30));
        let total = |ends: &[u32]| {
            maps[ends[0] as usize..ends[1] as usize].iter().fold(init, |a, &b| a.then(b))
        };
        let (input, starts) =
            (DeviceArray::from_slice(q, &maps)?, DeviceArray::from_slice(q, &offsets)?);
        let mut output = DeviceArray::zeroed(q, offsets.len() - 1)?;
        reduce_segments(q, &input, &starts, &mut output, init, composition())?;
        assert_same(&output.to_vec()?, &Vec::from_iter(offsets.windows(2).map(total)));
        Ok(())
    });
}
