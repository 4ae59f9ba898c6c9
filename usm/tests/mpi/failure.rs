//! A failure reaches the other rank, and leaves the two in step.

use usm::Result;
use usm::prelude::*;

use crate::{LARGE, Rank, expect_error};

/// Checks that the next message of tag 0 is the next one that is sent.
fn expect_in_step(&Rank { world, ref q, peer }: &Rank<'_>) -> Result<()> {
    let mut array = DeviceArray::from_slice(q, &[100 + world.rank() as u32])?;
    world.send(q, &array, peer, 0)?;
    world.receive(q, &mut array, peer, 0)?;
    assert_eq!(array.to_vec()?, [100 + peer as u32]);
    Ok(())
}

pub(crate) fn a_wrong_length_fails_and_later_messages_stay_in_step(rank: &Rank<'_>) -> Result<()> {
    let &Rank { world, ref q, peer } = rank;
    for sent in [0, 1, LARGE] {
        let mut to = DeviceArray::<u32>::zeroed(q, 2)?;
        world.send(q, &DeviceArray::<u32>::zeroed(q, sent)?, peer, 0)?;
        world.receive(q, &mut to, peer, 0)?;
        let sizes = format!("it has {} bytes, and the array has 8", 4 * sent);
        expect_error(to.to_vec(), ErrorKind::Communication, &[&format!("rank {peer}"), &sizes]);
    }
    expect_in_step(rank)
}

pub(crate) fn a_failed_send_fails_its_receive(rank: &Rank<'_>) -> Result<()> {
    let &Rank { world, ref q, peer } = rank;
    let (mut from, mut to) = (HostArray::<u32>::zeroed(q, 1)?, DeviceArray::<u32>::zeroed(q, 1)?);
    q.try_host_task(&mut from, |_| Err("no input".into()))?;
    let sent = world.send(q, &from, peer, 0)?;
    world.receive(q, &mut to, peer, 0)?;
    expect_error(to.to_vec(), ErrorKind::Communication, &["its data had failed", "no input"]);
    assert!(sent.wait().is_err_and(|cause| cause.to_string().contains("no input")));

    let (sound, cancelled) = (DeviceArray::<u32>::zeroed(q, 1)?, Gate::new().event());
    let sent = world.send(q.command().after(&cancelled), &sound, peer, 0)?;
    expect_error(world.receive(q, &mut to, peer, 0)?.wait(), ErrorKind::Communication, &["gate"]);
    expect_error(sent.wait(), ErrorKind::Cancelled, &["gate"]);
    expect_in_step(rank)
}

pub(crate) fn a_cancelled_receive_takes_its_message(rank: &Rank<'_>) -> Result<()> {
    let &Rank { world, ref q, peer } = rank;
    let mut array = DeviceArray::<u32>::zeroed(q, 1)?;
    world.send(q, &array, peer, 0)?;
    let received = world.receive(q.command().after(&Gate::new().event()), &mut array, peer, 0)?;
    expect_error(received.wait(), ErrorKind::Cancelled, &["gate"]);
    expect_in_step(rank)
}

pub(crate) fn bad_arguments_submit_nothing(rank: &Rank<'_>) -> Result<()> {
    let &Rank { world, ref q, peer } = rank;
    let (mut array, wrong) = (DeviceArray::<u32>::zeroed(q, 1)?, ErrorKind::InvalidArgument);
    expect_error(world.send(q, &array, 2, 0), wrong, &["no rank 2 in a job of 2"]);
    expect_error(world.receive(q, &mut array, peer, 32_768), wrong, &["tag 32768"]);
    expect_error(world.send(q.command().reads(&array), &array, peer, 0), wrong, &["`reads`"]);
    expect_in_step(rank)
}
