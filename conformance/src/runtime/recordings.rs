//! Recording operations, and replaying them.

use usm::Result;
use usm::kind::Kind;
use usm::prelude::*;

use crate::support::{add, expect_error, increment};

cases! {
    replays_take_turns_with_other_commands<Kind>,
    a_reduction_can_be_replayed,
    a_fault_belongs_to_its_own_replay,
    a_replay_finds_mirrors_that_have_moved,
    replays_and_launches_on_many_threads_never_wait_for_each_other,
}

fn replays_take_turns_with_other_commands<K: Kind>(q: &Queue) -> Result<()> {
    let (mut x, mut y) = (Array::<u32, K>::zeroed(q, 3)?, Array::<u32, K>::zeroed(q, 3)?);
    let mut last = Array::<u32, K>::zeroed(q, 4)?;
    let step = q.record(|g| {
        g.launch(3, add(&x, &mut y))?;
        g.fill(&mut last, 0x0102_0304)?;
        g.copy(&y, &mut last.slice_mut(1..))
    })?;
    assert_eq!(last.to_vec()?, [0; 4]);
    let other = Queue::new(q.device())?;
    for round in 1..=10 {
        q.upload(&[round, 0, 1], &mut x)?;
        step.replay()?;
        other.command().replay(&step)?;
    }
    assert_eq!(last.to_vec()?, [0x0102_0304, 110, 0, 20]);
    Ok(())
}

fn a_reduction_can_be_replayed(q: &Queue) -> Result<()> {
    #[kernel]
    fn total(x: &u32, mut sum: Sum<'_, u32>) {
        sum.add(*x);
    }

    let (mut x, mut sum) = (DeviceArray::zeroed(q, 5000)?, HostArray::zeroed(q, 1)?);
    let step = q.record(|g| {
        g.launch(5000, increment(&mut x))?;
        g.launch(5000, total(&x, &mut sum))
    })?;
    for round in 1..=3 {
        step.replay()?;
        assert_eq!(sum.to_vec()?, [5000 * round]);
    }
    Ok(())
}

fn a_fault_belongs_to_its_own_replay(q: &Queue) -> Result<()> {
    #[kernel]
    fn refuse_three(x: &u32) {
        assert!(*x != 3, "three");
    }

    let (mut x, mut y) = (DeviceArray::zeroed(q, 1)?, DeviceArray::zeroed(q, 1)?);
    let step = q.record(|g| {
        g.fill(&mut y, 0)?;
        g.launch(1, add(&x, &mut y))?;
        g.launch(1, refuse_three(&y))
    })?;
    let submit = |_| q.launch(1, increment(&mut x)).and_then(|_| step.replay());
    let replays = (1..=5).map(submit).collect::<Result<Vec<_>>>()?;
    expect_error(replays[2].wait(), ErrorKind::KernelFault, &["`refuse_three`"]);
    [0, 1, 3, 4].into_iter().try_for_each(|round| replays[round].wait())?;
    assert_eq!(y.to_vec()?, [5]);
    Ok(())
}

fn a_replay_finds_mirrors_that_have_moved(q: &Queue) -> Result<()> {
    let (mut a, mut squatters) = (SharedArray::zeroed(q, 1000)?, Vec::new());
    let step = q.record(|g| g.launch(1000, increment(&mut a)))?;
    for _ in 0..3 {
        step.replay()?.wait()?;
        q.device().set_memory_limit(0);
        q.device().set_memory_limit(usize::MAX);
        squatters.push(DeviceArray::from_slice(q, &[7u32; 1000])?);
    }
    assert_eq!(a.to_vec()?, [3; 1000]);
    squatters.iter().try_for_each(|array| array.to_vec().map(|got| assert_eq!(got, [7; 1000])))
}

fn replays_and_launches_on_many_threads_never_wait_for_each_other(q: &Queue) -> Result<()> {
    #[kernel]
    fn both(a: &mut u32, b: &mut u32) {
        (*a, *b) = (*a + 1, *b + 1);
    }

    let (mut a, mut b) = (DeviceArray::zeroed(q, 1)?, DeviceArray::zeroed(q, 1)?);
    let step = q.record(|g| g.launch(1, both(&mut a, &mut b)))?;
    let ordered = Queue::builder(q.device()).in_order(true).build()?;
    std::thread::scope(|scope| {
        for queue in [q, &ordered] {
            scope.spawn(|| (0..1000).for_each(|_| drop(queue.command().replay(&step).unwrap())));
        }
        (0..1000).try_for_each(|_| ordered.launch(1, both(&mut b, &mut a)).map(drop))
    })?;
    assert_eq!((a.to_vec()?, b.to_vec()?), (vec![3000], vec![3000]));
    Ok(())
}
