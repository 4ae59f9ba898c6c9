//! A limit on memory, and arrays of more than 4 GiB.

use usm::Result;
use usm::kind::Kind;
use usm::prelude::*;

use crate::support::{expect_error, output_of, sized};

cases! {
    slow_temporaries_stay_within_four_blocks,
    temporaries_behind_a_closed_gate_run_out_of_memory,
    markers_lie_on_both_sides_of_four_gibibytes<Kind>,
    a_range_has_more_than_four_gibibytes,
}

const N: usize = 1 << 16;
const BLOCK: usize = 4 * N;
const EDGE: usize = 1 << 32;

/// Leaves a device room for four more blocks, until it is dropped.
struct FourBlocks<'a> {
    device: &'a Device,
    limit: usize,
}

impl<'a> FourBlocks<'a> {
    fn on(device: &'a Device) -> Self {
        let limit = device.memory().live + 4 * BLOCK;
        device.set_memory_limit(limit);
        Self { device, limit }
    }

    #[track_caller]
    fn assert_kept(&self) {
        let memory = self.device.memory();
        assert!(memory.live + memory.pending + memory.pooled <= self.limit, "{memory:?}");
    }
}

impl Drop for FourBlocks<'_> {
    fn drop(&mut self) {
        self.device.set_memory_limit(usize::MAX);
    }
}

/// Counts its runs, and takes much longer than a submission.
#[kernel]
fn toil(runs: &[Cell<u32>], state: &mut u32) {
    for _ in 0..50_000 {
        *state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223) % 0xffff_fffb;
    }
    runs[0].fetch_add(1);
}

fn slow_temporaries_stay_within_four_blocks(q: &Queue) -> Result<()> {
    let mut runs = DeviceArray::zeroed(q, 1)?;
    let room = FourBlocks::on(q.device());
    let rounds = sized(1000, 20);
    for round in 0..rounds {
        // A queue may take over its own pending block at once, and another has to wait for it.
        let own =
            if round % (rounds / 10) < rounds / 20 { q.clone() } else { Queue::new(q.device())? };
        let mut block = DeviceArray::zeroed(&own, N)?;
        own.launch(1, toil(&mut runs, &mut block.slice_mut(..1)))?;
        room.assert_kept();
    }
    assert_eq!(runs.to_vec()?, [rounds]);
    Ok(())
}

fn temporaries_behind_a_closed_gate_run_out_of_memory(q: &Queue) -> Result<()> {
    let (mut runs, gate) = (DeviceArray::zeroed(q, 1)?, Gate::new());
    let room = FourBlocks::on(q.device());
    let outcome = (0..1000).try_for_each(|_| {
        let mut block = DeviceArray::zeroed(q, N)?;
        room.assert_kept();
        let held = q.command().after(&gate.event());
        held.launch(1, toil(&mut runs, &mut block.slice_mut(..1))).map(drop)
    });
    expect_error(outcome, ErrorKind::OutOfMemory, &["closed gate", &(4 * BLOCK).to_string()]);
    gate.open();
    DeviceArray::<u32>::zeroed(q, 4 * N)?;
    assert_eq!(runs.to_vec()?, [4]);
    Ok(())
}

/// Runs a case on an array of 5 GiB, which only a device that is too small for it may refuse.
fn in_five_gibibytes<K: Kind>(
    q: &Queue,
    case: fn(&Queue, Array<u8, K>) -> Result<()>,
) -> Result<()> {
    const BYTES: usize = 5 << 30;
    // A refusal may fail several commands, so they get a queue that nobody else asks.
    let (device, own) = (q.device(), Queue::new(q.device())?);
    let outcome = Array::zeroed(&own, BYTES).and_then(|array| case(&own, array));
    let rest = own.wait();
    device.trim();
    if outcome.is_err() && device.max_allocation().min(device.total_memory()) < BYTES {
        expect_error(outcome, ErrorKind::OutOfMemory, &[&BYTES.to_string(), device.name()]);
        return Ok(());
    }
    outcome.and(rest)
}

fn markers_lie_on_both_sides_of_four_gibibytes<K: Kind>(q: &Queue) -> Result<()> {
    #[kernel]
    fn double(x: &mut u8) {
        *x *= 2;
    }

    in_five_gibibytes::<K>(q, |q, mut a| {
        let last = a.len() - 1;
        q.upload(&[1, 2], &mut a.slice_mut(EDGE - 2..EDGE))?;
        q.fill(&mut a.slice_mut(EDGE..EDGE + 2), 3)?;
        q.launch(2, double(&mut a.slice_mut(EDGE - 1..=EDGE)))?;
        let (low, high) = a.split_at_mut(last);
        q.copy(&low.slice(EDGE..=EDGE), &mut { high })?;
        assert_eq!(a.slice(EDGE - 3..EDGE + 3).to_vec()?, [0, 1, 4, 6, 3, 0]);
        assert_eq!(a.slice(last - 1..).to_vec()?, [0, 6]);
        // This is where offsets that were cut to 32 bits would have led.
        assert_eq!(a.slice(..2).to_vec()?, [0, 0]);
        assert_eq!(a.slice(last - EDGE..=last - EDGE).to_vec()?, [0]);
        Ok(())
    })
}

fn a_range_has_more_than_four_gibibytes(q: &Queue) -> Result<()> {
    #[kernel]
    fn from_the_end(item: Item, all: &[u8], out: &mut u8) {
        *out = all[all.len() - 1 - item.id()[0]];
    }

    in_five_gibibytes::<usm::kind::Device>(q, |q, mut a| {
        q.fill(&mut a.slice_mut(1..=EDGE + 3), 7)?;
        q.upload(&[8], &mut a.slice_mut(EDGE + 2..=EDGE + 2))?;
        let range = a.slice(1..=EDGE + 3);
        assert_eq!(output_of!(q, 5, 5, |out| from_the_end(&range, out)), [7, 8, 7, 7, 7]);
        assert_eq!(a.slice(..2).to_vec()?, [0, 7]);
        assert_eq!(a.slice(EDGE + 3..EDGE + 5).to_vec()?, [7, 0]);
        Ok(())
    })
}
