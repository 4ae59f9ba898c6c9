//! The transfers that make another copy of an array current.
//!
//! Nothing here is decided at submission. A command is *bound* when its predecessors are finished
//! or with its driver, so a command that is held or cancelled never moves or stales any data.
//! Transfers and zero fills are commands of their own, and cover only the bytes that are stale.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::{SmallVec, smallvec};

use super::storage::State;
use crate::driver::{Location, Sharing, Space};
use crate::execute::submission::new_node;
use crate::execute::{
    Block, Device, Edges, Identity, NodeRef, Residency, Runner, Storage, Use, Work, Worklist,
    is_foreign, route,
};
use crate::graph::{Access, Phase};
use crate::memory::{self, Place};
use crate::support::{Because, ErrorKind, Result};

type Copies = memory::Copies<NodeRef>;
type Current = memory::Current<NodeRef>;

/// A copy of an array, as a command reaches it.
struct Site<'a> {
    /// The device that can reach it.
    device: &'a Arc<Device>,
    start: Location,
    block: Option<&'a Arc<Block>>,
}

/// Where a transfer reads or writes, and the block that holds that.
type End = (Location, Option<Arc<Block>>);

/// Ordinary memory for one transfer. Transfers are planned under locks, so no pool can be asked.
fn stopover(bytes: usize) -> Result<End> {
    let mut memory = Vec::<u8>::new();
    memory.try_reserve_exact(bytes).map_err(|_| {
        ErrorKind::OutOfMemory.because(format!("the system refused {bytes} bytes for a migration"))
    })?;
    let start = Location { space: Space::Host, address: memory.as_mut_ptr().expose_provenance() };
    Ok((start, Some(Block::adopted(start, Box::new(memory)))))
}

/// Plans the transfers of one locked array.
pub(super) struct Planner<'a> {
    pub(super) storage: &'a Arc<Storage>,
    pub(super) state: &'a mut State,
    /// Receives the transfers, which start once the locks are released.
    pub(super) transfers: &'a mut Worklist,
    /// The device and stream that want the data. Fills go there, to save a wait between streams.
    pub(super) wanted_by: Option<(&'a Arc<Device>, usize)>,
}

