//! What fuses, and that it gives the same bits.

use usm::Result;
use usm::algorithms::{dot, reduce, sum};
use usm::kind::Kind;
use usm::prelude::*;

use super::{bits, compare, look_up, scale, shift, square, uneven};
use crate::support::sized;

cases! {
    a_chain_stores_only_what_is_kept<Kind>,
    a_long_chain_on_a_long_range_is_the_same,
    a_temporary_starts_as_its_array_would,
    fills_and_copies_join_in<Kind>,
    other_arguments_may_be_anything,
    ranges_may_have_dimensions_offsets_and_groups,
    elements_of_other_sizes_and_layouts_fuse,
    links_round_as_they_do_alone,
    a_reduction_at_the_end_adds_in_the_same_order,
    an_algorithm_at_the_end_adds_in_the_same_order,
    a_postponed_algorithm_leaves_its_input_whole,
    what_reads_other_elements_is_not_fused,
    a_group_fuses,
    a_recording_fuses_and_keeps_what_a_replay_needs,
}

const N: usize = 1003;

fn a_chain_stores_only_what_is_kept<K: Kind>(q: &Queue) -> Result<()> {
    let [kept, out] = compare(q, [3, 4 * N], |q| {
        let (x, new) =
            (Array::<f32, K>::from_slice(q, &uneven(N))?, || Array::<f32, K>::zeroed(q, N));
        let (mut dropped, mut kept, mut out) = (new()?, new()?, new()?);
        q.launch(N, square(&x, &mut dropped))?;
        q.launch(N, shift(0.5, &dropped, &mut kept))?;
        q.launch(N, square(&kept, &mut out))?;
        drop(dropped);
        Ok([kept.to_vec()?, out.to_vec()?])
    })?;
    assert_eq!(kept, Vec::from_iter(uneven(N).iter().map(|x| x * x + 0.5)));
    assert_eq!(out, Vec::from_iter(kept.iter().map(|x| x * x)));
    Ok(())
}

/// A GPU gives each thread several work-items, and its last thread fewer. The host cuts the range into
/// many blocks.
fn a_long_chain_on_a_long_range_is_the_same(q: &Queue) -> Result<()> {
    let n = sized(200_003, 2051);
    let out = compare(q, [9, 8 * 4 * n], |q| {
        let mut last = DeviceArray::from_slice(q, &uneven(n))?;
        q.launch(n, scale(0.5, &mut last))?;
        for step in 0..8 {
            let mut next = DeviceArray::zeroed(q, n)?;
            q.launch(n, shift(step as f32, &last, &mut next))?;
            last = next;
        }
        last.to_vec()
    })?;
    assert!(
        out.into_iter()
            .eq(uneven(n).into_iter().map(|x| (0..8).fold(x * 0.5, |y, step| y + step as f32)))
    );
    Ok(())
}

#[kernel]
fn keep_positive(x: &f32, y: &mut f32) {
    if *x > 0.0 {
        *y += *x;
    }
}

fn a_temporary_starts_as_its_array_would(q: &Queue) -> Result<()> {
    for (n, start) in [(N, 0.0), (N, 3.0), (sized(70_001, 5), 0.0)] {
        let out = compare(q, [2, 4 * n], |q| {
            let (x, mut out) =
                (DeviceArray::from_slice(q, &uneven(n))?, DeviceArray::zeroed(q, n)?);
            let mut own = if start == 0.0 {
                DeviceArray::zeroed(q, n)?
            } else {
                DeviceArray::from_slice(q, &vec![start; n])?
            };
            q.launch(n, keep_positive(&x, &mut own))?;
            q.launch(n, square(&own, &mut out))?;
            drop(own);
            out.to_vec()
        })?;
        assert!(
            out.into_iter().eq(uneven(n).into_iter().map(|x| start + x.max(0.0)).map(|x| x * x))
        );
    }
    Ok(())
}

