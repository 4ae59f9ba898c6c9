//! The owner of an array, and ranges of it.

use std::ops::Range;
use std::sync::Arc;

use super::allocate::{allocate_array, promise_block};
use super::mirrors::pin_mirror;
use crate::driver::audit::Effect;
use crate::driver::interop::Lent;
use crate::driver::{Advice, Location, Space, cpu};
use crate::execute::{
    Block, CommandQueue, Device, Edges, Grant, Home, Kind, Storage, Use, check_device,
};
use crate::graph::Access;
use crate::memory::{Keeper, Place};
use crate::support::deferred::{Deferred, OnDrop};
use crate::support::{Because, ErrorKind, Result};

/// The bytes to allocate so that `bytes` of them can start at a multiple of `alignment`.
pub(super) fn padded(device: &Device, bytes: usize, alignment: usize) -> usize {
    bytes.saturating_add(alignment.saturating_sub(device.info().alignment))
}

pub(super) fn aligned(start: Location, alignment: usize) -> Location {
    Location { address: start.address.next_multiple_of(alignment), ..start }
}

/// As much of the alignment of an address as any cast needs.
fn alignment_at(start: Location) -> usize {
    1 << start.address.trailing_zeros().min(7)
}

/// Owns one array of bytes. Dropping it never waits: its memory is released when its uses retire.
pub struct Buffer {
    storage: Arc<Storage>,
    /// Whether this is the first owner, from which guards borrow, and not a group's share.
    is_handle: bool,
}

impl Buffer {
    /// An array of zeros on the device of `queue`. The alignment is a power of two.
    pub(crate) fn new(
        queue: &CommandQueue,
        kind: Kind,
        bytes: usize,
        alignment: usize,
    ) -> Result<Self> {
        Self::on(&queue.device, Some(queue.id), kind, bytes, alignment)
    }

    /// A device array of zeros that is [not placed](super::placement), if there is ample room for it.
    pub(crate) fn promised(device: &Arc<Device>, bytes: usize, alignment: usize) -> Option<Self> {
        let promise = promise_block(device, padded(device, bytes, alignment))?;
        let home = (Location { space: Space::Device, address: 0 }, Home::Allocated);
        let storage = Storage::new(Kind::Device, device, home, bytes, alignment, None);
        storage.home.keep(promise);
        Some(Self { storage, is_handle: true })
    }

    /// Pinned memory that holds data on its way to or from a device.
    pub(crate) fn staging(device: &Arc<Device>, bytes: usize) -> Result<Self> {
        Self::on(device, None, Kind::Staging, bytes, 1)
    }

    /// Pinned memory that holds a copy of `data`.
    pub(crate) fn snapshot(device: &Arc<Device>, data: &[u8]) -> Result<Self> {
        let buffer = Self::staging(device, data.len())?;
        // SAFETY: the buffer is new, host memory of this length, and nothing else refers to it.
        unsafe { cpu::bytes_mut(buffer.storage.home(), data.len()) }.copy_from_slice(data);
        Ok(buffer.written())
    }

    /// Wraps `bytes` of the caller's own memory.
    ///
    /// # Safety
    ///
    /// The memory stays valid, and as accessible as they need, until the commands on it retire.
    pub(crate) unsafe fn borrowed(device: &Arc<Device>, start: *const u8, bytes: usize) -> Self {
        let home = Location { space: Space::Host, address: start.expose_provenance() };
        Self {
            storage: Storage::new(Kind::Staging, device, (home, Home::Allocated), bytes, 1, None),
            is_handle: true,
        }
        .written()
    }

    /// A range that pointer code names, for one command.
    ///
    /// # Safety
    ///
    /// The range is valid for as long as `keeper` lives, or else until the commands on it retire.
    pub(crate) unsafe fn untracked(
        device: &Arc<Device>,
        start: Location,
        bytes: usize,
        keeper: Keeper,
    ) -> Self {
        let kind = if start.space == Space::Device { Kind::Device } else { Kind::Staging };
        Self::over(kind, device, (start, Home::Untracked), bytes, alignment_at(start), keeper)
    }

    /// A device array over memory that the user allocated with the driver. `release` is called
    /// once that is dropped and unused, and not if this fails.
    ///
    /// # Safety
    ///
    /// The memory is the device's, and is valid and used by nothing else until then.
    pub unsafe fn lent(
        device: &Arc<Device>,
        memory: Lent,
        bytes: usize,
        alignment: usize,
        release: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let interop = device.interop()?;
        let invalid = |problem: &str| Err(ErrorKind::InvalidArgument.because(problem));
        let adopted = match memory {
            _ if bytes == 0 => invalid("it is empty"),
            Lent::Pointer(0) => invalid("the pointer is null"),
            Lent::Buffer(buffer) if buffer.is_null() => invalid("the buffer is null"),
            Lent::Pointer(address) if !address.is_multiple_of(alignment) => {
                invalid(&format!("{address:#x} is not aligned to {alignment} bytes"))
            }
            _ if bytes > device.info().max_allocation => {
                invalid(&format!("its arrays hold at most {} bytes", device.info().max_allocation))
            }
            // SAFETY: the caller's promise.
            _ => unsafe { interop.adopt(memory, bytes) },
        };
        let allocation = adopted.map_err(|error| {
            error.kind().because(format!("cannot adopt memory on {}: {error}", device.name()))
        })?;
        let allocator = device.allocator.clone();
        let disown = OnDrop::new(move || allocator.disown(allocation, release));
        let keeper = Box::new(Deferred::new(disown));
        let start = Location { space: Space::Device, address: allocation.address };
        let alignment = alignment.max(alignment_at(start));
        Ok(Self::over(Kind::Device, device, (start, Home::Lent), bytes, alignment, keeper))
    }

