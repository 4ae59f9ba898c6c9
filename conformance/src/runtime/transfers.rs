//! Copies, fills, uploads, downloads and prefetches.

use std::fmt::Debug;

use usm::Result;
use usm::kind::{self, Kind};
use usm::prelude::*;

use crate::support::{expect_error, increment, ramp, sized};

cases! {
    copies_go_to_every_kind<Kind>,
    copies_and_shared_arrays_cross_devices,
    fills_take_any_pattern<Kind>,
    large_slices_go_both_ways<Kind>,
    a_held_upload_is_finished_with_its_slice<Kind>,
    a_prefetch_changes_no_value<Kind>,
    lengths_have_to_match<Kind>,
}

/// Several chunks for several threads, and not a round number.
const LARGE: usize = 5_000_003;

fn copies_go_to_every_kind<K: Kind>(q: &Queue) -> Result<()> {
    fn copy_to<K: Kind>(q: &Queue, from: &impl Input<u32>) -> Result<()> {
        let mut to = Array::<u32, K>::zeroed(q, 1002)?;
        q.copy(from, &mut to.slice_mut(1..1001))?;
        q.launch(1002, increment(&mut to))?;
        assert_eq!(to.to_vec()?, (1..=1001).chain([1]).collect::<Vec<_>>());
        Ok(())
    }

    let mut from = Array::<u32, K>::from_slice(q, &ramp(1000))?;
    q.launch(1000, increment(&mut from))?;
    copy_to::<kind::Device>(q, &from)?;
    copy_to::<kind::Host>(q, &from)?;
    copy_to::<kind::Shared>(q, &from)?;
    let (low, mut high) = from.split_at_mut(500);
    q.copy(&low, &mut high)?;
    assert_eq!(from.slice(499..502).to_vec()?, [500, 1, 2]);
    Ok(())
}

fn copies_and_shared_arrays_cross_devices(q: &Queue) -> Result<()> {
    let mut traveller = SharedArray::<u32>::zeroed(q, 3000)?;
    let mut visits = 0;
    for device in Device::all() {
        let other = Queue::new(&device)?;
        let (mut here, mut there) =
            (DeviceArray::from_slice(q, &ramp(99))?, DeviceArray::zeroed(&other, 99)?);
        q.copy(&here, &mut there)?;
        other.launch(99, increment(&mut there))?;
        q.copy(&there, &mut here)?;
        assert_eq!(here.to_vec()?, ramp(100)[1..]);
        if device != *q.device() {
            let names = [device.name(), q.device().name()];
            expect_error(q.launch(99, increment(&mut there)), ErrorKind::InvalidArgument, &names);
            expect_error(there.ptr(q.device()), ErrorKind::InvalidArgument, &names);
        }
        other.launch(2000, increment(&mut traveller.slice_mut(..2000)))?;
        q.launch(2000, increment(&mut traveller.slice_mut(1000..)))?;
        visits += 1;
    }
    assert_eq!(traveller.to_vec()?, [[visits; 1000], [2 * visits; 1000], [visits; 1000]].concat());
    Ok(())
}

fn fills_take_any_pattern<K: Kind>(q: &Queue) -> Result<()> {
    fn fill<T: Data + PartialEq + Debug, K: Kind>(q: &Queue, edge: T, value: T) -> Result<()> {
        for len in [1, 30_011] {
            let mut a = Array::<T, K>::zeroed(q, len + 2)?;
            q.fill(&mut a, edge)?;
            q.fill(&mut a.slice_mut(1..=len), value)?;
            assert!(
                a.to_vec()? == [vec![edge], vec![value; len], vec![edge]].concat(),
                "{len} of {value:?}"
            );
        }
        Ok(())
    }

    fill::<_, K>(q, 1u8, 2)?;
    fill::<_, K>(q, -1i16, 0x0102)?;
    fill::<_, K>(q, 0.0f32, -1.5)?;
    fill::<_, K>(q, 7u64, 0x0102_0304_0506_0708)?;
    fill::<_, K>(q, [0u8; 3], [1, 2, 3])?;
    fill::<_, K>(q, [9u32; 4], [1, 2, 3, 4])?;
    fill::<_, K>(q, [0u16; 67], std::array::from_fn(|i| i as u16))?;

    // A pattern of four bytes, at an address that is not a multiple of four.
    let mut bytes = Array::<u8, K>::zeroed(q, 10)?;
    q.fill(&mut bytes.slice_mut(1..9).cast_mut()?, [1u8, 2, 3, 4])?;
    assert_eq!(bytes.to_vec()?, [0, 1, 2, 3, 4, 1, 2, 3, 4, 0]);
    Ok(())
}

