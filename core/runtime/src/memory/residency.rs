//! Which copy of an array is current for each byte, and the transfers that make another one so.
//!
//! Nothing here is decided at submission. A command is *bound* when its predecessors are finished
//! or with its driver, so a command that is held or cancelled never moves or stales any data.
//! Transfers and zero fills are commands of their own, and cover only the bytes that are stale.

use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::storage::State;
use super::{Block, Storage};
use crate::command::{Runner, Work, is_foreign, route};
use crate::driver::{Location, Space};
use crate::graph::{Access, Edges, Identity, Node, NodeRef, RangeMap, Use, Worklist};
use crate::{Because, Device, ErrorKind, Result, Sharing};

/// Names one copy of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Home,
    /// The mirror on the device with this address.
    Mirror(usize),
}

impl Place {
    pub(super) fn mirror_on(device: &Arc<Device>) -> Self {
        Self::Mirror(Arc::as_ptr(device).addr())
    }
}

/// A copy that is current, or will be when its producer has finished.
#[derive(Clone, PartialEq)]
struct Current {
    place: Place,
    producer: Option<NodeRef>,
}

/// No current copy means that the bytes are zeros which have never been written.
type Copies = SmallVec<[Current; 2]>;

pub(super) struct Residency(RangeMap<Copies>);

impl Residency {
    pub(super) fn new(bytes: usize) -> Self {
        Self(RangeMap::new(bytes))
    }

    /// Adds to `edges`, as order only, the commands that are still writing any copy of `range`.
    pub(super) fn producers(&self, range: &Range<usize>, edges: &mut Edges) {
        let producers = self.0.values(range).flatten().flat_map(|copy| &copy.producer);
        producers.for_each(|node| edges.add(node, false));
    }

    /// Makes `place` the only current copy of `range`.
    pub(super) fn assign(
        &mut self,
        range: &Range<usize>,
        place: Place,
        producer: Option<&NodeRef>,
    ) {
        let copy = Current { place, producer: producer.cloned() };
        self.0.update(range, |_, copies| *copies = smallvec![copy.clone()]);
    }

    /// Makes the home current for the parts of `range` that were never written, and returns them.
    /// The caller writes their zeros before it unlocks the array.
    pub(super) fn claim_blanks(&mut self, range: &Range<usize>) -> Vec<Range<usize>> {
        let mut blanks = Vec::new();
        self.0.update(range, |bytes, copies| {
            if copies.is_empty() {
                blanks.push(bytes);
                copies.push(Current { place: Place::Home, producer: None });
            }
        });
        blanks
    }

    /// Forgets a settled producer.
    pub(super) fn retire(&mut self, node: &NodeRef, range: &Range<usize>, unwritten: bool) {
        // A user's failed write is marked in the history. A failed transfer is not, so its copy is
        // dropped, to be tried again; and if there is no other, it stays as the mark.
        let failed_transfer = node.identity.is_transfer() && unwritten;
        self.0.update_runs(range, |_, copies| {
            match copies.iter().position(|copy| copy.producer.as_ref() == Some(node)) {
                // It never wrote the copy that it was bound to, so there is nothing worth moving.
                Some(_) if unwritten && !failed_transfer => copies.clear(),
                Some(index) if !failed_transfer => copies[index].producer = None,
                Some(index) if copies.len() > 1 => drop(copies.remove(index)),
                _ => {}
            }
        });
    }
}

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
    /// The device and lane that want the data. Fills go there, to save a wait between lanes.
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
            self.state.residency.producers(&used.range, edges);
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
        if self.state.residency.0.values(range).any(is_stale) {
            self.replan(range, |planner, bytes, copies| planner.bring(bytes, place, copies));
        }
        let copies = self.state.residency.0.values(range).flatten();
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
        let mut map = std::mem::replace(&mut self.state.residency.0, RangeMap::new(0));
        map.update(range, |bytes, copies| plan(self, bytes, copies));
        self.state.residency.0 = map;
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
        let lane =
            self.wanted_by.filter(|(d, _)| Arc::ptr_eq(d, device)).map_or(0, |(_, lane)| lane);
        let what = match (source, to) {
            (None, _) => "zero fill",
            (_, Place::Home) => "migration to the host",
            _ => "migration to the device",
        };
        source.iter().for_each(|_| device.mirrors.traffic.note_migration(bytes.len()));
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
                lane,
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
        shortage.into_iter().for_each(|cause| node.job.lock().abandon(cause));
        node
    }

    /// A bound command that copies between two ends, or fills one with zeros.
    fn submit(
        &mut self,
        what: &'static str,
        (device, lane): Runner<'_>,
        bytes: &Range<usize>,
        ends: &[End],
        producer: Option<NodeRef>,
        places: &[Place],
    ) -> NodeRef {
        let node = Node::renew(None, device, Identity::unqueued(what));
        let mut job = node.job.lock();
        (job.lane, job.is_bound) = (lane, true);
        job.locations.extend(ends.iter().map(|(at, _)| at));
        job.blocks.extend(ends.iter().flat_map(|(_, block)| block).cloned());
        if let [_, _] = ends {
            job.work = Work::Copy { bytes: bytes.len() };
            producer.iter().for_each(|producer| job.edges.add(producer, true));
        } else {
            job.work = Work::Fill { bytes: bytes.len(), pattern: smallvec![0] };
            self.state.inherited.iter().for_each(|earlier| job.edges.add(earlier, false));
        }
        let (storage, range) = (self.storage.clone(), bytes.clone());
        job.uses.push(Use { storage, range, access: Access::Overwrite, mirrored: false });
        drop(job);

        self.state.uses += 1;
        places.iter().for_each(|&place| self.state.note_user(place, &node));
        node.enter(crate::graph::Phase::Bound, self.transfers);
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
                    start: self.storage.home,
                    block: self.state.block.as_ref(),
                }
            }
        }
    }
}
