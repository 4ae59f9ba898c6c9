//! The owner of an array, ranges of it, and the host's access to them.

use std::ops::Range;
use std::sync::Arc;

use super::residency::{Place, Planner};
use super::{Kind, Storage};
use crate::command::check_device;
use crate::driver::{Location, Space};
use crate::graph::{Access, Edges, Worklist};
use crate::{Because, Device, ErrorKind, Queue, Result, cpu};

/// The bytes to allocate so that `bytes` of them can start at a multiple of `alignment`.
pub(super) fn padded(device: &Device, bytes: usize, alignment: usize) -> usize {
    bytes.saturating_add(alignment.saturating_sub(device.info().alignment))
}

pub(super) fn aligned(start: Location, alignment: usize) -> Location {
    Location { address: start.address.next_multiple_of(alignment), ..start }
}

/// Owns one array of bytes. Dropping it never waits: its memory is released when its uses retire.
pub struct Buffer(Arc<Storage>);

impl Buffer {
    /// An array of zeros on the device of `queue`. The alignment is a power of two.
    pub fn new(queue: &Queue, kind: Kind, bytes: usize, alignment: usize) -> Result<Self> {
        Self::on(&queue.device, Some(queue.id), kind, bytes, alignment)
    }

    /// Pinned memory that holds data on its way to or from a device.
    pub(crate) fn staging(device: &Arc<Device>, bytes: usize) -> Result<Self> {
        Self::on(device, None, Kind::Host, bytes, 1)
    }

    /// Pinned memory that holds a copy of `data`.
    pub(crate) fn snapshot(device: &Arc<Device>, data: &[u8]) -> Result<Self> {
        let buffer = Self::staging(device, data.len())?;
        // SAFETY: the buffer is new, host memory of this length, and nothing else refers to it.
        unsafe { cpu::bytes_mut(buffer.0.home, data.len()) }.copy_from_slice(data);
        Ok(buffer.written())
    }

    /// Wraps `bytes` of the caller's own memory.
    ///
    /// # Safety
    ///
    /// The memory stays valid, and as accessible as they need, until the commands on it retire.
    pub(crate) unsafe fn borrowed(device: &Arc<Device>, start: *const u8, bytes: usize) -> Self {
        let home = Location { space: Space::Host, address: start.expose_provenance() };
        Self(Storage::new(Kind::Host, device, home, bytes, 1, None)).written()
    }

    fn written(self) -> Self {
        self.0.state.lock().residency.assign(&(0..self.0.bytes), Place::Home, None);
        self
    }

    fn on(
        device: &Arc<Device>,
        queue: Option<u64>,
        kind: Kind,
        bytes: usize,
        alignment: usize,
    ) -> Result<Self> {
        let space = if kind == Kind::Device { Space::Device } else { Space::Host };
        let grant = (bytes > 0)
            .then(|| device.allocate(space, padded(device, bytes, alignment), queue))
            .transpose()?;
        let start = grant.as_ref().map_or(Location { space, address: 1 }, |g| g.block.start());
        Ok(Self(Storage::new(kind, device, aligned(start, alignment), bytes, alignment, grant)))
    }

    /// The whole array.
    pub fn view(&self) -> View<'_> {
        View { storage: &self.0, start: 0, bytes: self.0.bytes }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

/// A range of the bytes of a [`Buffer`].
///
/// A view does not say who may write. Whatever writes through one is `unsafe`, and needs it to be
/// *exclusive*: during the call, no other thread uses its bytes and no host reference to them
/// exists. The typed API proves that with a `&mut` borrow.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) storage: &'a Arc<Storage>,
    start: usize,
    bytes: usize,
}

