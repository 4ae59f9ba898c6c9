//! When a collective starts, and what waits for it.

use usm::Result;
use usm::mpi::World;
use usm::prelude::*;

#[kernel]
fn add_rank(rank: usize, total: &usize, next: &mut usize) {
    *next = *total % 1000 + rank;
}

/// Returns once every rank has called it. It sends messages, which no collective holds up.
fn meet(world: &World, q: &Queue) -> Result<()> {
    let mut nothing = HostArray::<u8>::zeroed(q, 0)?;
    (0..world.size()).try_for_each(|to| world.send(q, &nothing, to, 0).map(drop))?;
    (0..world.size()).try_for_each(|from| world.receive(q, &mut nothing, from, 0)?.wait())
}

/// On the last rank, the second one's input is ready first.
pub(super) fn collectives_start_in_the_order_of_submission(world: &World, q: &Queue) -> Result<()> {
    let (size, gate) = (world.size(), Gate::new());
    let held =
        if world.rank() == size - 1 { q.command().after(&gate.event()) } else { q.command() };
    let (input, mut sums) = (DeviceArray::from_slice(q, &[1, 10])?, DeviceArray::zeroed(q, 2)?);
    let first = world.all_reduce(
        held.label("first"),
        &input.slice(..1),
        &mut sums.slice_mut(..1),
        Combine::Add,
    )?;
    let second = world.all_reduce(q, &input.slice(1..), &mut sums.slice_mut(1..), Combine::Add)?;
    assert_eq!([first.name(), second.name()], ["first", "all_reduce"]);

    let mut other = DeviceArray::zeroed(q, 2)?;
    q.launch(2, add_rank(0, &input, &mut other))?.wait()?;
    drop(input);
    meet(world, q)?;
    assert!(!first.is_complete() && !second.is_complete());
    meet(world, q)?;
    gate.open();
    assert_eq!(sums.to_vec()?, [size, 10 * size]);
    Ok(())
}

pub(super) fn a_barrier_waits_for_the_events_of_every_rank(world: &World, q: &Queue) -> Result<()> {
    let gate = Gate::new();
    let held = if world.rank() == 0 { q.command().after(&gate.event()) } else { q.command() };
    let barrier = world.barrier(held)?;
    (0..3).try_for_each(|_| meet(world, q))?;
    assert!(!barrier.is_complete());
    meet(world, q)?;
    gate.open();
    barrier.wait()
}

pub(super) fn a_loop_of_kernels_and_collectives_needs_no_wait(
    world: &World,
    q: &Queue,
) -> Result<()> {
    let in_order = Queue::builder(q.device()).in_order(true).build()?;
    for q in [q, &in_order] {
        let (mut total, mut expected) = (DeviceArray::zeroed(q, 1)?, 0);
        for _ in 0..10 {
            let mut own = DeviceArray::zeroed(q, 1)?;
            q.launch(1, add_rank(world.rank(), &total, &mut own))?;
            world.all_reduce(q, &own, &mut total, Combine::Add)?;
            expected = (0..world.size()).map(|rank| expected % 1000 + rank).sum();
        }
        assert_eq!(total.to_vec()?, [expected]);
    }
    in_order.wait()
}
