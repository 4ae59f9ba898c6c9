//! Nothing is released while MPI may use it.

use usm::Result;
use usm::mpi::World;
use usm::prelude::*;
use usm_simulated::Simulated;

use crate::{LARGE, Rank, eventually, words};

const BYTES: usize = 4 * LARGE;

/// Each side of a message in turn drops its array, while the other side has yet to be submitted.
pub(crate) fn a_buffer_dropped_in_flight_lives_until_its_request_completes(
    rank: &Rank<'_>,
    driver: &Simulated,
) -> Result<()> {
    let &Rank { world, ref q, peer } = rank;
    // Whether the driver still has a message's worth of host memory, and of device memory.
    let held = || {
        q.device().trim();
        let memory = q.device().memory();
        [driver.counts().host_bytes, memory.live + memory.pending].map(|bytes| bytes >= BYTES)
    };
    // It would be given any memory that had been released too early.
    let scribble = || {
        for len in [BYTES, BYTES + 1] {
            HostArray::<u8>::zeroed(q, len)?.write()?.fill(0xff);
        }
        q.fill(&mut DeviceArray::zeroed(q, LARGE)?, u32::MAX)?.wait()
    };

    let array = DeviceArray::from_slice(q, &words(world.rank(), LARGE))?;
    q.wait()?;
    eventually("the upload's staging is released", || held() == [false, true]);
    let sent = world.send(q, &array, peer, 0)?;
    drop(array);
    eventually("only the message is left", || held() == [true, false]);
    scribble()?;
    assert!(!sent.is_complete() && held()[0]);
    rank.meet()?;
    let mut arrived = DeviceArray::<u32>::zeroed(q, LARGE)?;
    world.receive(q, &mut arrived, peer, 0)?;
    assert!(arrived.to_vec()? == words(peer, LARGE));
    drop(arrived);
    q.wait()?;
    eventually("the send's memory is released", || held() == [false, false]);

    let (mut array, mut ends) = (DeviceArray::<u32>::zeroed(q, LARGE)?, DeviceArray::zeroed(q, 2)?);
    let received = world.receive(q, &mut array, peer, 0)?;
    q.copy(&array.slice(..1), &mut ends.slice_mut(..1))?;
    q.copy(&array.slice(LARGE - 1..), &mut ends.slice_mut(1..))?;
    drop(array);
    scribble()?;
    assert_eq!((received.is_complete(), held()), (false, [true, true]));
    rank.meet()?;
    world.send(q, &DeviceArray::from_slice(q, &words(world.rank(), LARGE))?, peer, 0)?;
    let expected = words(peer, LARGE);
    assert_eq!(ends.to_vec()?, [expected[0], expected[LARGE - 1]]);
    q.wait()?;
    eventually("the receive's memory is released", || held() == [false, false]);
    Ok(())
}

pub(crate) fn finalize_waits_for_what_is_outstanding(world: World, device: &Device) -> Result<()> {
    let (q, peer) = (Queue::new(device)?, 1 - world.rank());
    let mut array = DeviceArray::from_slice(&q, &words(world.rank(), LARGE))?;
    world.send(&q, &array, peer, 0)?;
    world.receive(&q, &mut array, peer, 0)?;
    world.finalize()?;
    assert!(array.to_vec()? == words(peer, LARGE));
    q.wait()
}
