//! Making raw allocations, and asking about them.

use std::sync::Arc;

use usm_runtime::driver::{Request, Space};
use usm_runtime::{Because, RawAllocation};

use super::Kind;
use crate::array::{alignment_of, bytes_of};
use crate::{Data, Device, ErrorKind, Ptr, Result};

/// Where a shared allocation's data can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// In the host's memory.
    Host,
    /// In the memory of its device.
    Device,
}

impl Place {
    pub(super) fn space(self) -> Space {
        if self == Self::Host { Space::Host } else { Space::Device }
    }
}

/// The alignment and the flags of an allocation. The flags are hints, which a driver may ignore.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options {
    alignment: Option<usize>,
    write_combined: bool,
    placement: Option<Place>,
}

impl Options {
    /// No flags, and an alignment of 128 bytes, or of the element if that is stricter.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the allocation start at a multiple of `bytes`, which is any power of two.
    pub fn alignment(self, bytes: usize) -> Self {
        Self { alignment: Some(bytes), ..self }
    }

    /// Whether the host will write the memory and seldom read it, so that it need not be cached.
    pub fn write_combined(self, write_combined: bool) -> Self {
        Self { write_combined, ..self }
    }

    /// Where a shared allocation starts out. It is an error for the other kinds.
    pub fn placement(self, place: Place) -> Self {
        Self { placement: Some(place), ..self }
    }
}

/// What [`query`] knows of an allocation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Allocation {
    /// Its kind.
    pub kind: Kind,
    /// Its first byte.
    pub base: Ptr<u8>,
    /// Its size, as it was asked for.
    pub bytes: usize,
    /// The device that it was made for.
    pub device: Device,
    /// See [`Options::write_combined`].
    pub write_combined: bool,
    /// See [`Options::placement`].
    pub placement: Option<Place>,
}

/// Whether `device` has allocations of this kind.
pub fn offers(device: &Device, kind: Kind) -> bool {
    device.inner.offers(kind)
}

/// `len` elements of any contents, or [`Ptr::NULL`] if `len` is zero. They last until they are freed.
pub fn allocate<T: Data>(device: &Device, kind: Kind, len: usize) -> Result<Ptr<T>> {
    allocate_with(device, kind, len, Options::new())
}

/// As [`allocate`], with an alignment and flags.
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

/// The allocation that `pointer` points into, unless there is none or it is freed. It may be another
/// device's, but those of `device` come first: two devices can have the same address.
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

/// The same address, as that of another type.
pub fn cast<T, U>(pointer: Ptr<T>) -> Ptr<U> {
    Ptr::from_addr(pointer.addr())
}

/// The same address, for the host to follow. It fails unless that is in a host or shared allocation.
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

/// The same address, for a kernel to follow. One can if it is in a host or shared allocation of its
/// device, or if that has [`SystemMemory`](crate::Capability::SystemMemory).
pub fn from_host<T>(pointer: *const T) -> Ptr<T> {
    Ptr::from_addr(pointer.expose_provenance())
}
