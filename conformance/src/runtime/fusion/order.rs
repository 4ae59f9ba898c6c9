//! That each launch of a chain keeps its own event, order and failure.

use std::time::{Duration, Instant};

use usm::Result;
use usm::algorithms::sum;
use usm::prelude::*;

use super::{compare, look_up, scale, shift, square};
use crate::support::{expect_error, sized};

cases! {
    a_fault_marks_what_its_kernel_wrote_and_what_reads_that,
    a_fault_in_front_of_a_sum_fails_only_what_depends_on_it,
    a_group_has_the_fault_of_its_earliest_kernel,
    a_gate_holds_only_the_links_behind_it,
    a_guard_and_another_queue_see_a_postponed_launch,
    a_queue_learns_to_fuse_and_its_temporaries_take_no_memory,
}

const N: usize = 300;

/// Indices into a table of two, of which one is this far out.
fn indices(q: &Queue, n: usize, at: usize, wrong: u32) -> Result<DeviceArray<u32>> {
    DeviceArray::from_slice(q, &Vec::from_iter((0..n).map(|i| if i == at { wrong } else { 1 })))
}

fn outcome<T>(result: Result<T>) -> std::result::Result<T, String> {
    result.map_err(|error| error.to_string())
}

fn a_fault_marks_what_its_kernel_wrote_and_what_reads_that(q: &Queue) -> Result<()> {
    let (events, arrays) = compare(q, [6, 4 * N], |q| {
        let (table, early, late) = (
            DeviceArray::from_slice(q, &[1.0, 2.0])?,
            indices(q, N, 280, 77)?,
            indices(q, N, 3, 88)?,
        );
        let [mut before, mut bad, mut heir, mut worse, mut after] =
            [(); 5].map(|()| DeviceArray::zeroed(q, N).unwrap());
        let events = [
            q.fill(&mut before, 3.0)?,
            q.command().label("first").launch(N, look_up(&table, &early, &mut bad))?,
            q.launch(N, square(&bad, &mut heir))?,
            q.command().label("second").launch(N, look_up(&table, &late, &mut worse))?,
            q.launch(N, shift(1.0, &before, &mut after))?,
            q.launch(N, scale(2.0, &mut after))?,
        ];
        drop(bad);
        let events = events.map(|event| (event.name().to_owned(), outcome(event.wait())));
        Ok((events, [before, heir, worse, after].map(|array| outcome(array.to_vec()))))
    })?;
    let [first, second] = [1, 3].map(|link| events[link].1.clone().unwrap_err());
    assert!(["in `first`", "`look_up`", "77"].iter().all(|word| first.contains(word)), "{first}");
    assert!(
        ["in `second`", "`look_up`", "88"].iter().all(|word| second.contains(word)),
        "{second}"
    );
    let (names, ends): (Vec<_>, Vec<_>) = events.into_iter().unzip();
    assert_eq!(names, ["fill", "first", "square", "second", "shift", "scale"]);
    assert_eq!(
        ends,
        [Ok(()), Err(first.clone()), Err(first.clone()), Err(second.clone()), Ok(()), Ok(())]
    );
    assert_eq!(arrays, [Ok(vec![3.0; N]), Err(first), Err(second), Ok(vec![8.0; N])]);
    Ok(())
}

fn a_fault_in_front_of_a_sum_fails_only_what_depends_on_it(q: &Queue) -> Result<()> {
    let n = sized(20_000, 600);
    for sums_the_failure in [true, false] {
        let (total, sound) = compare(q, [3, 4 * n], |q| {
            let (table, wrong) =
                (DeviceArray::from_slice(q, &[1.0, 2.0])?, indices(q, n, 500, 99)?);
            let (mut bad, mut sound) =
                (DeviceArray::zeroed(q, n)?, DeviceArray::from_slice(q, &vec![1.0; n])?);
            let lookup = q.launch(n, look_up(&table, &wrong, &mut bad))?;
            q.launch(n, scale(2.0, &mut sound))?;
            let total = sum(q, if sums_the_failure { &bad } else { &sound })?;
            drop(bad);
            expect_error(lookup.wait(), ErrorKind::KernelFault, &["`look_up`", "99"]);
            Ok((outcome(total.get()), sound.to_vec()?))
        })?;
        assert_eq!(
            (total.ok(), sound),
            ((!sums_the_failure).then_some(2.0 * n as f32), vec![2.0; n])
        );
    }
    Ok(())
}