impl Planner<'_> {
    /// Binds one use of `node`. Returns where its range starts, and the block that holds it.
    pub(super) fn bind(
        &mut self,
        node: &NodeRef,
        used: &Use,
        place: Place,
        edges: &mut Edges,
    ) -> (Location, Option<Arc<Block>>) {
        if used.access.needs_contents() {
            self.fetch(&used.range, place, edges);
        }
        if used.access.writes() {
            self.state.residency.producers(&used.range).for_each(|node| edges.add(node, false));
            self.state.inherited.iter().for_each(|earlier| edges.add(earlier, false));
            self.state.residency.assign(&used.range, place, Some(node));
        }
        self.state.note_user(place, node);
        let site = self.site(place);
        (site.start.plus(used.range.start), site.block.cloned())
    }

    /// Makes `range` current at `place`, and adds to `edges` what a reader there has to wait for.
    pub(super) fn fetch(&mut self, range: &Range<usize>, place: Place, edges: &mut Edges) {
        let is_stale = |copies: &Copies| copies.iter().all(|copy| copy.place != place);
        if self.state.residency.copies(range).any(is_stale) {
            self.replan(range, |planner, bytes, copies| planner.bring(bytes, place, copies));
        }
        let copies = self.state.residency.copies(range).flatten();
        let producers = copies.filter(|copy| copy.place == place).flat_map(|copy| &copy.producer);
        producers.for_each(|node| edges.add(node, true));
    }

    /// Sends home whatever is current only at `place`, and forgets that copy.
    pub(super) fn vacate(&mut self, place: Place) {
        self.replan(&(0..self.storage.bytes), |planner, bytes, copies| {
            if copies.iter().any(|copy| copy.place == place) {
                planner.bring(bytes, Place::Home, copies);
                copies.retain(|copy| copy.place != place);
            }
        });
    }

    fn replan(
        &mut self,
        range: &Range<usize>,
        plan: impl Fn(&mut Self, Range<usize>, &mut Copies),
    ) {
        let mut map = std::mem::replace(&mut self.state.residency, Residency::new(0));
        map.update(range, |bytes, copies| plan(self, bytes, copies));
        self.state.residency = map;
    }

    fn bring(&mut self, bytes: Range<usize>, place: Place, copies: &mut Copies) {
        if copies.iter().any(|copy| copy.place == place) {
            return;
        }
        // Data goes from one mirror to another through the home.
        if place != Place::Home && !copies.is_empty() {
            self.bring(bytes.clone(), Place::Home, copies);
        }
        let source = copies.iter().find(|copy| copy.place == Place::Home).or(copies.first());
        let producer = Some(self.transfer(bytes, source, place));
        copies.push(Current { place, producer });
    }

    /// A command that copies `bytes` from `source`, or writes zeros if there is none.
    fn transfer(&mut self, bytes: Range<usize>, source: Option<&Current>, to: Place) -> NodeRef {
        let places: SmallVec<[Place; 2]> =
            source.map(|s| s.place).into_iter().chain([to]).collect();
        let sites: SmallVec<[Site<'_>; 2]> = places.iter().map(|&place| self.site(place)).collect();
        let mirror = places.iter().position(|&place| place != Place::Home);
        let device = sites[mirror.unwrap_or(0)].device;
        let stream =
            self.wanted_by.filter(|(d, _)| Arc::ptr_eq(d, device)).map_or(0, |(_, stream)| stream);
        let what = match (source, to) {
            (None, _) => "zero fill",
            (_, Place::Home) => "migration to the host",
            _ => "migration to the device",
        };
        if source.is_some() {
            device.counters.migrations.fetch_add(1, Relaxed);
            device.counters.migrated_bytes.fetch_add(bytes.len() as u64, Relaxed);
        }
        let device = device.clone();
        let mut ends: SmallVec<[End; 2]> = (sites.into_iter())
            .map(|site| (site.start.plus(bytes.start), site.block.cloned()))
            .collect();
        let is_foreign = is_foreign(self.storage, &device);
        let (is_hosts, mut after) = (
            is_foreign && (mirror.is_none() || device.info().sharing > Sharing::Discrete),
            source.and_then(|source| source.producer.clone()),
        );
        let runner = |ends: &[End]| match is_hosts {
            true => (None, 0),
            false => route(
                &device,
                stream,
                &SmallVec::<[_; 2]>::from_iter(ends.iter().map(|end| end.0.space)),
            ),
        };
        let mut shortage = None;
        if is_foreign && !is_hosts && source.is_some() {
            // The driver must not see the home, nor the host the mirror, so the data stops between.
            match stopover(bytes.len()) {
                Ok(stop) => {
                    let first = [std::mem::replace(&mut ends[0], stop.clone()), stop];
                    after = Some(self.submit(what, runner(&first), &bytes, &first, after, &places));
                }
                Err(cause) => shortage = Some(cause),
            }
        }
        let node = self.submit(what, runner(&ends), &bytes, &ends, after, &places);
        shortage.into_iter().for_each(|cause| node.job.lock().progress.abandon(cause));
        node
    }

    /// A bound command that copies between two ends, or fills one with zeros.
    fn submit(
        &mut self,
        what: &'static str,
        (device, stream): Runner<'_>,
        bytes: &Range<usize>,
        ends: &[End],
        producer: Option<NodeRef>,
        places: &[Place],
    ) -> NodeRef {
        let node = new_node(None, device, Identity::unqueued(what));
        let mut job = node.job.lock();
        (job.stream, job.progress.is_bound) = (stream, true);
        job.locations.extend(ends.iter().map(|(at, _)| *at));
        job.blocks.extend(ends.iter().flat_map(|(_, block)| block).cloned());
        if let [_, _] = ends {
            job.work = Work::Copy { bytes: bytes.len() };
            producer.iter().for_each(|producer| job.progress.edges.add(producer, true));
        } else {
            job.work = Work::Fill { bytes: bytes.len(), pattern: smallvec![0] };
            self.state.inherited.iter().for_each(|earlier| job.progress.edges.add(earlier, false));
        }
        let (storage, range) = (self.storage.clone(), bytes.clone());
        job.uses.push(Use {
            storage,
            range,
            access: Access::Overwrite,
            mirrored: false,
            is_elided: false,
        });
        drop(job);

        self.state.uses += 1;
        places.iter().for_each(|&place| self.state.note_user(place, &node));
        node.enter(Phase::Bound, self.transfers);
        self.transfers.extend([node.clone()]);
        node
    }

    fn site(&self, place: Place) -> Site<'_> {
        match self.state.mirrors.iter().find(|mirror| Place::mirror_on(&mirror.device) == place) {
            Some(mirror) => {
                Site { device: &mirror.device, start: mirror.start, block: Some(&mirror.block) }
            }
            None => {
                debug_assert!(place == Place::Home, "a copy is current in a mirror that is gone");
                Site {
                    device: &self.storage.device,
                    start: self.storage.home(),
                    block: self.state.block.as_ref(),
                }
            }
        }
    }
}
