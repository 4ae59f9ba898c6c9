//! Merges two sorted arrays along their merge path. Both kernels have barriers in a loop that a value
//! in local memory ends.

use usm::prelude::*;
use usm::random::Rng;

use crate::support::on_each_device;

const GROUPS: usize = 12;
const THREADS: usize = 128;
const WINDOW: usize = 4 * THREADS;

/// A work-group reads and writes whole windows, so each array ends in this many greatest values.
const PADDING: usize = 2 * WINDOW;

/// Where the window of `b` starts in local memory. Each window lies between a least and a greatest value.
const B: usize = WINDOW + 2;

/// Each work-group of 32 finds where the path crosses its diagonal.
#[kernel]
async fn find_crossings<T: Number>(item: NdItem, a: &[T], b: &[T], crossings: &[Cell<u32>]) {
    let (corners, found, is_past) = (local![i32; 4], &local![bool; 1][0], local![bool; 32]);
    let [x_top, y_top, x_bottom, y_bottom] = corners.each_ref();
    let ([own], [group], [groups]) = (item.local_id(), item.group_id(), item.group_count());
    let (a_len, b_len, offset) = (a.len() as i32, b.len() as i32, own as i32 - 16);
    if own == 0 {
        let diagonal = (group * (a.len() + b.len()) / groups) as i32;
        x_top.set(diagonal.min(a_len));
        y_top.set(if diagonal > a_len { diagonal - a_len } else { 0 });
        x_bottom.set(y_top.get());
        y_bottom.set(x_top.get());
        found.set(false);
    }
    item.barrier().await;
    while !found.get() {
        let x = x_top.get() - ((x_top.get() - x_bottom.get()) >> 1) - offset;
        let y = y_top.get() + ((y_bottom.get() - y_top.get()) >> 1) + offset;
        if x >= a_len || y < 0 {
            is_past[own].set(false);
        } else if y >= b_len || x < 1 {
            is_past[own].set(true);
        } else {
            is_past[own].set(a[x as usize - 1] <= b[y as usize]);
        }
        item.barrier().await;
        if own > 0 && is_past[own].get() != is_past[own - 1].get() {
            found.set(true);
            crossings[group].set(x as u32);
            crossings[group + groups + 1].set(y as u32);
        }
        item.barrier().await;
        if own == 16 {
            if is_past[31].get() {
                x_bottom.set(x);
                y_bottom.set(y);
            } else {
                x_top.set(x);
                y_top.set(y);
            }
        }
        item.barrier().await;
    }
    if own == 0 && group == 0 {
        crossings[0].set(0);
        crossings[groups + 1].set(0);
        crossings[groups].set(a_len as u32);
        crossings[2 * groups + 1].set(b_len as u32);
    }
}

/// Each work-group merges from its crossing to the next, a window at a time.
#[kernel]
async fn merge<T: Number>(item: NdItem, a: &[T], b: &[T], crossings: &[u32], c: &[Cell<T>]) {
    let (windows, bounds) = (local![T; 2 * B], local![u32; 4]);
    let [x_top, y_top, x_stop, y_stop] = bounds.each_ref();
    let ([own], [group], [groups]) = (item.local_id(), item.group_id(), item.group_count());
    match own {
        0 => {
            x_top.set(crossings[group]);
            windows[0].set(T::MIN);
        }
        64 => {
            y_top.set(crossings[group + groups + 1]);
            windows[WINDOW + 1].set(T::MAX);
        }
        32 => {
            x_stop.set(crossings[group + 1]);
            windows[B].set(T::MIN);
        }
        96 => {
            y_stop.set(crossings[group + groups + 2]);
            windows[B + WINDOW + 1].set(T::MAX);
        }
        _ => {}
    }
    item.barrier().await;
    while x_top.get() < x_stop.get() || y_top.get() < y_stop.get() {
        let (x, y) = (x_top.get() as usize, y_top.get() as usize);
        for i in (own..WINDOW).step_by(THREADS) {
            windows[i + 1].set(a[x + i]);
            windows[B + i + 1].set(b[y + i]);
        }
        item.barrier().await;

        let (mut step, diagonal) = (2 * own, B + 4 * own + 2);
        let mut in_a = step + 1;
        loop {
            step = step.div_ceil(2);
            if windows[in_a].get() > windows[diagonal - in_a - 1].get() {
                if windows[in_a - 1].get() <= windows[diagonal - in_a].get() {
                    break;
                }
                in_a -= step;
            } else {
                in_a += step;
            }
        }

        // Repair: the last window overlaps the next work-group's first, and the original lets both
        // write there, which is a race.
        let (mut in_b, first) = (diagonal - in_a, x + y + 4 * own);
        let put = |at: usize, value: T| {
            if at < (x_stop.get() + y_stop.get()) as usize {
                c[at].set(value);
            }
        };
        for i in 0..3 {
            if windows[in_a].get() > windows[in_b].get() {
                put(first + i, windows[in_b].get());
                in_b += 1;
            } else {
                put(first + i, windows[in_a].get());
                in_a += 1;
            }
        }
        put(first + 3, windows[in_a].get().min(windows[in_b].get()));
        if own == THREADS - 1 {
            x_top.set((x + in_a - 1) as u32);
            y_top.set((y + in_b - B - 1) as u32);
        }
        item.barrier().await;
    }
}

fn check<T: Number>(q: &Queue, len: usize) -> usm::Result<()> {
    let sorted = |mut values: Vec<T>| {
        values.sort_by(|x, y| x.partial_cmp(y).unwrap());
        values
    };
    let mut rng = Rng::new(len as u64, 0);
    let [a, b] = [(); 2].map(|()| sorted((0..len).map(|_| T::cast(1 + rng.word() / 2)).collect()));
    let expected = sorted([&a[..], &b].concat());

    let padded = |values: &[T]| DeviceArray::from_slice(q, &[values, &[T::MAX; PADDING]].concat());
    let (a, b) = (padded(&a)?, padded(&b)?);
    let mut crossings = DeviceArray::zeroed(q, 2 * (GROUPS + 1))?;
    let mut c = DeviceArray::zeroed(q, 2 * len + PADDING)?;
    let (searching, merging) =
        (NdRange::new([GROUPS * 32], [32]), NdRange::new([GROUPS * THREADS], [THREADS]));
    q.launch(searching, find_crossings::<T>(&a.slice(..len), &b.slice(..len), &mut crossings))?;
    q.launch(merging, merge::<T>(&a, &b, &crossings, &mut c))?;
    assert!(c.to_vec()?[..2 * len] == expected, "of {len} each");
    Ok(())
}

#[test]
fn two_sorted_arrays_are_merged() {
    on_each_device(&[], |q| {
        check::<u32>(q, 20_000)?;
        check::<f32>(q, 7001)?;
        check::<u64>(q, 3000)
    });
}
