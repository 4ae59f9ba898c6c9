//! Which kernels run in lockstep, and what the dump says of the others.

use usm::prelude::*;

use crate::{again_with, dumped, queue};

const LEN: usize = 50_000;
const TERMS: usize = 40;

#[kernel]
fn counts(
    key: &u32,
    terms: &[u32],
    mut total: Sum<'_, u32>,
    mut most: Max<'_, u32>,
    mut items: Sum<'_, u64>,
) {
    let mut own = 0;
    for term in terms {
        own += term ^ key;
        total.add(*term);
    }
    most.update(own);
    items.add(1);
}

#[derive(Args)]
struct Totals<'a> {
    sum: Sum<'a, f32>,
}

#[kernel]
fn in_a_struct(key: &f32, terms: &[f32], mut totals: Totals<'_>) {
    for term in terms {
        totals.sum.add(term * key);
    }
}

#[kernel]
fn folds(key: &mut u32, terms: &[u32]) {
    *key = terms.iter().fold(*key, |all, term| all ^ term);
}

#[kernel]
fn looks_up(key: &mut u32, terms: &[u32]) {
    for term in terms {
        *key += terms[*term as usize];
    }
}

/// Launches each kernel often enough for every strategy to have its trial.
fn launch_all(q: &Queue) -> usm::Result<()> {
    let (keys, terms) = (Vec::from_iter(0..LEN as u32), Vec::from_iter(0..TERMS as u32));
    let greatest = keys.iter().map(|key| terms.iter().map(|term| term ^ key).sum::<u32>()).max();
    let expected = (LEN as u32 * terms.iter().sum::<u32>(), greatest, LEN as u64);
    let floats = |len| DeviceArray::from_slice(q, &vec![0.5f32; len]);
    let (halves, weights) = (floats(LEN)?, floats(TERMS)?);
    let (mut keys, terms) =
        (DeviceArray::from_slice(q, &keys)?, DeviceArray::from_slice(q, &terms)?);
    let (mut total, mut most) = (DeviceArray::zeroed(q, 1)?, DeviceArray::zeroed(q, 1)?);
    let (mut items, mut sum) = (DeviceArray::zeroed(q, 1)?, DeviceArray::zeroed(q, 1)?);
    for _ in 0..20 {
        q.launch(LEN, counts(&keys, &terms, &mut total, &mut most, &mut items))?;
        assert_eq!((total.to_vec()?[0], most.to_vec()?.pop(), items.to_vec()?[0]), expected);
    }
    q.launch(LEN, adds_up::<f32>(&halves, &weights, &mut sum))?;
    assert_eq!(sum.to_vec()?, [0.25 * (LEN * TERMS) as f32]);
    q.launch(LEN, in_a_struct(&halves, &weights, TotalsArgs { sum: &mut sum }))?;
    assert_eq!(sum.to_vec()?, [0.25 * (LEN * TERMS) as f32]);
    q.launch(LEN, folds(&mut keys, &terms))?;
    q.launch(LEN, looks_up(&mut keys, &terms))?;
    q.wait()
}

#[test]
fn a_reduction_of_integers_runs_in_lockstep_and_the_dump_says_why_others_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    if again_with(&[("USM_DUMP", path), ("USM_FUSION", "off"), ("USM_HOST_STRATEGY", "")]).is_none()
    {
        return launch_all(&queue()).unwrap();
    }
    assert_eq!(dumped(&folder, "counts", "strategies"), "Strategies: lockstep, direct.\n");
    for (kernel, reason) in [
        ("adds_up", "reduces floats"),
        ("in_a_struct", "reduces floats"),
        ("folds", "has no long `for` or `while` of its own"),
        ("looks_up", "has a check that remains"),
    ] {
        let text = dumped(&folder, kernel, "strategies");
        let start = format!("Strategies: direct.\nIt cannot run in lockstep, because it {reason}");
        assert!(text.starts_with(&start), "{kernel}: {text}");
    }
}

#[kernel]
fn weighs(key: &f32, terms: &[f32], weight: &mut f32) {
    for term in terms {
        *weight += term * key;
    }
}

#[kernel]
fn adds_up<T: Number + usm::Reducible>(value: &T, terms: &[T], mut total: Sum<'_, T>) {
    for &term in terms {
        total.add(term * *value);
    }
}

#[test]
fn a_fused_reduction_of_floats_keeps_its_order_behind_a_link_in_lockstep() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    if again_with(&[("USM_DUMP", path), ("USM_FUSION", "eager"), ("USM_HOST_STRATEGY", "")])
        .is_some()
    {
        // One file is the first kernel's alone, and the other is the chain's.
        let text = dumped(&folder, "weighs", "strategies");
        return assert_eq!(text, "Strategies: lockstep, direct.\n".repeat(2));
    }
    let q = queue();
    // They cancel, over so wide a range that each order has a result of its own.
    let key = |i: usize| (i % 61) as f32 * 2f32.powi((i % 7 * 9) as i32) * [1.0, -1.0][i / 427 % 2];
    let keys = DeviceArray::from_slice(&q, &Vec::from_iter((0..427 * 100).map(key))).unwrap();
    let terms = DeviceArray::from_slice(&q, &[0.3; TERMS]).unwrap();
    let bits = |is_apart: bool| -> usm::Result<u32> {
        let (mut weights, mut total) =
            (DeviceArray::zeroed(&q, keys.len())?, DeviceArray::zeroed(&q, 1)?);
        let first = q.launch(keys.len(), weighs(&keys, &terms, &mut weights))?;
        is_apart.then(|| first.wait()).transpose()?;
        q.launch(keys.len(), adds_up::<f32>(&weights, &terms, &mut total))?;
        Ok(total.to_vec()?[0].to_bits())
    };
    let apart = bits(true).unwrap();
    assert!(f32::from_bits(apart).is_finite());
    (0..20).for_each(|_| assert_eq!(bits(false).unwrap(), apart));
}
