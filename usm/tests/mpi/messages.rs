//! What arrives, and in which order.

use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use usm::Result;
use usm::kind::{self, Kind};
use usm::prelude::*;

use crate::{LARGE, Rank, words};

#[kernel]
fn increment(y: &mut u32) {
    *y += 1;
}

pub(crate) fn slices_of_every_kind_cross(rank: &Rank<'_>) -> Result<()> {
    fn cross<From: Kind, To: Kind>(&Rank { world, ref q, peer }: &Rank<'_>) -> Result<()> {
        for len in [0, 1, 1001] {
            let mut from = Array::<u32, From>::from_slice(q, &words(world.rank(), len + 1))?;
            let mut to = Array::<u32, To>::from_slice(q, &vec![7; len + 2])?;
            q.launch(len + 1, increment(&mut from))?;
            world.send(q, &from.slice(1..), peer, 0)?;
            q.fill(&mut from, 0)?;
            world.receive(q, &mut to.slice_mut(1..=len), peer, 0)?;
            assert_eq!(to.to_vec()?, [&[7], &words(peer, len + 2)[2..], &[7]].concat());
        }
        Ok(())
    }

    cross::<kind::Device, kind::Host>(rank)?;
    cross::<kind::Host, kind::Shared>(rank)?;
    cross::<kind::Shared, kind::Device>(rank)
}

pub(crate) fn one_tag_keeps_its_order_and_holds_up_no_other(rank: &Rank<'_>) -> Result<()> {
    let &Rank { world, ref q, peer } = rank;
    let (from, gate) = (DeviceArray::from_slice(q, &[1u32, 2, 3])?, Gate::new());
    world.send(q.command().after(&gate.event()), &from.slice(..1), peer, 0)?;
    world.send(q, &from.slice(1..2), peer, 0)?;
    world.send(q, &from.slice(2..), peer, 1)?;

    let mut to = DeviceArray::<u32>::zeroed(q, 3)?;
    let first = world.receive(q, &mut to.slice_mut(..1), peer, 0)?;
    world.receive(q, &mut to.slice_mut(1..2), peer, 0)?;
    world.receive(q, &mut to.slice_mut(2..), peer, 1)?.wait()?;
    assert!(!first.is_complete());
    rank.meet()?;
    gate.open();
    assert_eq!(to.to_vec()?, [1, 2, 3]);
    Ok(())
}

pub(crate) fn kernels_run_while_a_receive_is_outstanding(rank: &Rank<'_>) -> Result<()> {
    let &Rank { world, ref q, peer } = rank;
    let mut grid = DeviceArray::from_slice(q, &[0, 10, 20])?;
    let received = world.receive(q, &mut grid.slice_mut(..1), peer, 0)?;
    let edge = q.launch(1, increment(&mut grid.slice_mut(..1)))?;
    q.launch(2, increment(&mut grid.slice_mut(1..)))?.wait()?;
    assert!(!received.is_complete() && !edge.is_complete());
    rank.meet()?;
    world.send(q, &grid.slice(2..), peer, 0)?;
    assert_eq!(grid.to_vec()?, [22, 11, 21]);
    Ok(())
}

pub(crate) fn an_in_order_queue_can_send_before_it_receives(rank: &Rank<'_>) -> Result<()> {
    let &Rank { world, peer, .. } = rank;
    let q = Queue::builder(rank.q.device()).in_order(true).build()?;
    let mut array = DeviceArray::from_slice(&q, &words(world.rank(), LARGE))?;
    world.send(&q, &array, peer, 0)?;
    world.receive(&q, &mut array, peer, 0)?;
    assert!(array.to_vec()? == words(peer, LARGE));
    q.wait()
}

pub(crate) fn the_programs_own_messages_stay_apart(rank: &Rank<'_>) -> Result<()> {
    let &Rank { world, ref q, peer } = rank;
    let (own, mut array) = (SimpleCommunicator::world(), DeviceArray::<u32>::zeroed(q, 1)?);
    let received = world.receive(q, &mut array, peer, 0)?;
    let other = own.process_at_rank(peer as i32);
    if world.rank() == 0 {
        other.send_with_tag(&5u32, 0);
    } else {
        assert_eq!(other.receive_with_tag::<u32>(0).0, 5);
    }
    assert!(!received.is_complete());
    rank.meet()?;
    world.send(q, &DeviceArray::from_slice(q, &[6u32])?, peer, 0)?;
    assert_eq!(array.to_vec()?, [6]);
    Ok(())
}
