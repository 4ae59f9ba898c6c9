//! Making raw allocations, and asking about them.

use std::sync::Arc;

use usm_runtime::driver::{Request, Space};
use usm_runtime::{Because, RawAllocation};

use super::Kind;
use crate::array::{alignment_of, bytes_of};
use crate::{Data, Device, ErrorKind, Ptr, Result};

/// One of the two places where a shared allocation's data can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// The data is in the host's memory.
    Host,
    /// The data is in the memory of the allocation's device.
    Device,
}

impl Place {
    pub(super) fn space(self) -> Space {
        if self == Self::Host { Space::Host } else { Space::Device }
    }
}

/// The alignment and the flags that [`allocate_with`] gives an allocation. The flags are hints,
/// which a driver may ignore.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options {
    alignment: Option<usize>,
    write_combined: bool,
    placement: Option<Place>,
}

impl Options {
    /// Returns the default options: no flags, and an alignment of 128 bytes, or that of the element
    /// if it is stricter.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the allocation start at a multiple of `bytes`, which has to be a power of two.
    pub fn alignment(self, bytes: usize) -> Self {
        Self { alignment: Some(bytes), ..self }
    }

    /// Says whether the host will write the memory and seldom read it, so that it need not be
    /// cached.
    pub fn write_combined(self, write_combined: bool) -> Self {
        Self { write_combined, ..self }
    }

    /// Says where a shared allocation's data starts out. [`allocate_with`] refuses this option for
    /// the other kinds.
    pub fn placement(self, place: Place) -> Self {
        Self { placement: Some(place), ..self }
    }
}

/// The description of a raw allocation that [`query`] returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Allocation {
    /// The kind of memory that it has.
    pub kind: Kind,
    /// The address of its first byte.
    pub base: Ptr<u8>,
    /// The size in bytes that was asked for.
    pub bytes: usize,
    /// The device that it was made for.
    pub device: Device,
    /// Whether it was made with [`Options::write_combined`].
    pub write_combined: bool,
    /// The [`Options::placement`] that it was made with, if there was one.
    pub placement: Option<Place>,
}

/// Says whether `device` can make raw allocations of this kind.
pub fn offers(device: &Device, kind: Kind) -> bool {
    device.inner.offers(kind)
}

/// Allocates memory for `len` elements, whose values are not specified.
///
/// The memory stays allocated until you [`free`](super::free) it. If `len` is zero, the result is
/// [`Ptr::NULL`].
///
/// # Errors
///
/// Returns `Unsupported` if the device does not [offer](offers) this kind, and `OutOfMemory` if
/// there is no room for the allocation or its size overflows.
pub fn allocate<T: Data>(device: &Device, kind: Kind, len: usize) -> Result<Ptr<T>> {
    allocate_with(device, kind, len, Options::new())
}

/// Allocates memory as [`allocate`] does, with the alignment and the flags of `options`.
///
/// ```
/// use usm::prelude::*;
/// use usm::raw::{self, Kind, Options};
///
/// let q = Queue::new(&Device::select("host")?)?;
/// let page = raw::allocate_with::<u8>(q.device(), Kind::Host, 100, Options::new().alignment(4096))?;
/// assert_eq!(page.addr() % 4096, 0);
/// assert_eq!(raw::query(q.device(), page.add(99)).unwrap().bytes, 100);
/// // SAFETY: nothing uses the allocation.
/// unsafe { raw::free_blocking(&q, page) }?;
/// # Ok::<(), usm::Error>(())
/// ```
///
/// # Errors
///
/// Returns `InvalidArgument` if the alignment is not a power of two, or if a placement is given for
/// a kind other than [`Kind::Shared`]. The errors of [`allocate`] apply too.
pub fn allocate_with<T: Data>(
    device: &Device,
    kind: Kind,
    len: usize,
    options: Options,
) -> Result<Ptr<T>> {
    let Options { alignment, write_combined, placement } = options;
    if placement.is_some() && kind != Kind::Shared {
        return Err(ErrorKind::InvalidArgument.because(format!(
            "only a shared allocation has a placement, and not one of the kind {kind:?}"
        )));
    }
    let request = Request {
        kind,
        bytes: bytes_of::<T>(len)?,
        write_combined,
        placement: placement.map(Place::space),
    };
    usm_runtime::allocate_raw(&device.inner, request, alignment_of::<T>(alignment.unwrap_or(1))?)
        .map(Ptr::from_addr)
}

/// Describes the raw allocation that `pointer` points into. It returns `None` if there is none, or
/// if it has been freed.
///
/// The allocation may belong to any device. Two devices can use the same address, and the
/// allocation of `device` is then preferred.
pub fn query<T>(device: &Device, pointer: Ptr<T>) -> Option<Allocation> {
    let found = usm_runtime::find_raw(pointer.addr());
    let (device, RawAllocation { start, request }) =
        found.min_by_key(|(owner, _)| !Arc::ptr_eq(owner, &device.inner))?;
    let place = |space| if space == Space::Host { Place::Host } else { Place::Device };
    Some(Allocation {
        kind: request.kind,
        base: Ptr::from_addr(start.address),
        bytes: request.bytes,
        device: Device::of(device),
        write_combined: request.write_combined,
        placement: request.placement.map(place),
    })
}

/// Converts a pointer to one of another element type, with the same address.
pub fn cast<T, U>(pointer: Ptr<T>) -> Ptr<U> {
    Ptr::from_addr(pointer.addr())
}

/// Converts a pointer into a host or shared allocation to a pointer that the host can follow.
///
/// # Errors
///
/// Returns `InvalidArgument` if `pointer` points into a device allocation, or into no raw
/// allocation at all.
pub fn to_host<T>(pointer: Ptr<T>) -> Result<*mut T> {
    let kinds = usm_runtime::find_raw(pointer.addr()).map(|(_, found)| found.request.kind);
    let problem = match kinds.min_by_key(|&kind| kind == Kind::Device) {
        Some(Kind::Host | Kind::Shared) => {
            return Ok(std::ptr::with_exposed_provenance_mut(pointer.addr()));
        }
        Some(Kind::Device) => "it is device memory; download it",
        None => "it is in no raw allocation, or in one that is already freed",
    };
    Err(ErrorKind::InvalidArgument
        .because(format!("the host cannot follow {pointer:?}: {problem}")))
}

/// Converts a pointer of the host to a [`Ptr`], which a kernel can take.
///
/// Nothing is checked. A kernel may follow the result if it points into a host or shared allocation
/// of the kernel's device, or if that device has [`SystemMemory`](crate::Capability::SystemMemory).
pub fn from_host<T>(pointer: *const T) -> Ptr<T> {
    Ptr::from_addr(pointer.expose_provenance())
}