impl View<'_> {
    /// The length.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The device that the array was made for.
    pub fn device(&self) -> &Arc<Device> {
        &self.storage.device
    }

    /// A part of this view.
    ///
    /// # Panics
    ///
    /// If `range` is not inside it.
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.bytes);
        Self { start: self.start + range.start, bytes: range.len(), ..self }
    }

    /// Whether the first byte is at a multiple of `alignment`, in every copy of the array.
    pub fn is_aligned_to(&self, alignment: usize) -> bool {
        self.storage.alignment >= alignment && self.start.is_multiple_of(alignment)
    }

    /// The address at which kernels of `device` find the first byte, for as long as the array lives.
    pub fn address_on(&self, device: &Arc<Device>) -> Result<usize> {
        check_device(*self, device).map_err(|problem| {
            ErrorKind::InvalidArgument
                .because(format!("the array has no address on {}: it {problem}", device.name()))
        })?;
        let mirrored = self.storage.bytes > 0 && self.storage.is_mirrored_on(device);
        let start = if mirrored { device.pin_mirror(self.storage)? } else { self.storage.home };
        Ok(start.plus(self.start).address)
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    /// The earlier commands that such a use has to wait for.
    pub(crate) fn conflicts(&self, access: Access) -> Edges {
        let mut edges = Edges::default();
        self.storage.state.lock().history.conflicts(&self.range(), access, &mut edges);
        edges
    }

    /// Waits until the host may read these bytes, and returns their address. They stay as they are
    /// until a write is submitted. The array is host-visible.
    pub fn read_on_host(&self) -> Result<*const u8> {
        Ok(self.acquire(Access::Read)?.pointer())
    }

    /// Waits until the host may read and write these bytes, and returns their address. Mirrors are
    /// stale from now on, so nothing has to be told when the access ends.
    ///
    /// # Safety
    ///
    /// The view is exclusive, and the array is host-visible.
    pub unsafe fn write_on_host(&self) -> Result<*mut u8> {
        let start = self.acquire(Access::Update)?;
        let mut state = self.storage.state.lock();
        state.check_writable()?;
        state.residency.assign(&self.range(), Place::Home, None);
        Ok(start.pointer())
    }

    fn acquire(&self, access: Access) -> Result<Location> {
        let (storage, range) = (self.storage, self.range());
        assert!(storage.is_host_visible(), "the host cannot reach this array");
        let mut earlier = self.conflicts(access);
        storage.state.lock().inherited.iter().for_each(|node| earlier.add(node, false));
        earlier.result()?;

        let (mut transfers, mut arriving) = (Worklist::default(), Edges::default());
        let mut state = storage.state.lock();
        state.residency.zero_home(&range, |blank| {
            // SAFETY: the bytes are in the home, and no command or guard has been given them: that
            // would have made a copy current. The block's earlier users have finished.
            cpu::fill(unsafe { cpu::bytes_mut(storage.home.plus(blank.start), blank.len()) }, &[0]);
        });
        Planner { storage, state: &mut state, transfers: &mut transfers, wanted_by: None }.fetch(
            &range,
            Place::Home,
            &mut arriving,
        );
        drop(state);
        transfers.run();
        arriving.result()?;
        Ok(storage.home.plus(range.start))
    }

    /// Copies `data`, of this view's length, straight into the home, if the host can reach that
    /// and no command is using it. Says whether it did.
    ///
    /// # Safety
    ///
    /// The view is exclusive.
    pub(crate) unsafe fn try_overwrite(&self, data: &[u8]) -> bool {
        if !self.storage.is_host_visible() {
            return false;
        }
        let (range, mut busy) = (self.range(), Edges::default());
        let mut state = self.storage.state.lock();
        state.conflicts_with_overwrite(&range, &mut busy);
        if !busy.is_empty() || state.check_writable().is_err() {
            return false;
        }
        state.history.clear(&range);
        state.residency.assign(&range, Place::Home, None);
        drop(state);
        // SAFETY: no command uses these bytes, none can be submitted while the view is exclusive,
        // and eviction never writes to a home that is current.
        cpu::copy(data, unsafe { cpu::bytes_mut(self.storage.home.plus(range.start), self.bytes) });
        true
    }
}