fn a_group_has_the_fault_of_its_earliest_kernel(q: &Queue) -> Result<()> {
    let failure = compare(q, [3, 0], |q| {
        let (table, early, late) = (
            DeviceArray::from_slice(q, &[1.0, 2.0])?,
            indices(q, N, 290, 77)?,
            indices(q, N, 0, 88)?,
        );
        let (mut a, mut b) = (DeviceArray::zeroed(q, N)?, DeviceArray::zeroed(q, N)?);
        let group = q.group(|g| {
            g.launch(N, look_up(&table, &early, &mut a))?;
            g.launch(N, look_up(&table, &late, &mut b))?;
            g.launch(N, square(&a, &mut b))
        })?;
        Ok(outcome(group.wait()))
    })?;
    assert!(failure.is_err_and(|text| text.contains("77")));
    Ok(())
}

fn a_gate_holds_only_the_links_behind_it(q: &Queue) -> Result<()> {
    compare(q, [0, 0], |q| {
        let (mut a, mut b, gate) =
            (DeviceArray::from_slice(q, &[2.0; N])?, DeviceArray::zeroed(q, N)?, Gate::new());
        let free = q.launch(N, scale(2.0, &mut a))?;
        let held = q.command().after(&gate.event()).launch(N, square(&a, &mut b))?;
        free.wait()?;
        assert!(!held.is_complete());
        drop(gate);
        expect_error(b.to_vec(), ErrorKind::Cancelled, &["gate"]);
        assert_eq!(a.to_vec()?, [4.0; N]);
        Ok(())
    })
}

fn a_guard_and_another_queue_see_a_postponed_launch(q: &Queue) -> Result<()> {
    compare(q, [4, 0], |q| {
        let (mut a, mut b) = (SharedArray::from_slice(q, &[2.0; N])?, SharedArray::zeroed(q, N)?);
        let other = Queue::builder(q.device()).fusion(false).build()?;
        q.launch(N, square(&a, &mut b))?;
        q.launch(N, scale(2.0, &mut b))?;
        a.write()?.fill(1.0);
        assert_eq!(*b.read()?, [8.0; N]);
        q.launch(N, square(&a, &mut b))?;
        q.launch(N, scale(2.0, &mut b))?;
        other.launch(N, shift(0.5, &b, &mut a))?;
        assert_eq!(a.to_vec()?, [2.5; N]);
        Ok(())
    })
}

fn a_queue_learns_to_fuse_and_its_temporaries_take_no_memory(q: &Queue) -> Result<()> {
    let (device, began) = (q.device(), Instant::now());
    let n = if device.backend() == "host" { 1 << 16 } else { sized(1 << 16, 1 << 8) };
    let (x, mut out) = (DeviceArray::from_slice(q, &vec![3.0; n])?, DeviceArray::zeroed(q, n)?);
    let mut round = || {
        let (mut first, mut second) = (DeviceArray::zeroed(q, n)?, DeviceArray::zeroed(q, n)?);
        q.launch(n, square(&x, &mut first))?;
        q.launch(n, shift(1.0, &first, &mut second))?;
        q.launch(n, square(&second, &mut out))?;
        drop((first, second));
        q.wait()
    };
    loop {
        device.trim();
        let before = device.statistics();
        round()?;
        let after = device.statistics();
        let blocks =
            |own: usm::Statistics| own.allocations + own.reused_pooled + own.reused_pending;
        if after.elided_bytes - before.elided_bytes == 8 * n as u64
            && blocks(after) == blocks(before)
        {
            assert_eq!(after.fused_operations - before.fused_operations, 3);
            break;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "it never fused: {after:?}");
    }
    assert_eq!(out.to_vec()?, vec![100.0; n]);
    Ok(())
}