    /// A shared array whose home is the memory of `elements`, which are plain data.
    pub fn adopt<T: Copy + Send + 'static>(queue: &CommandQueue, mut elements: Vec<T>) -> Self {
        let start =
            Location { space: Space::Host, address: elements.as_mut_ptr().expose_provenance() };
        let (bytes, alignment) = (size_of::<T>() * elements.len(), align_of::<T>());
        Self::over(
            Kind::Shared,
            &queue.device,
            (start, Home::Adopted),
            bytes,
            alignment,
            Box::new(elements),
        )
    }

    fn over(
        kind: Kind,
        device: &Arc<Device>,
        home: (Location, Home),
        bytes: usize,
        alignment: usize,
        keeper: Keeper,
    ) -> Self {
        let grant = Grant { block: Block::adopted(home.0, keeper), inherited: Vec::new() };
        Self {
            storage: Storage::new(kind, device, home, bytes, alignment, Some(grant)),
            is_handle: true,
        }
        .written()
    }

    /// Waits for every use of an adopted array, and gives its vector back. It gives the array back
    /// if that is not adopted, or if something else may still use its memory.
    pub fn into_adopted<T: 'static>(self) -> Result<Result<Vec<T>, Self>> {
        if self.storage.source != Home::Adopted || self.storage.state.lock().owners > 1 {
            return Ok(Err(self));
        }
        let writable = self.view().bring_home(Access::Update).map(drop);
        let block = self.storage.state.lock().block.clone().filter(|block| !block.is_leaked());
        let Some(block) = block else { return Ok(Err(self)) };
        writable?;
        Ok(block
            .take_keeper()
            .and_then(|keeper| keeper.downcast().ok())
            .map(|vector| *vector)
            .ok_or(self))
    }

    fn written(self) -> Self {
        self.storage.state.lock().residency.assign(&(0..self.storage.bytes), Place::Home, None);
        self.storage.announce(
            &(0..self.storage.bytes),
            self.storage.home(),
            Effect::Overwrite,
            None,
        );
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
        let (grant, home) = (bytes > 0)
            .then(|| allocate_array(device, kind, padded(device, bytes, alignment), queue))
            .transpose()?
            .unzip();
        let start = grant.as_ref().map_or(Location { space, address: 1 }, |g| g.block.start());
        let storage = Storage::new(
            kind,
            device,
            (aligned(start, alignment), home.unwrap_or(Home::Allocated)),
            bytes,
            alignment,
            grant,
        );
        Ok(Self { storage, is_handle: true })
    }

    /// Says how the array is going to be used.
    pub fn advise(&self, advice: Advice) {
        self.storage.advise(advice);
    }

    /// The whole array.
    pub fn view(&self) -> View<'_> {
        View { storage: &self.storage, start: 0, bytes: self.storage.bytes }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.storage.abandon(self.is_handle);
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

impl<'a> View<'a> {
    /// The bytes that a command uses.
    pub(crate) fn of(used: &'a Use) -> Self {
        Self { storage: &used.storage, start: used.range.start, bytes: used.range.len() }
    }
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

    /// As [`is_aligned_to`](Self::is_aligned_to), but judged by the home's actual address and not
    /// by the alignment that was asked for. The answer holds for mirrors only if `alignment` is one
    /// that every driver's allocations have.
    pub(crate) fn starts_at_multiple_of(&self, alignment: usize) -> bool {
        (self.storage.home().address | self.start).is_multiple_of(alignment)
    }

    /// The address at which kernels of `device` find the first byte, for as long as the array lives.
    pub fn address_on(&self, device: &Arc<Device>) -> Result<usize> {
        check_device(*self, device).map_err(|problem| {
            ErrorKind::InvalidArgument
                .because(format!("the array has no address on {}: it {problem}", device.name()))
        })?;
        if !device.info().has_addresses {
            return Err(ErrorKind::Unsupported.because(format!(
                "arrays have no addresses on {}, which uses {}; pass indices instead",
                device.name(),
                device.info().memory_mode
            )));
        }
        self.storage.place(None)?;
        let mirrored = self.storage.bytes > 0 && self.storage.is_mirrored_on(device);
        let start = if mirrored { pin_mirror(device, self.storage)? } else { self.storage.home() };
        Ok(start.plus(self.start).address)
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    pub(super) fn home(&self) -> Location {
        self.storage.home().plus(self.start)
    }

    /// Another owner of the whole array.
    pub(crate) fn share(&self) -> Buffer {
        self.storage.state.lock().owners += 1;
        Buffer { storage: self.storage.clone(), is_handle: false }
    }

    /// Notes that the caller holds a borrow for such a use.
    pub(crate) fn note_borrow(&self, access: Access) {
        self.storage.state.lock().guards.note_borrow(&self.range(), access.writes());
    }

    /// Whether a command that wrote it is known to have failed.
    pub(crate) fn has_failed(&self) -> bool {
        self.conflicts(Access::Read).failure().is_some()
    }

    /// The earlier commands that such a use has to wait for.
    pub(crate) fn conflicts(&self, access: Access) -> Edges {
        let mut edges = Edges::default();
        self.storage.lock_for(access).history.conflicts(&self.range(), access, &mut edges);
        edges
    }
}