fn fills_and_copies_join_in<K: Kind>(q: &Queue) -> Result<()> {
    let program = |q: &Queue| {
        let (mut a, mut b) = (DeviceArray::zeroed(q, N)?, DeviceArray::zeroed(q, N)?);
        let (mut wide, mut out) = (DeviceArray::zeroed(q, N)?, Array::<f32, K>::zeroed(q, N)?);
        q.fill(&mut a, 1.5)?;
        q.fill(&mut wide, 0x0102_0304_0506_0708_u64)?;
        q.launch(N, scale(3.0, &mut a))?;
        q.copy(&a, &mut b)?;
        q.launch(N, shift(1.0, &b, &mut out))?;
        drop((a, b));
        Ok((out.to_vec()?, wide.to_vec()?))
    };
    assert_eq!(compare(q, [5, 8 * N], program)?, (vec![5.5; N], vec![0x0102_0304_0506_0708; N]));
    Ok(())
}

#[kernel]
fn count_signs(x: &f32, counts: &[Cell<u32>], pairs: &mut [f32]) {
    counts[usize::from(*x > 0.0)].fetch_add(1);
    pairs[1] = *x;
}

fn other_arguments_may_be_anything(q: &Queue) -> Result<()> {
    let (counts, pairs) = compare(q, [3, 4 * N], |q| {
        let table = SharedArray::from_slice(q, &[-1.0, 2.0, 4.0])?;
        let indices = DeviceArray::from_slice(q, &Vec::from_iter((0..N as u32).map(|i| i % 3)))?;
        let (mut values, mut counts) = (DeviceArray::zeroed(q, N)?, DeviceArray::zeroed(q, 2)?);
        let mut pairs = DeviceArray::zeroed(q, 2 * N)?;
        q.launch(N, look_up(&table, &indices, &mut values))?;
        q.launch(N, scale(2.0, &mut values))?;
        q.launch(N, count_signs(&values, &mut counts, &mut pairs.chunks_mut(2)))?;
        drop(values);
        Ok((counts.to_vec()?, pairs.to_vec()?))
    })?;
    assert_eq!((counts, &pairs[..6]), (vec![335, 668], &[0.0, -2.0, 0.0, 4.0, 0.0, 8.0][..]));
    Ok(())
}

#[kernel]
fn place(item: Item<2>, y: &mut f32) {
    *y = (item.id()[0] * 100 + item.id()[1] + item.size()[1]) as f32;
}

#[kernel]
fn seat(item: NdItem, x: &f32, y: &mut f32) {
    *y = *x + (item.group_id()[0] * 100 + item.local_id()[0]) as f32;
}

