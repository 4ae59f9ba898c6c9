//! The order that uses and events give, within a queue and across queues.

use usm::Result;
use usm::kind::Kind;
use usm::prelude::*;

use crate::support::{add, increment, sized};

cases! {
    conflicts_order_commands_across_queues<Kind>,
    a_held_reader_blocks_no_other_reader<Kind>,
    disjoint_slices_do_not_wait_for_each_other<Kind>,
    after_orders_what_shares_nothing,
    an_empty_command_follows_its_predecessors,
    a_long_chain_runs_behind_a_gate,
    many_independent_commands_run_behind_a_gate,
    a_fast_submitter_loses_nothing,
    threads_submit_to_one_queue,
    a_held_launch_keeps_its_arguments,
}

fn conflicts_order_commands_across_queues<K: Kind>(q: &Queue) -> Result<()> {
    let n = sized(200_000, 500);
    let other = Queue::new(q.device())?;
    for held in [false, true] {
        let (mut a, mut total) = (Array::<u32, K>::zeroed(q, n)?, Array::<u32, K>::zeroed(q, n)?);
        let gate = Gate::new();
        let first = if held { q.command().after(&gate.event()) } else { q.command() };
        first.launch(n, add(&a, &mut total))?;
        for round in 1..=10 {
            other.fill(&mut a, round)?;
            other.launch(n, increment(&mut a))?;
            q.launch(n, add(&a, &mut total))?;
        }
        gate.open();
        assert!(total.to_vec()?.iter().all(|&sum| sum == 65));
    }
    other.wait()
}

fn a_held_reader_blocks_no_other_reader<K: Kind>(q: &Queue) -> Result<()> {
    let (a, mut b, gate) =
        (Array::<u32, K>::zeroed(q, 100)?, DeviceArray::from_slice(q, &[3; 100])?, Gate::new());
    let held = q.command().after(&gate.event()).launch(100, add(&a, &mut b))?;
    assert_eq!(a.to_vec()?, [0; 100]);
    assert!(!held.is_complete());
    gate.open();
    assert_eq!(b.to_vec()?, [3; 100]);
    Ok(())
}

fn disjoint_slices_do_not_wait_for_each_other<K: Kind>(q: &Queue) -> Result<()> {
    let (mut a, gate) = (Array::<u32, K>::zeroed(q, 7)?, Gate::new());
    q.command().after(&gate.event()).fill(&mut a.slice_mut(..3), 5)?;
    q.launch(4, increment(&mut a.slice_mut(3..)))?;
    assert_eq!(a.slice(3..).to_vec()?, [1; 4]);
    let straddling = q.launch(2, increment(&mut a.slice_mut(2..4)))?;
    assert!(!straddling.is_complete());
    gate.open();
    assert_eq!(a.to_vec()?, [5, 5, 6, 2, 1, 1, 1]);
    Ok(())
}

fn after_orders_what_shares_nothing(q: &Queue) -> Result<()> {
    let (mut a, mut b) = (DeviceArray::<u32>::zeroed(q, 4)?, DeviceArray::<u32>::zeroed(q, 4)?);
    let (other, gates) = (Queue::new(q.device())?, [Gate::new(), Gate::new()]);
    let first = q.command().after(&gates[0].event()).after(&gates[1].event()).fill(&mut a, 1)?;
    let second = other.command().after(&first).fill(&mut b, 2)?;
    drop(other);
    for gate in gates {
        q.fill(&mut DeviceArray::zeroed(q, 4)?, 0u32)?.wait()?;
        assert!(!first.is_complete() && !second.is_complete());
        gate.open();
    }
    second.wait()?;
    assert!(first.is_complete());
    Ok(())
}

fn an_empty_command_follows_its_predecessors(q: &Queue) -> Result<()> {
    let (mut none, gate) = (DeviceArray::<u32>::zeroed(q, 0)?, Gate::new());
    let empty = q.command().after(&gate.event()).fill(&mut none, 1)?;
    assert!(!empty.is_complete());
    gate.open();
    empty.wait()
}

fn a_long_chain_runs_behind_a_gate(q: &Queue) -> Result<()> {
    let (mut a, gate) = (DeviceArray::<u32>::zeroed(q, 3)?, Gate::new());
    q.command().after(&gate.event()).fill(&mut a, 1)?;
    for _ in 0..5000 {
        q.launch(3, increment(&mut a))?;
    }
    gate.open();
    assert_eq!(a.to_vec()?, [5001; 3]);
    Ok(())
}

fn many_independent_commands_run_behind_a_gate(q: &Queue) -> Result<()> {
    let (mut a, gate) = (DeviceArray::<u32>::zeroed(q, 3000)?, Gate::new());
    for i in 0..3000 {
        q.command().after(&gate.event()).fill(&mut a.slice_mut(i..=i), i as u32)?;
    }
    gate.open();
    assert_eq!(a.to_vec()?, crate::support::ramp(3000));
    Ok(())
}

fn a_fast_submitter_loses_nothing(q: &Queue) -> Result<()> {
    let (one, mut total) = (SharedArray::from_slice(q, &[1; 64])?, DeviceArray::zeroed(q, 64)?);
    let first = q.launch(64, add(&one, &mut total))?;
    for _ in 1..5000 {
        q.launch(64, add(&one, &mut total))?;
    }
    // Submission has been waiting for the device.
    assert!(first.is_complete());
    assert_eq!(total.to_vec()?, [5000; 64]);
    Ok(())
}

fn threads_submit_to_one_queue(q: &Queue) -> Result<()> {
    let one = SharedArray::from_slice(q, &[1; 256])?;
    let work = || {
        let mut total = SharedArray::zeroed(q, 256)?;
        for round in 1..=200 {
            let mut step = DeviceArray::zeroed(q, 256)?;
            q.launch(256, add(&one, &mut step))?;
            q.launch(256, add(&step, &mut total))?;
            if round % 50 == 0 {
                assert_eq!(*total.read()?, [round; 256]);
            }
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(work))
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

fn a_held_launch_keeps_its_arguments(q: &Queue) -> Result<()> {
    #[kernel]
    fn store(values: [u64; 20], flag: bool, out: &mut u64) {
        *out = if flag { values[19] } else { values[0] };
    }

    let (mut out, gate) = (DeviceArray::zeroed(q, 2)?, Gate::new());
    for i in 0..2 {
        let values = std::array::from_fn(|k| (100 * i + k) as u64);
        q.command()
            .after(&gate.event())
            .launch(1, store(values, i == 0, &mut out.slice_mut(i..=i)))?;
    }
    gate.open();
    assert_eq!(out.to_vec()?, [19, 100]);
    Ok(())
}
