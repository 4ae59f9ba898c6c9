//! Making, finding and ending the allocations of pointer code.

use std::sync::Arc;

use super::allocate::allocate_for;
use super::buffer::{aligned, padded};
use crate::driver::{RawKind, Request};
use crate::execute::{Block, Buffer, Device, exit};
use crate::memory::RawAllocation;
use crate::support::{Because, Error, ErrorKind, Result};

/// The address of a new raw allocation, or zero for an empty one. The alignment is a power of two.
pub fn allocate_raw(device: &Arc<Device>, request: Request, alignment: usize) -> Result<usize> {
    if !device.offers(request.kind) {
        return Err(ErrorKind::Unsupported.because(format!(
            "{}, which uses {}, has no raw allocations of the kind {:?}; use an array",
            device.name(),
            device.info().memory_mode,
            request.kind
        )));
    }
    if request.bytes == 0 {
        return Ok(0);
    }
    let block = allocate_for(
        device,
        Request { bytes: padded(device, request.bytes, alignment), ..request },
    )?;
    let start = aligned(block.start(), alignment);
    device.raw.insert(RawAllocation { start, request }, block);
    Ok(start.address)
}

/// Each raw allocation that an address lies in. Two devices may use one address for their own memory.
pub fn find_raw(address: usize) -> impl Iterator<Item = (Arc<Device>, RawAllocation)> {
    exit::devices().into_iter().filter_map(move |device| {
        let allocation = device.raw.around(address)?.0;
        Some((device, allocation))
    })
}

/// A range of a raw allocation, as an array that keeps it allocated and has no history.
pub(crate) fn raw_range(
    device: &Arc<Device>,
    verb: &str,
    address: usize,
    bytes: usize,
) -> Result<(Buffer, RawKind)> {
    let found = device.raw.around(address);
    let (RawAllocation { start, request }, block) =
        found.ok_or_else(|| refuse_raw(device, verb, address))?;
    let offset = address - start.address;
    if bytes > request.bytes - offset {
        return Err(ErrorKind::InvalidArgument.because(format!(
            "cannot {verb} {bytes} bytes at {address:#x}: that is {offset} bytes into an allocation of {}",
            request.bytes
        )));
    }
    // SAFETY: the range lies in the block.
    Ok((
        unsafe { Buffer::untracked(device, start.plus(offset), bytes, Box::new(block)) },
        request.kind,
    ))
}

/// Ends the raw allocation that starts at `address`, and returns its block.
pub(crate) fn take_raw(device: &Device, address: usize) -> Result<Arc<Block>> {
    if let Some(block) = device.raw.remove(address) {
        return Ok(block);
    }
    let start = device.raw.around(address).map(|(allocation, _)| allocation.start.address);
    Err(match start {
        Some(start) => ErrorKind::InvalidArgument.because(format!(
            "cannot free {address:#x}: it is {} bytes into the allocation at {start:#x}",
            address - start
        )),
        None => refuse_raw(device, "free", address),
    })
}

fn refuse_raw(device: &Device, verb: &str, address: usize) -> Error {
    let problem = match find_raw(address).next() {
        Some((owner, _)) => format!("it belongs to another device, {}", owner.name()),
        None => "it is in no raw allocation, or in one that is already freed".into(),
    };
    ErrorKind::InvalidArgument
        .because(format!("cannot {verb} {address:#x} on {}: {problem}", device.name()))
}