fn ranges_may_have_dimensions_offsets_and_groups(q: &Queue) -> Result<()> {
    let boxed = compare(q, [3, 4 * 37 * 41], |q| {
        let (mut flat, mut grid) =
            (DeviceArray::zeroed(q, 37 * 41)?, DeviceArray::zeroed(q, 40 * 50)?);
        q.launch([2..39, 5..46], place(&mut flat))?;
        q.launch([2..39, 5..46], shift(0.5, &flat, &mut grid.grid_mut([40, 50])))?;
        q.launch([2..39, 5..46], scale(2.0, &mut grid.grid_mut([40, 50])))?;
        drop(flat);
        grid.to_vec()
    })?;
    assert_eq!([boxed[2 * 50 + 4], boxed[2 * 50 + 5], boxed[38 * 50 + 45]], [0.0, 493.0, 7773.0]);

    let (n, group) = (sized(5003, 103), 24.min(q.device().max_group_size()));
    let seats = compare(q, [3, 8 * n], |q| {
        let (mut a, mut b, mut out) =
            (DeviceArray::zeroed(q, n)?, DeviceArray::zeroed(q, n)?, DeviceArray::zeroed(q, n)?);
        let range = NdRange::covering([n], [group]);
        q.fill(&mut a, 0.25)?;
        q.launch(range, seat(&a, &mut b))?;
        q.launch(range, shift(0.25, &b, &mut out))?;
        drop((a, b));
        out.to_vec()
    })?;
    assert!(seats.into_iter().eq((0..n).map(|i| (i / group * 100 + i % group) as f32 + 0.5)));
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[repr(C)]
struct Particle {
    at: [f32; 3],
    id: u32,
    history: [u16; 40],
}

#[kernel]
fn spawn(item: Item, tag: &u8, particle: &mut Particle) {
    particle.at[1] = f32::from(*tag);
    particle.history[item.id()[0] % 40] = 7;
}

#[kernel]
fn describe(item: Item, particle: &Particle, out: &mut f16) {
    let marks = particle.history[item.id()[0] % 40] + particle.history[(item.id()[0] + 1) % 40];
    *out = f16::from_f32(particle.at[1] + f32::from(marks) + particle.id as f32);
}

fn elements_of_other_sizes_and_layouts_fuse(q: &Queue) -> Result<()> {
    let out = compare(q, [3, N + N * size_of::<Particle>()], |q| {
        let (mut tags, mut particles) = (DeviceArray::zeroed(q, N)?, DeviceArray::zeroed(q, N)?);
        let mut out = DeviceArray::zeroed(q, N + 1)?;
        q.fill(&mut tags, 9u8)?;
        q.launch(N, spawn(&tags, &mut particles))?;
        q.launch(N, describe(&particles, &mut out.slice_mut(1..)))?;
        drop((tags, particles));
        out.to_vec()
    })?;
    assert_eq!(out[1..], [f16::from_f32(16.0); N]);
    Ok(())
}

#[kernel(fp_contract)]
fn product(x: &f32, whole: &mut f32, y: &mut f32) {
    let product = *x * 1.000_000_1;
    *whole = product;
    *y = product - *x;
}

#[kernel(fp_contract)]
fn subtract(x: &f32, y: &mut f32) {
    *y -= *x * 0.333;
}

#[kernel]
fn constant(y: &mut f32) {
    *y = 0.731;
}

#[kernel]
fn curve(x: &f32, y: &mut f32) {
    *y = *y * *y + x.exp() * x.tan();
}

/// A product is not contracted into another link's sum, nor because its temporary is gone. And a
/// function of another link's constant is still the device's own.
fn links_round_as_they_do_alone(q: &Queue) -> Result<()> {
    for n in [N, sized(70_001, 5)] {
        compare(q, [6, 8 * n], |q| {
            let (x, new) = (DeviceArray::from_slice(q, &uneven(n))?, || DeviceArray::zeroed(q, n));
            let (mut unread, mut fixed, mut y, mut z) = (new()?, new()?, new()?, new()?);
            q.launch(n, constant(&mut fixed))?;
            q.launch(n, product(&x, &mut unread, &mut y))?;
            q.launch(n, square(&x, &mut z))?;
            q.launch(n, subtract(&x, &mut z))?;
            q.launch(n, scale(1.0e7, &mut y))?;
            q.launch(n, curve(&fixed, &mut y))?;
            drop((unread, fixed));
            Ok([bits(&y, q)?, bits(&z, q)?])
        })?;
    }
    Ok(())
}

#[kernel]
fn survey(x: &f32, mut total: Sum<'_, f32>, mut most: Max<'_, f32>) {
    total.add(*x);
    most.update(*x);
}

fn a_reduction_at_the_end_adds_in_the_same_order(q: &Queue) -> Result<()> {
    for n in [1, N, sized(700_001, 3001)] {
        compare(q, [3, 4 * n], |q| {
            let (x, mut kept) =
                (DeviceArray::from_slice(q, &uneven(n))?, DeviceArray::zeroed(q, n)?);
            let (mut own, mut total, mut most) = (
                DeviceArray::zeroed(q, n)?,
                DeviceArray::zeroed(q, 1)?,
                DeviceArray::zeroed(q, 1)?,
            );
            q.launch(n, square(&x, &mut kept))?;
            q.launch(n, shift(-30.0, &kept, &mut own))?;
            q.launch(n, survey(&own, &mut total, &mut most))?;
            drop(own);
            Ok([bits(&total, q)?, bits(&most, q)?, bits(&kept, q)?])
        })?;
    }
    Ok(())
}

fn an_algorithm_at_the_end_adds_in_the_same_order(q: &Queue) -> Result<()> {
    for (n, algorithm) in
        [1, N, sized(100_003, 9001)].into_iter().flat_map(|n| [(n, 0), (n, 1), (n, 2)])
    {
        compare(q, [3, 4 * n], |q| {
            let (mut x, mut own) =
                (DeviceArray::from_slice(q, &uneven(n))?, DeviceArray::zeroed(q, n)?);
            // Each element has to be scaled just once.
            q.launch(n, scale(1.5, &mut x))?;
            q.launch(n, shift(0.1, &x, &mut own))?;
            let total = match algorithm {
                0 => sum(q, &own)?,
                1 => dot(q, &x, &own)?,
                _ => reduce(q, &own, 5.0, closure!(|a: f32, b: f32| a + b))?,
            };
            drop(own);
            Ok((total.get()?.to_bits(), bits(&x, q)?))
        })?;
    }
    Ok(())
}

#[kernel]
fn reverse(item: Item, x: &[f32], y: &mut f32) {
    *y = x[x.len() - 1 - item.id()[0]];
}

fn a_postponed_algorithm_leaves_its_input_whole(q: &Queue) -> Result<()> {
    let n = sized(1 << 20, 1 << 14);
    let totals = compare(q, [0, 0], |q| {
        let x = DeviceArray::from_slice(q, &vec![1u32; n])?;
        q.wait()?;
        let add = closure!(|a: u32, b: u32| a + b);
        let (first, second) = (sum(q, &x)?.get()?, dot(q, &x, &x)?.get()?);
        Ok([first, second, reduce(q, &x, 0, add)?.get()?, x.to_vec()?.iter().sum()])
    })?;
    assert_eq!(totals, [n as u32; 4]);
    Ok(())
}

fn what_reads_other_elements_is_not_fused(q: &Queue) -> Result<()> {
    let [reversed, shifted] = compare(q, [0, 0], |q| {
        let (mut a, mut b) =
            (DeviceArray::from_slice(q, &[1.0, 2.0, 3.0, 4.0])?, DeviceArray::zeroed(q, 4)?);
        q.launch(4, scale(2.0, &mut a))?;
        q.launch(4, reverse(&a, &mut b))?;
        // It writes what other work-items of the one before read.
        q.launch(4, scale(0.5, &mut a))?;
        q.launch(3, scale(10.0, &mut a.slice_mut(1..)))?;
        q.launch(3, scale(3.0, &mut a.slice_mut(..3)))?;
        Ok([b.to_vec()?, a.to_vec()?])
    })?;
    assert_eq!([reversed, shifted], [[8.0, 6.0, 4.0, 2.0], [3.0, 60.0, 90.0, 40.0]]);
    Ok(())
}

fn a_group_fuses(q: &Queue) -> Result<()> {
    let out = compare(q, [4, 4 * N], |q| {
        let (x, mut out) = (SharedArray::from_slice(q, &uneven(N))?, DeviceArray::zeroed(q, N)?);
        q.group(|g| {
            let (mut first, mut second) = (DeviceArray::zeroed(q, N)?, DeviceArray::zeroed(q, N)?);
            g.launch(N, keep_positive(&x, &mut first))?;
            g.launch(N, square(&first, &mut second))?;
            g.launch(N, reverse(&second, &mut out))?;
            g.launch(N, scale(2.0, &mut out))
        })?;
        out.to_vec()
    })?;
    assert!(out.into_iter().eq(uneven(N).into_iter().rev().map(|x| x.max(0.0) * x.max(0.0) * 2.0)));
    Ok(())
}

fn a_recording_fuses_and_keeps_what_a_replay_needs(q: &Queue) -> Result<()> {
    // The squares are stored until they are dropped. The running total always is.
    let out = compare(q, [9, 2 * 4 * N], |q| {
        let (x, new) = (DeviceArray::from_slice(q, &[2.0; N])?, || DeviceArray::zeroed(q, N));
        let (mut squares, mut total, mut out) = (new()?, new()?, new()?);
        let recording = q.record(|g| {
            g.launch(N, square(&x, &mut squares))?;
            g.launch(N, keep_positive(&squares, &mut total))?;
            g.launch(N, shift(0.5, &total, &mut out))
        })?;
        recording.replay()?;
        assert_eq!(squares.to_vec()?, [4.0; N]);
        drop((squares, total));
        recording.replay().and(recording.replay())?;
        out.to_vec()
    })?;
    assert_eq!(out, [12.5; N]);
    Ok(())
}
