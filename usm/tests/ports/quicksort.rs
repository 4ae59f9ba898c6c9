//! GPU-Quicksort. Many work-groups partition each long run. Then one sorts each short run, with a stack
//! in local memory that steers all of its barriers.

use std::sync::atomic::Ordering::Relaxed;

use usm::prelude::*;
use usm::random::Rng;

use crate::support::on_each_device;

const THREADS: usize = 128;
const LONGEST_LOCAL_RUN: usize = 1024;
const LONGEST_NETWORK: usize = 2 * THREADS;

/// A part of the array. It is in the scratch array unless `is_home` is 1.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Run {
    start: u32,
    end: u32,
    pivot: u32,
    is_home: u32,
}

/// What the work-groups of one run share.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Parent {
    lesser_end: u32,
    greater_start: u32,
    start: u32,
    end: u32,
    others_left: u32,
}

/// One work-group's share of a run.
#[derive(Clone, Copy, Data)]
#[repr(C)]
struct Share {
    run: Run,
    parent: u32,
}

#[function]
fn median(a: u32, b: u32, c: u32) -> u32 {
    a.min(b).max(a.max(b).min(c))
}

/// Counts the lesser and the greater values of the work-items before each, and of all in `totals`.
#[function]
async fn count(
    item: NdItem,
    values: &[Cell<u32>],
    run: Run,
    before: &[Cell<Vec2<u32>>],
    totals: &Cell<Vec2<u32>>,
) {
    let ([own], mut counts) = (item.local_id(), Vec2::new(0, 0));
    for i in (run.start as usize + own..run.end as usize).step_by(THREADS) {
        let value = values[i].get();
        if value < run.pivot {
            counts.x += 1;
        }
        if value > run.pivot {
            counts.y += 1;
        }
    }
    before[own].set(counts);
    item.barrier().await;

    let mut distance = 1;
    while distance < THREADS {
        if (own + 1) % (2 * distance) == 0 {
            before[own].update(|sum| sum + before[own - distance].get());
        }
        item.barrier().await;
        distance *= 2;
    }
    if own == THREADS - 1 {
        totals.set(before[own].get());
        before[THREADS].set(before[own].get());
        before[own].set(Vec2::ZERO);
    }
    distance = THREADS / 2;
    while distance >= 1 {
        if (own + 1) % (2 * distance) == 0 {
            let left = before[own - distance].replace(before[own].get());
            before[own].update(|right| left + right);
        }
        item.barrier().await;
        distance /= 2;
    }
}

/// Moves this work-item's lesser values to `to.x` and on, and its greater ones to `to.y` and on.
#[function]
fn scatter(own: usize, values: &[Cell<u32>], run: Run, moved: &[Cell<u32>], mut to: Vec2<u32>) {
    for i in (run.start as usize + own..run.end as usize).step_by(THREADS) {
        let value = values[i].get();
        if value < run.pivot {
            moved[to.x as usize].set(value);
            to.x += 1;
        }
        if value > run.pivot {
            moved[to.y as usize].set(value);
            to.y += 1;
        }
    }
}

#[function]
fn with_pivot(values: &[Cell<u32>], start: u32, end: u32, is_home: u32) -> Run {
    let mut pivot = 0;
    if start < end {
        let (first, last) = (start as usize, end as usize - 1);
        pivot = median(
            values[first].get(),
            values[(first + last).div_ceil(2)].get(),
            values[last].get(),
        );
    }
    Run { start, end, pivot, is_home }
}

