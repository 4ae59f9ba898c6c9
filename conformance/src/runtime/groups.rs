//! Several operations as one command.

use usm::Result;
use usm::kind::Kind;
use usm::prelude::*;

use crate::support::{add, expect_error, fail, increment};

cases! {
    a_group_runs_in_order_behind_one_gate<Kind>,
    a_group_that_is_not_finished_submits_nothing,
    a_group_fails_as_a_whole_and_names_its_kernel<Kind>,
    a_group_inherits_only_failures_that_it_reads,
    a_group_keeps_to_its_device,
    nothing_in_the_closure_overtakes_a_group,
    no_command_is_left_out_of_a_recording,
    declared_uses_hold_for_a_whole_group if Addresses,
}

fn a_group_runs_in_order_behind_one_gate<K: Kind>(q: &Queue) -> Result<()> {
    let (mut a, mut b) = (Array::<u32, K>::zeroed(q, 6)?, Array::<u32, K>::zeroed(q, 6)?);
    let (mut wide, gate) = (Array::<[u8; 3], K>::zeroed(q, 5)?, Gate::new());
    let group = q.command().after(&gate.event()).group(|g| {
        g.fill(&mut a.slice_mut(..2), 10)?;
        g.upload(&[20, 30], &mut a.slice_mut(4..))?;
        g.launch(6, increment(&mut a))?;
        g.copy(&a.slice(1..5), &mut b.slice_mut(2..))?;
        g.launch(0, increment(&mut b.slice_mut(..0)))?;
        g.fill(&mut wide.slice_mut(1..), [1, 2, 3])?;
        g.launch(6, add(&a, &mut b))
    })?;
    assert!(!group.is_complete());
    drop(a);
    gate.open();
    assert_eq!(b.to_vec()?, [11, 11, 12, 2, 22, 52]);
    assert_eq!(wide.to_vec()?[..3], [[0; 3], [1, 2, 3], [1, 2, 3]]);
    q.group(|_| Ok(()))?.wait()
}

fn a_group_that_is_not_finished_submits_nothing(q: &Queue) -> Result<()> {
    let mut a = DeviceArray::zeroed(q, 4)?;
    let group = q.group(|g| {
        g.fill(&mut a, 9)?;
        g.launch(5, increment(&mut a))
    });
    expect_error(group, ErrorKind::InvalidArgument, &["`increment`", "5"]);
    assert_eq!(a.to_vec()?, [0; 4]);
    Ok(())
}

fn a_group_fails_as_a_whole_and_names_its_kernel<K: Kind>(q: &Queue) -> Result<()> {
    let [mut a, mut b, mut c] = [(); 3].map(|()| Array::<u32, K>::zeroed(q, 4).unwrap());
    q.command().label("step").group(|g| {
        g.launch(4, add(&c, &mut a))?;
        g.launch(4, fail(&mut b))?;
        g.launch(4, increment(&mut b))
    })?;
    for array in [&a, &b] {
        expect_error(array.to_vec(), ErrorKind::KernelFault, &["`step`", "`fail`", "on purpose"]);
    }
    q.group(|g| g.launch(4, increment(&mut c)))?;
    assert_eq!(c.to_vec()?, [1; 4]);
    Ok(())
}

fn a_group_inherits_only_failures_that_it_reads(q: &Queue) -> Result<()> {
    let mut a = DeviceArray::zeroed(q, 4)?;
    q.launch(4, fail(&mut a))?;
    let mut repair = |len| {
        q.group(|g| {
            g.fill(&mut a.slice_mut(..len), 1).and_then(|()| g.launch(4, increment(&mut a)))
        })
    };
    expect_error(repair(3)?.wait(), ErrorKind::KernelFault, &["on purpose"]);
    repair(4)?;
    assert_eq!(a.to_vec()?, [2; 4]);
    Ok(())
}

fn a_group_keeps_to_its_device(q: &Queue) -> Result<()> {
    let mut shared = SharedArray::zeroed(q, 4)?;
    let own = q.record(|g| g.launch(4, increment(&mut shared)))?;
    own.replay()?;
    let mut expected = 1;
    for device in Device::all().iter().filter(|device| *device != q.device()) {
        let (other, mut mine) = (Queue::new(device)?, DeviceArray::<u32>::zeroed(q, 4)?);
        let names = [device.name(), q.device().name()];
        expect_error(other.group(|g| g.fill(&mut mine, 1)), ErrorKind::InvalidArgument, &names);
        expect_error(other.command().replay(&own), ErrorKind::InvalidArgument, &names);
        other.group(|g| g.launch(4, increment(&mut shared)))?;
        own.replay()?;
        expected += 2;
    }
    assert_eq!(shared.to_vec()?, [expected; 4]);
    Ok(())
}

#[allow(unsafe_code)]
fn declared_uses_hold_for_a_whole_group(q: &Queue) -> Result<()> {
    #[kernel]
    fn bump(item: Item, target: Ptr<u32>) {
        // SAFETY: the array is declared, and has an element for each work-item.
        unsafe {
            let own = target.add(item.id()[0]);
            own.write(own.read() + 1);
        }
    }

    let mut a = SharedArray::from_slice(q, &[1, 2])?;
    let target = a.ptr(q.device())?;
    q.command().writes(&mut a).group(|g| (0..2).try_for_each(|_| g.launch(2, bump(target))))?;
    let again = q.record(|g| g.writes(&mut a).and_then(|()| g.launch(2, bump(target))))?;
    a.write()?[0] += 10;
    again.replay()?;
    assert_eq!(a.to_vec()?, [14, 5]);
    Ok(())
}

fn nothing_in_the_closure_overtakes_a_group(q: &Queue) -> Result<()> {
    let (other, mut a) = (Queue::new(q.device())?, SharedArray::<u32>::zeroed(q, 4)?);
    let mut apart = DeviceArray::zeroed(q, 4)?;
    q.group(|g| {
        g.fill(&mut a.slice_mut(..2), 5)?;
        for refused in [
            q.launch(4, increment(&mut apart)).map(drop),
            q.upload(&[1; 4], &mut apart).map(drop),
            q.host_task((), |()| ()).map(drop),
            q.wait(),
            usm::algorithms::sum(q, &a).map(drop),
            other.launch(4, add(&a, &mut apart)).map(drop),
            a.to_vec().map(drop),
            a.write().map(drop),
        ] {
            expect_error(refused, ErrorKind::InvalidArgument, &["inside the closure of `group`"]);
        }
        // These do not depend on the order.
        other.fill(&mut a.slice_mut(2..), 7)?;
        assert_eq!(apart.to_vec()?, [0; 4]);
        g.launch(4, add(&DeviceArray::from_slice(q, &[1, 2, 3, 4])?, &mut a))
    })?;
    assert_eq!(a.to_vec()?, [6, 7, 10, 11]);
    Ok(())
}

fn no_command_is_left_out_of_a_recording(q: &Queue) -> Result<()> {
    let (other, mut a) = (Queue::new(q.device())?, DeviceArray::<u32>::zeroed(q, 4)?);
    for own in [q, &other] {
        let recording = q.record(|_| own.launch(4, increment(&mut a)).map(drop));
        expect_error(recording, ErrorKind::InvalidArgument, &["no replay", "`g.launch`"]);
    }
    q.launch(4, increment(&mut a))?;
    assert_eq!(a.to_vec()?, [1; 4]);
    Ok(())
}