fn large_slices_go_both_ways<K: Kind>(q: &Queue) -> Result<()> {
    let len = sized(LARGE, 70_003);
    let data = ramp(len + 1);
    for staging in [true, false] {
        let q = Queue::builder(q.device()).staging(staging).build()?;
        let (mut a, mut back) = (Array::<u32, K>::zeroed(&q, len + 1)?, vec![0; len]);
        // The second upload finds the array busy.
        for _ in 0..2 {
            q.upload(&data[..len], &mut a.slice_mut(1..))?;
            q.launch(len + 1, increment(&mut a))?;
        }
        q.download(&a.slice(1..), &mut back)?;
        assert!(back == data[1..], "with staging {staging}");
        assert_eq!(a.slice(..1).to_vec()?, [2]);
    }
    Ok(())
}

fn a_held_upload_is_finished_with_its_slice<K: Kind>(q: &Queue) -> Result<()> {
    let len = sized(LARGE, 70_003);
    for staging in [true, false] {
        let q = Queue::builder(q.device()).staging(staging).build()?;
        let (mut a, mut data, gate) = (Array::<u32, K>::zeroed(&q, len)?, ramp(len), Gate::new());
        let held = q.command().after(&gate.event()).upload(&data, &mut a)?;
        data.fill(7);
        q.upload(&data[..3], &mut a.slice_mut(..3))?;
        data[..3].fill(8);
        assert!(!held.is_complete());
        gate.open();
        held.wait()?;
        let result = a.to_vec()?;
        assert!(result[..3] == [7; 3] && result[3..] == ramp(len)[3..], "with staging {staging}");
    }
    Ok(())
}

fn a_prefetch_changes_no_value<K: Kind>(q: &Queue) -> Result<()> {
    let before = q.device().memory().live;
    let mut a = Array::<u32, K>::from_slice(q, &ramp(4096))?;
    let is_mirrored =
        K::KIND == kind::Shared::KIND && !q.device().supports(Capability::SharedInPlace);
    let unmoved = q.device().memory().live;
    q.prefetch(&a.slice(100..))?.wait()?;
    assert_eq!(q.device().memory().live - unmoved, if is_mirrored { 4 * 4096 } else { 0 });
    q.launch(4096, increment(&mut a))?;
    q.prefetch(&a)?;
    assert_eq!(a.to_vec()?, ramp(4097)[1..]);
    drop(a);
    assert_eq!(q.device().memory().live, before);
    Ok(())
}

fn lengths_have_to_match<K: Kind>(q: &Queue) -> Result<()> {
    let (a, mut b) = (Array::<u32, K>::zeroed(q, 3)?, Array::<u32, K>::from_slice(q, &[5; 4])?);
    let words = ["3 elements into 4"];
    expect_error(q.copy(&a, &mut b), ErrorKind::InvalidArgument, &words);
    expect_error(q.upload(&[1, 2, 3], &mut b), ErrorKind::InvalidArgument, &words);
    expect_error(q.download(&a, &mut [0; 4]), ErrorKind::InvalidArgument, &words);
    expect_error(
        q.launch(3, increment(&mut b)),
        ErrorKind::InvalidArgument,
        &["increment", "`y` has 4", "3 work-items"],
    );
    assert_eq!(b.to_vec()?, [5; 4]);
    Ok(())
}
