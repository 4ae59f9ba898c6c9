//! One kernel, and running it.

use fastrand::Rng;
use usm::prelude::*;

use crate::inputs::{self, GROUP, Row, Totals};
use crate::needs;
use crate::oracle::Oracle;

pub(crate) const ITEMS: usize = 4 * GROUP;

/// The length of each work-item's chunk, and of the slice that they all read.
pub(crate) const CHUNK: usize = 4;

/// A random kernel.
pub struct Case {
    /// What the kernel and its inputs are made from.
    pub seed: u64,
    /// The kernel, with its own constants and functions.
    pub source: &'static str,
    pub(crate) oracle: Oracle,
    pub(crate) launch: fn(&Queue, &mut Arrays) -> usm::Result<Event>,
}

/// What a kernel starts with.
pub(crate) struct Given {
    pub(crate) rows: Vec<Row>,
    pub(crate) common: Vec<i32>,
    pub(crate) chunks: Vec<i32>,
    pub(crate) totals: [Totals; 2],
    pub(crate) hashes: Vec<u64>,
}

/// The same, on a device.
#[allow(dead_code, reason = "a build may have only index kernels")]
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

impl Outputs {
    pub(crate) fn new(hashes: Vec<u64>, chunks: &[i32], totals: Vec<Totals>) -> Self {
        Self {
            items: hashes.into_iter().zip(chunks.as_chunks().0.iter().copied()).collect(),
            totals,
        }
    }
}

impl Case {
    /// Whether a device has all that the kernel needs to give Rust's results.
    pub fn fits(&self, device: &Device) -> bool {
        let needs = [
            (needs::F64, Capability::F64),
            (needs::EXACT_F32, Capability::ExactF32),
            (needs::ATOMICS_64, Capability::Atomics64),
        ];
        needs.iter().all(|&(pieces, it)| device.supports(it) || !needs::shows(self.source, pieces))
    }

    pub(crate) fn given(&self) -> Given {
        let mut rng = Rng::with_seed(self.seed);
        let rows = (0..ITEMS).map(|_| inputs::row(&mut rng)).collect();
        let [common, chunks] = [CHUNK, ITEMS * CHUNK]
            .map(|len| (0..len).map(|_| inputs::integer(&mut rng, 32) as i32).collect());
        let totals = [Totals { sum: 0, least: i32::MAX, debt: 0, greatest: 0, parity: 0 }; 2];
        Given { rows, common, chunks, totals, hashes: vec![1; ITEMS] }
    }

    pub(crate) fn run(&self, q: &Queue) -> usm::Result<Outputs> {
        let given = self.given();
        let mut arrays = Arrays {
            rows: DeviceArray::from_slice(q, &given.rows)?,
            common: DeviceArray::from_slice(q, &given.common)?,
            chunks: DeviceArray::from_slice(q, &given.chunks)?,
            totals: DeviceArray::from_slice(q, &given.totals)?,
            hashes: DeviceArray::from_slice(q, &given.hashes)?,
        };
        (self.launch)(q, &mut arrays)?.wait()?;
        Ok(Outputs::new(arrays.hashes.to_vec()?, &arrays.chunks.to_vec()?, arrays.totals.to_vec()?))
    }
}
