//! Running an index kernel on a device, with each array between two guard zones.

use std::ops::Range;

use fastrand::Rng;
use usm::prelude::*;
use usm::{Call, SliceMut, kind};

use super::case::{Case, Role};
use super::launch::{Contents, GUARD, Launch};

/// The least size of a guard zone, in bytes.
const ZONE: usize = 256;

/// The arguments that are arrays in global memory, in order.
pub(super) struct Views<'a>(std::vec::IntoIter<SliceMut<'a, u8, kind::Device>>);

impl<'a> Views<'a> {
    #[allow(dead_code, reason = "a build may have no index kernel")]
    pub(super) fn next<T: Data>(&mut self) -> SliceMut<'a, T, kind::Device> {
        let bytes = self.0.next().expect("an array for each parameter");
        bytes.cast_mut().expect("whole elements, aligned")
    }
}

/// An array, as a part of an allocation.
pub(super) struct Guarded {
    /// Its number among the kernel's arrays.
    pub(super) at: usize,
    allocation: DeviceArray<u8>,
    pub(super) part: Range<usize>,
}

impl Guarded {
    pub(super) fn bytes(&self) -> usm::Result<Vec<u8>> {
        self.allocation.slice(self.part.clone()).to_vec()
    }

    /// A byte of the guard zones that has changed, counted from the array's start.
    ///
    /// A fault marks only the array as failed, so the zones can still be read.
    pub(super) fn damage(&self) -> usm::Result<Option<isize>> {
        for zone in [0..self.part.start, self.part.end..self.allocation.len()] {
            let bytes = self.allocation.slice(zone.clone()).to_vec()?;
            if let Some(at) = bytes.iter().position(|&byte| byte != GUARD) {
                return Ok(Some((zone.start + at) as isize - self.part.start as isize));
            }
        }
        Ok(None)
    }
}

impl Case {
    /// Puts the arrays on a device. In half of the launches all start at a multiple of 16 bytes.
    pub(super) fn upload(
        &self,
        q: &Queue,
        contents: &Contents,
        rng: &mut Rng,
    ) -> usm::Result<Vec<Guarded>> {
        let (is_aligned, mut arrays) = (rng.bool(), Vec::new());
        for (at, store) in contents.iter().enumerate() {
            if self.arrays[at].role != Role::Local {
                let skew = if is_aligned { 16 } else { store.alignment() } * rng.usize(..4);
                let (start, bytes) = (ZONE + skew, store.bytes());
                let whole = [&vec![GUARD; start][..], &bytes, &[GUARD; ZONE]].concat();
                let allocation = DeviceArray::from_slice(q, &whole)?;
                arrays.push(Guarded { at, allocation, part: start..start + bytes.len() });
            }
        }
        Ok(arrays)
    }

    /// Launches the kernel, and waits for it.
    pub(super) fn run(
        &self,
        q: &Queue,
        launch: &Launch,
        arrays: &mut [Guarded],
    ) -> usm::Result<()> {
        let views = arrays.iter_mut().map(|array| array.allocation.slice_mut(array.part.clone()));
        let mut views = Views(views.collect::<Vec<_>>().into_iter());
        (self.launch)(self, q, launch, &mut views)?.wait()
    }

    #[allow(dead_code, reason = "a build may have no index kernel")]
    pub(super) fn submit(&self, q: &Queue, launch: &Launch, call: Call<'_>) -> usm::Result<Event> {
        let Launch { start, size, .. } = *launch;
        let [rows, columns] = [0, 1].map(|axis| start[axis]..start[axis] + size[axis]);
        match (self.dimensions, self.group) {
            (1, None) => q.launch([columns], call),
            (_, None) => q.launch([rows, columns], call),
            (1, Some([_, group])) => q.launch(NdRange::covering([size[1]], [group]), call),
            (_, Some(group)) => q.launch(NdRange::covering(size, group), call),
        }
    }
}