#[kernel]
async fn partition(
    item: NdItem,
    home: &[Cell<u32>],
    scratch: &[Cell<u32>],
    shares: &[Share],
    parents: &[Cell<Parent>],
    halves: &[Cell<Run>],
) {
    let before = local![Vec2<u32>; THREADS + 1];
    let (totals, starts) = (&local![Vec2<u32>; 1][0], &local![Vec2<u32>; 1][0]);
    let ([own], [group]) = (item.local_id(), item.group_id());
    let (run, parent) = (shares[group].run, &parents[shares[group].parent as usize]);
    let (values, moved) = if run.is_home == 1 { (home, scratch) } else { (scratch, home) };
    before[own].set(Vec2::ZERO);
    item.barrier().await;

    count(item, values, run, before, totals).await;
    if own == 0 {
        starts.x.set(parent.lesser_end.fetch_add(totals.x.get()));
        starts.y.set(parent.greater_start.fetch_sub(totals.y.get()) - totals.y.get());
    }
    item.barrier().await;
    scatter(own, values, run, moved, starts.get() + before[own].get());
    item.barrier().await;

    if own == 0 {
        // Repair: the last work-group reads what the others wrote, which takes a fence on each side.
        item.fence(Scope::Device);
        if parent.others_left.fetch_sub(1) == 0 {
            item.fence(Scope::Device);
            let lesser_end = parent.lesser_end.atomic(Relaxed, Scope::Device).load();
            let greater_start = parent.greater_start.atomic(Relaxed, Scope::Device).load();
            for i in lesser_end..greater_start {
                home[i as usize].set(run.pivot);
            }
            halves[2 * group].set(with_pivot(
                moved,
                parent.start.get(),
                lesser_end,
                run.is_home ^ 1,
            ));
            halves[2 * group + 1].set(with_pivot(
                moved,
                greater_start,
                parent.end.get(),
                run.is_home ^ 1,
            ));
        }
    }
}

#[function]
fn order(values: &[Cell<u32>], own: usize, distance: usize, descends: bool) {
    let at = 2 * own - (own & (distance - 1));
    let (a, b) = (values[at].get(), values[at + distance].get());
    values[at].set(if descends { a.max(b) } else { a.min(b) });
    values[at + distance].set(if descends { a.min(b) } else { a.max(b) });
}

#[function]
async fn bitonic_sort(item: NdItem, values: &[Cell<u32>]) {
    let ([own], mut level) = (item.local_id(), 1);
    while level < THREADS {
        let mut distance = level;
        while distance > 0 {
            order(values, own, distance, own & level != 0);
            item.barrier().await;
            distance /= 2;
        }
        level *= 2;
    }
    while level > 0 {
        order(values, own, level, false);
        item.barrier().await;
        level /= 2;
    }
}

#[function]
async fn sort_short(
    item: NdItem,
    values: &[Cell<u32>],
    sorted: &[Cell<u32>],
    padded: &[Cell<u32>],
) {
    let ([own], len) = (item.local_id(), values.len());
    if len == LONGEST_NETWORK {
        bitonic_sort(item, values).await;
        for i in (own..LONGEST_NETWORK).step_by(THREADS) {
            sorted[i].set(values[i].get());
        }
    } else if len > 1 {
        for i in (own..LONGEST_NETWORK).step_by(THREADS) {
            padded[i].set(values.get(i).map_or(u32::MAX, |value| value.get()));
        }
        item.barrier().await;
        bitonic_sort(item, padded).await;
        for i in (own..len).step_by(THREADS) {
            sorted[i].set(padded[i].get());
        }
    } else if len == 1 && own == 0 {
        sorted[0].set(values[0].get());
    }
}

#[function]
async fn push(
    item: NdItem,
    stack: &[Cell<Run>],
    top: &Cell<i32>,
    start: usize,
    end: usize,
    is_home: u32,
) {
    if item.local_id()[0] == 0 {
        top.update(|top| top + 1);
        stack[top.get() as usize].set(Run {
            start: start as u32,
            end: end as u32,
            pivot: 0,
            is_home,
        });
    }
    item.barrier().await;
}

