//! A failure reaches all that depends on it, and nothing else.

use usm::Result;
use usm::kind::{HostVisible, Kind};
use usm::prelude::*;

use crate::support::{add, expect_error, fail, increment};

cases! {
    readers_report_the_first_cause_whenever_they_come<Kind>,
    a_copy_carries_a_failure_past_a_fill<Kind>,
    overwriting_clears_only_its_own_range<Kind>,
    guards_report_a_failure<HostVisible>,
    a_dropped_gate_cancels_in_order<Kind>,
    wait_reports_each_cause_once,
    a_failed_reader_leaves_its_input_alone<Kind>,
}

#[track_caller]
fn expect_fault<T: std::fmt::Debug>(result: Result<T>) {
    expect_error(result, ErrorKind::KernelFault, &["`fail`", "failed on purpose"]);
}

fn readers_report_the_first_cause_whenever_they_come<K: Kind>(q: &Queue) -> Result<()> {
    let (mut broken, gate) = (Array::<u32, K>::zeroed(q, 8)?, Gate::new());
    let writer = q.command().after(&gate.event()).launch(8, fail(&mut broken))?;
    let mut outputs =
        [DeviceArray::zeroed(q, 8)?, DeviceArray::zeroed(q, 8)?, DeviceArray::zeroed(q, 8)?];
    q.launch(8, add(&broken, &mut outputs[0]))?;
    gate.open();
    q.launch(8, add(&broken, &mut outputs[1]))?;
    expect_fault(writer.wait());
    q.launch(8, add(&broken, &mut outputs[2]))?;
    outputs.iter().for_each(|output| expect_fault(output.to_vec()));
    expect_fault(q.command().after(&writer).fill(&mut DeviceArray::zeroed(q, 1)?, 0u8)?.wait());
    expect_fault(q.prefetch(&broken)?.wait());
    expect_fault(writer.wait());
    Ok(())
}

fn a_copy_carries_a_failure_past_a_fill<K: Kind>(q: &Queue) -> Result<()> {
    let (mut a, mut b) = (Array::<u32, K>::zeroed(q, 8)?, Array::<u32, K>::zeroed(q, 8)?);
    q.launch(8, fail(&mut a))?;
    q.copy(&a, &mut b)?;
    q.fill(&mut a, 1)?;
    let mut untouched = [5; 8];
    expect_fault(q.download(&b, &mut untouched));
    assert_eq!((untouched, a.to_vec()?), ([5; 8], vec![1; 8]));
    Ok(())
}

fn overwriting_clears_only_its_own_range<K: Kind>(q: &Queue) -> Result<()> {
    #[kernel]
    fn store(y: &mut u32) {
        *y = 4;
    }

    let mut a = Array::<u32, K>::zeroed(q, 6)?;
    q.launch(5, fail(&mut a.slice_mut(1..)))?;
    q.fill(&mut a.slice_mut(1..2), 1)?;
    q.copy(&DeviceArray::from_slice(q, &[2])?, &mut a.slice_mut(2..3))?;
    expect_fault(q.launch(1, store(&mut a.slice_mut(4..5)))?.wait());
    q.upload(&[3], &mut a.slice_mut(3..4))?;
    assert_eq!(a.slice(..4).to_vec()?, [0, 1, 2, 3]);
    expect_fault(a.slice(4..5).to_vec());
    expect_fault(a.slice(5..).to_vec());
    Ok(())
}

fn guards_report_a_failure<K: HostVisible>(q: &Queue) -> Result<()> {
    let mut a = Array::<u32, K>::zeroed(q, 4)?;
    q.launch(2, fail(&mut a.slice_mut(2..)))?;
    expect_fault(a.read());
    expect_fault(a.write());
    assert_eq!(*a.slice_mut(..2).write()?, [0, 0]);
    Ok(())
}

fn a_dropped_gate_cancels_in_order<K: Kind>(q: &Queue) -> Result<()> {
    let (mut a, first, second) = (Array::<u32, K>::zeroed(q, 4)?, Gate::new(), Gate::new());
    q.command().after(&first.event()).launch(4, increment(&mut a))?;
    let cancelled = q.command().after(&second.event()).launch(4, increment(&mut a))?;
    drop(second);
    let filled = q.fill(&mut a, 7)?;
    assert!(!cancelled.is_complete() && !filled.is_complete());
    first.open();
    assert_eq!(a.to_vec()?, [7; 4]);
    expect_error(cancelled.wait(), ErrorKind::Cancelled, &["gate"]);
    Ok(())
}

fn wait_reports_each_cause_once(q: &Queue) -> Result<()> {
    let (mut a, mut b, gate) =
        (DeviceArray::zeroed(q, 4)?, DeviceArray::zeroed(q, 4)?, Gate::new());
    q.launch(4, fail(&mut a))?;
    q.launch(4, increment(&mut a))?;
    q.command().after(&gate.event()).launch(4, increment(&mut b))?;
    drop(gate);
    expect_fault(q.wait());
    expect_error(q.wait(), ErrorKind::Cancelled, &[]);
    q.wait()?;
    expect_fault(a.to_vec());
    Ok(())
}

fn a_failed_reader_leaves_its_input_alone<K: Kind>(q: &Queue) -> Result<()> {
    let (mut input, mut broken) =
        (Array::<u32, K>::from_slice(q, &[1; 4])?, DeviceArray::zeroed(q, 4)?);
    q.launch(4, fail(&mut broken))?;
    q.launch(4, add(&input, &mut broken))?;
    q.launch(4, increment(&mut input))?;
    assert_eq!(input.to_vec()?, [2; 4]);
    expect_fault(q.wait());
    Ok(())
}
