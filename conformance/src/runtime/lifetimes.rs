//! Memory is released only when its uses have retired, and then without being asked.

use std::time::Duration;

use usm::Result;
use usm::kind::Kind;
use usm::prelude::*;

use crate::support::{add, increment, sized};

cases! {
    a_dropped_array_waits_for_readers_on_two_queues,
    a_held_reader_sees_what_was_dropped<Kind>,
    pending_memory_is_released_unaided,
    reuse_follows_the_earlier_owners_commands,
    temporaries_do_not_pile_up,
    forgotten_handles_only_leak,
}

const N: usize = 1 << 16;
const BYTES: usize = 4 * N;

fn a_dropped_array_waits_for_readers_on_two_queues(q: &Queue) -> Result<()> {
    // What earlier cases left in the pool could go back to the driver between two readings.
    q.device().trim();
    let (a, other) = (DeviceArray::from_slice(q, &vec![2; N])?, Queue::new(q.device())?);
    let mut readers = Vec::new();
    for queue in [q, &other] {
        let (mut out, gate) = (DeviceArray::zeroed(queue, N)?, Gate::new());
        queue.command().after(&gate.event()).launch(N, add(&a, &mut out))?;
        readers.push((queue, out, gate));
    }
    let before = q.device().memory();
    drop(a);
    assert_eq!(q.device().memory().live, before.live - BYTES);
    let mut outputs = Vec::new();
    for (queue, out, gate) in readers {
        assert_eq!(q.device().memory().pending, BYTES);
        gate.open();
        queue.wait()?;
        assert_eq!(out.to_vec()?, vec![2; N]);
        outputs.push(out);
    }
    assert_eq!(
        (q.device().memory().pending, q.device().memory().pooled),
        (0, before.pooled + BYTES)
    );
    Ok(())
}

fn a_held_reader_sees_what_was_dropped<K: Kind>(q: &Queue) -> Result<()> {
    let (a, mut out, gate) =
        (Array::<u32, K>::from_slice(q, &vec![2; N])?, DeviceArray::zeroed(q, N)?, Gate::new());
    q.command().after(&gate.event()).launch(N, add(&a, &mut out))?;
    drop(a);
    let mut newcomers = Vec::new();
    for queue in [q, &Queue::new(q.device())?] {
        newcomers.push(Array::<u32, K>::from_slice(queue, &vec![9; N])?);
        assert_eq!(newcomers[newcomers.len() - 1].to_vec()?, vec![9; N]);
    }
    gate.open();
    assert_eq!(out.to_vec()?, vec![2; N]);
    Ok(())
}

fn pending_memory_is_released_unaided(q: &Queue) -> Result<()> {
    let (mut a, gate) = (DeviceArray::zeroed(q, N)?, Gate::new());
    q.command().after(&gate.event()).launch(N, increment(&mut a))?;
    drop(a);
    assert_eq!(q.device().memory().pending, BYTES);
    gate.open();
    // Looking at the figures retires nothing.
    while q.device().memory().pending > 0 {
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

/// Adds `x` to `y`, but reads it only after a while.
#[kernel]
fn add_slowly(x: &[u32], y: &mut u32) {
    let mut state = 1u32;
    for _ in 0..2000 {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223) % 0xffff_fffb;
    }
    *y += x[state as usize % x.len()];
}

fn reuse_follows_the_earlier_owners_commands(q: &Queue) -> Result<()> {
    let items = sized(1024, 2);
    let (mut total, other) = (DeviceArray::zeroed(q, items)?, Queue::new(q.device())?);
    for round in 1..=20 {
        let mut step = DeviceArray::zeroed(q, N + 1000)?;
        other.fill(&mut step, round)?.wait()?;
        q.launch(items, add_slowly(&step, &mut total))?;
        drop(step);
        // An owner that never uses the block passes its predecessor's commands on.
        drop(DeviceArray::<u32>::zeroed(q, N + 1000)?);
    }
    assert_eq!(total.to_vec()?, vec![210; items]);
    Ok(())
}

fn temporaries_do_not_pile_up(q: &Queue) -> Result<()> {
    let (mut total, before) = (DeviceArray::zeroed(q, N)?, q.device().memory());
    let rounds = sized(200, 6);
    for _ in 0..rounds {
        let mut step = DeviceArray::zeroed(q, N)?;
        q.launch(N, increment(&mut step))?;
        q.launch(N, add(&step, &mut total))?;
    }
    assert_eq!(total.to_vec()?, vec![rounds; N]);
    q.wait()?;
    // A second block is needed if the first is just being returned when it is asked for.
    assert!(q.device().memory().pooled <= before.pooled + 4 * BYTES);
    Ok(())
}

fn forgotten_handles_only_leak(q: &Queue) -> Result<()> {
    let (mut a, mut b, gate) =
        (DeviceArray::zeroed(q, 4)?, DeviceArray::zeroed(q, 4)?, Gate::new());
    let other = Queue::new(q.device())?;
    let never =
        other.command().after(&gate.event()).fill(&mut DeviceArray::<u32>::zeroed(q, 0)?, 0)?;
    std::mem::forget(gate);
    std::mem::forget(other.launch(4, increment(&mut a))?);
    other.launch(4, add(&a, &mut b))?;
    std::mem::forget((a, other));
    assert_eq!(b.to_vec()?, [1; 4]);
    assert!(!never.is_complete());
    Ok(())
}