#[kernel]
async fn finish(item: NdItem, home: &[Cell<u32>], scratch: &[u32], runs: &[Run]) {
    let (stack, top) = (local![Run; LONGEST_LOCAL_RUN / LONGEST_NETWORK], &local![i32; 1][0]);
    let (first, second) = (local![u32; LONGEST_LOCAL_RUN], local![u32; LONGEST_LOCAL_RUN]);
    let (before, totals) = (local![Vec2<u32>; THREADS + 1], &local![Vec2<u32>; 1][0]);
    let padded = local![u32; LONGEST_NETWORK];
    let ([own], whole) = (item.local_id(), runs[item.group_id()[0]]);
    let (offset, len) = (whole.start as usize, whole.end - whole.start);
    if own == 0 {
        top.set(0);
        stack[0].set(Run { start: 0, end: len, pivot: 0, is_home: 1 });
    }
    if whole.is_home == 1 {
        for i in (own..len as usize).step_by(THREADS) {
            first[i].set(home[offset + i].get());
        }
    } else {
        for i in (own..len as usize).step_by(THREADS) {
            first[i].set(scratch[offset + i]);
        }
    }
    item.barrier().await;

    while top.get() >= 0 {
        let Run { start, end, is_home, .. } = stack[top.get() as usize].get();
        item.barrier().await;
        if own == 0 {
            top.update(|top| top - 1);
            totals.set(Vec2::ZERO);
        }
        let (values, moved) = if is_home == 1 { (first, second) } else { (second, first) };
        before[own].set(Vec2::ZERO);
        item.barrier().await;

        let run = with_pivot(values, start, end, is_home);
        count(item, values, run, before, totals).await;
        let to = Vec2::new(start + before[own].x.get(), end - before[own + 1].y.get());
        scatter(own, values, run, moved, to);
        item.barrier().await;

        let (start, end, sorted) = (start as usize, end as usize, &home[offset..]);
        let (lesser_end, greater_start) =
            (start + totals.x.get() as usize, end - totals.y.get() as usize);
        for i in (lesser_end + own..greater_start).step_by(THREADS) {
            sorted[i].set(run.pivot);
        }
        item.barrier().await;

        if lesser_end - start <= LONGEST_NETWORK {
            sort_short(item, &moved[start..lesser_end], &sorted[start..], padded).await;
        } else {
            push(item, stack, top, start, lesser_end, is_home ^ 1).await;
        }
        if end - greater_start <= LONGEST_NETWORK {
            sort_short(item, &moved[greater_start..end], &sorted[greater_start..], padded).await;
        } else {
            push(item, stack, top, greater_start, end, is_home ^ 1).await;
        }
    }
}

fn sort(q: &Queue, values: &[u32]) -> usm::Result<Vec<u32>> {
    const SHARE: u32 = 1500;

    let (len, range) = (values.len(), |groups: usize| NdRange::new([groups * THREADS], [THREADS]));
    let (mut home, mut scratch) =
        (DeviceArray::from_slice(q, values)?, DeviceArray::zeroed(q, len)?);
    let pivot = median(values[0], values[len / 2], values[len - 1]);
    let (mut long, mut short) =
        (vec![Run { start: 0, end: len as u32, pivot, is_home: 1 }], Vec::new());
    while !long.is_empty() {
        let (mut shares, mut parents) = (Vec::new(), Vec::new());
        for (parent, run @ Run { start, end, .. }) in (0..).zip(long.drain(..)) {
            let share =
                |start| Share { run: Run { start, end: end.min(start + SHARE), ..run }, parent };
            shares.extend((start..end).step_by(SHARE as usize).map(share));
            let others_left = (end - start).div_ceil(SHARE) - 1;
            parents.push(Parent { lesser_end: start, greater_start: end, start, end, others_left });
        }
        let (shares, mut parents) =
            (DeviceArray::from_slice(q, &shares)?, DeviceArray::from_slice(q, &parents)?);
        let mut halves = DeviceArray::zeroed(q, 2 * shares.len())?;
        q.launch(
            range(shares.len()),
            partition(&mut home, &mut scratch, &shares, &mut parents, &mut halves),
        )?;
        for run in halves.to_vec()? {
            match (run.end - run.start) as usize {
                0 => {}
                1..=LONGEST_LOCAL_RUN => short.push(run),
                _ => long.push(run),
            }
        }
    }
    q.launch(
        range(short.len()),
        finish(&mut home, &scratch, &DeviceArray::from_slice(q, &short)?),
    )?;
    home.to_vec()
}

#[test]
fn an_array_is_sorted() {
    on_each_device(&[Capability::Fences], |q| {
        let mut rng = Rng::new(1, 0);
        let arrays: [Vec<u32>; 3] = [
            (0..30_000).map(|_| rng.word()).collect(),
            (0..9000).map(|_| rng.word() % 700).collect(),
            // Its runs are halved until they have the length of the network.
            (0..4 * (LONGEST_NETWORK as u32 + 1) - 1).collect(),
        ];
        for mut values in arrays {
            let sorted = sort(q, &values)?;
            values.sort_unstable();
            assert!(sorted == values, "of {}", values.len());
        }
        Ok(())
    });
}
