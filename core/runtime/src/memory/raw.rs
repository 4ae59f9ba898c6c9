//! The allocations of pointer code. The graph does not know their uses, so the user orders those.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::buffer::{aligned, padded};
use super::{Block, Buffer};
use crate::driver::{Location, RawKind, Request};
use crate::sync::Mutex;
use crate::{Because, Device, ErrorKind, Result, exit};

/// What is known of a raw allocation.
#[derive(Clone, Copy, Debug)]
pub struct RawAllocation {
    /// Its first byte.
    pub start: Location,
    /// What was asked for.
    pub request: Request,
}

/// The raw allocations of one device.
#[derive(Default)]
pub(crate) struct Registry(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    /// By the address of the first byte.
    live: BTreeMap<usize, (RawAllocation, Arc<Block>)>,
    /// Those that are freed, and that earlier commands may still be about to use.
    dying: Vec<(Location, Weak<Block>)>,
}

impl Entries {
    fn around(&self, address: usize) -> Option<&(RawAllocation, Arc<Block>)> {
        let (start, entry) = self.live.range(..=address).next_back()?;
        (address - start < entry.0.request.bytes).then_some(entry)
    }
}

impl Registry {
    /// Adds the start of every allocation that a kernel may reach.
    pub(crate) fn list(&self, locations: &mut Vec<Location>) {
        let entries = &mut *self.0.lock();
        entries.dying.retain(|(_, block)| block.strong_count() > 0);
        locations.extend(entries.live.values().map(|(allocation, _)| allocation.start));
        locations.extend(entries.dying.iter().map(|(start, _)| start));
    }

    pub(crate) fn is_empty(&self) -> bool {
        let entries = self.0.lock();
        entries.live.is_empty() && entries.dying.iter().all(|(_, block)| block.strong_count() == 0)
    }
}

impl Device {
    /// Whether it has raw allocations of this kind.
    pub fn offers(&self, kind: RawKind) -> bool {
        self.driver.offers(kind)
    }

    /// The address of a new raw allocation, or zero for an empty one. The alignment is a power of two.
    pub fn allocate_raw(self: &Arc<Self>, request: Request, alignment: usize) -> Result<usize> {
        if !self.offers(request.kind) {
            return Err(ErrorKind::Unsupported.because(format!(
                "{}, which uses {}, has no raw allocations of the kind {:?}; use an array",
                self.name(),
                self.info().memory_mode,
                request.kind
            )));
        }
        if request.bytes == 0 {
            return Ok(0);
        }
        let block = self
            .allocate_for(Request { bytes: padded(self, request.bytes, alignment), ..request })?;
        let start = aligned(block.start(), alignment);
        self.raw.0.lock().live.insert(start.address, (RawAllocation { start, request }, block));
        Ok(start.address)
    }

    /// Each raw allocation that an address lies in. Two devices may use one address for their own memory.
    pub fn find_raw(address: usize) -> impl Iterator<Item = (Arc<Self>, RawAllocation)> {
        exit::devices().into_iter().filter_map(move |device| {
            let allocation = device.raw.0.lock().around(address)?.0;
            Some((device, allocation))
        })
    }

    /// A range of a raw allocation, as an array that keeps it allocated and has no history.
    pub(crate) fn raw_range(
        self: &Arc<Self>,
        verb: &str,
        address: usize,
        bytes: usize,
    ) -> Result<(Buffer, RawKind)> {
        let found = self.raw.0.lock().around(address).cloned();
        let (RawAllocation { start, request }, block) =
            found.ok_or_else(|| self.refuse_raw(verb, address))?;
        let offset = address - start.address;
        if bytes > request.bytes - offset {
            return Err(ErrorKind::InvalidArgument.because(format!(
                "cannot {verb} {bytes} bytes at {address:#x}: that is {offset} bytes into an allocation of {}",
                request.bytes
            )));
        }
        // SAFETY: the range lies in the block.
        Ok((
            unsafe { Buffer::untracked(self, start.plus(offset), bytes, Box::new(block)) },
            request.kind,
        ))
    }

    /// Ends the raw allocation that starts at `address`, and returns its block.
    pub(crate) fn take_raw(&self, address: usize) -> Result<Arc<Block>> {
        let mut entries = self.raw.0.lock();
        if let Some((allocation, block)) = entries.live.remove(&address) {
            if entries.dying.len() == entries.dying.capacity() {
                entries.dying.retain(|(_, block)| block.strong_count() > 0);
                let left = entries.dying.len();
                entries.dying.reserve(left);
            }
            entries.dying.push((allocation.start, Arc::downgrade(&block)));
            return Ok(block);
        }
        let start = entries.around(address).map(|(allocation, _)| allocation.start.address);
        drop(entries);
        Err(match start {
            Some(start) => ErrorKind::InvalidArgument.because(format!(
                "cannot free {address:#x}: it is {} bytes into the allocation at {start:#x}",
                address - start
            )),
            None => self.refuse_raw("free", address),
        })
    }

    fn refuse_raw(&self, verb: &str, address: usize) -> crate::Error {
        let problem = match Self::find_raw(address).next() {
            Some((owner, _)) => format!("it belongs to another device, {}", owner.name()),
            None => "it is in no raw allocation, or in one that is already freed".into(),
        };
        ErrorKind::InvalidArgument
            .because(format!("cannot {verb} {address:#x} on {}: {problem}", self.name()))
    }
}
