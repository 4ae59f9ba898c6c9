//! One kernel, and running it.

use fastrand::Rng;
use usm::prelude::*;

use crate::fixtures::{GROUP, Row, Totals};
use crate::{inputs, needs};

pub(crate) const ITEMS: usize = 4 * GROUP;

/// The length of each work-item's chunk, and of the slice that they all read.
pub(crate) const CHUNK: usize = 4;

/// A random kernel.
pub struct Case {
    /// What the kernel and its inputs are made from.
    pub seed: u64,
    /// The kernel, with its own constants and functions.
    pub source: &'static str,
    pub(crate) launch: fn(&Queue, &mut Arrays) -> usm::Result<Event>,
}

/// A kernel's arguments.
pub(crate) struct Arrays {
    pub(crate) rows: DeviceArray<Row>,
    pub(crate) common: DeviceArray<i32>,
    pub(crate) chunks: DeviceArray<i32>,
    pub(crate) totals: DeviceArray<Totals>,
    pub(crate) hashes: DeviceArray<u64>,
}

/// All that a kernel wrote.
pub(crate) struct Outputs {
    /// Each work-item's hash and chunk.
    pub(crate) items: Vec<(u64, [i32; CHUNK])>,
    pub(crate) totals: Vec<Totals>,
}

impl Case {
    /// Whether a device has all that the kernel needs to give the host's results.
    pub fn fits(&self, device: &Device) -> bool {
        let needs =
            [(needs::EXACT_F32, Capability::ExactF32), (needs::ATOMICS_64, Capability::Atomics64)];
        // Every kernel is given rows that hold an `f64`.
        device.supports(Capability::F64)
            && needs
                .iter()
                .all(|&(pieces, it)| device.supports(it) || !needs::shows(self.source, pieces))
    }

    pub(crate) fn rows(&self) -> Vec<Row> {
        let mut rng = Rng::with_seed(self.seed);
        (0..ITEMS).map(|_| inputs::row(&mut rng)).collect()
    }

    pub(crate) fn run(&self, q: &Queue) -> usm::Result<Outputs> {
        let mut rng = Rng::with_seed(!self.seed);
        let mut integers =
            |len| (0..len).map(|_| inputs::integer(&mut rng, 32) as i32).collect::<Vec<_>>();
        let totals = Totals { sum: 0, least: i32::MAX, debt: 0, greatest: 0, parity: 0 };
        let mut arrays = Arrays {
            rows: DeviceArray::from_slice(q, &self.rows())?,
            common: DeviceArray::from_slice(q, &integers(CHUNK))?,
            chunks: DeviceArray::from_slice(q, &integers(ITEMS * CHUNK))?,
            totals: DeviceArray::from_slice(q, &[totals; 2])?,
            hashes: DeviceArray::from_slice(q, &[1; ITEMS])?,
        };
        (self.launch)(q, &mut arrays)?.wait()?;
        let (hashes, chunks) = (arrays.hashes.to_vec()?, arrays.chunks.to_vec()?);
        let items = hashes.into_iter().zip(chunks.as_chunks().0.iter().copied()).collect();
        Ok(Outputs { items, totals: arrays.totals.to_vec()? })
    }
}
