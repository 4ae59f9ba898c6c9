//! Moving data across the bus.

use usm::prelude::*;
use usm_benches::sample::{RUNS, Samples, collect, sample, time, verified};

use crate::{noise, queue};

/// One GiB.
const LEN: usize = 1 << 28;

fn data() -> Vec<u32> {
    (0..LEN).map(noise).collect()
}

#[kernel]
fn increment(value: &mut u32) {
    *value = value.wrapping_add(1);
}

fn is_incremented(values: &[u32], times: usize) -> bool {
    (0..).zip(values).all(|(index, &value)| value == noise(index).wrapping_add(times as u32))
}

pub(crate) fn upload() -> Samples {
    let (q, data) = (queue()?, data());
    let mut array = DeviceArray::zeroed(&q, LEN)?;
    let samples = sample(1, || q.upload(&data, &mut array)?.wait())?;
    verified(samples, array.to_vec()? == data)
}

pub(crate) fn download() -> Samples {
    let q = queue()?;
    let (array, mut out) = (DeviceArray::from_slice(&q, &data())?, vec![1; LEN]);
    let samples = sample(1, || q.download(&array, &mut out))?;
    verified(samples, is_incremented(&out, 0))
}

/// Times one half of a round trip, in which each side makes the other's copy stale.
pub(crate) fn migrate<const INWARDS: bool>() -> Samples {
    let q = queue()?;
    let mut array = SharedArray::from_slice(&q, &data())?;
    let samples = collect(|| {
        let inwards = time(|| q.prefetch(&array)?.wait())?;
        q.launch(LEN, increment(&mut array))?.wait()?;
        let outwards = time(|| array.write().map(drop))?;
        Ok::<_, usm::Error>(if INWARDS { inwards } else { outwards })
    })?;
    verified(samples, is_incremented(&array.read()?, RUNS))
}

/// 256 MiB go up, through a kernel and down again, in sixteen chunks.
pub(crate) fn pipeline<const IN_ORDER: bool>() -> Samples {
    const CHUNK: usize = 1 << 22;
    let q = Queue::builder(&Device::best()?).in_order(IN_ORDER).fusion(false).build()?;
    let mut host = HostArray::from_slice(&q, &Vec::from_iter((0..16 * CHUNK).map(noise)))?;
    let mut device = DeviceArray::zeroed(&q, host.len())?;
    let samples = sample(1, || {
        for range in (0..16).map(|nth| nth * CHUNK..(nth + 1) * CHUNK) {
            let (mut there, mut here) = (device.slice_mut(range.clone()), host.slice_mut(range));
            q.copy(&here, &mut there)?;
            q.launch(CHUNK, increment(&mut there))?;
            q.copy(&there, &mut here)?;
        }
        q.wait()
    })?;
    verified(samples, is_incremented(&host.read()?, RUNS))
}
