//! Which device can reach an array, and who runs a copy or a fill.

use std::sync::Arc;

use super::{Device, Kind, Storage, View};
use crate::driver::{Sharing, Space};
use crate::support::Result;

/// Says what is wrong, if kernels of `device` cannot reach the array.
pub(crate) fn check_device(view: View<'_>, device: &Arc<Device>) -> Result<(), String> {
    if view.storage.kind == Kind::Shared || Arc::ptr_eq(view.device(), device) {
        return Ok(());
    }
    Err(format!(
        "belongs to {}; copy it to an array of this device, or use a `SharedArray`",
        view.device().name()
    ))
}

/// Whether the driver of `device` must not be given the home of `storage`, so that the host has to
/// copy it. A driver that shares its own allocations with the host need not accept any others.
pub(crate) fn is_foreign(storage: &Storage, device: &Arc<Device>) -> bool {
    device.info().sharing == Sharing::Allocations && !storage.is_allocated_by(device)
        || storage.is_of_another_context(device)
}

/// A stream of a device, or the host's own threads.
pub(crate) type Runner<'a> = (Option<&'a Arc<Device>>, usize);

/// Who runs a copy or a fill with operands in these spaces: a stream of `device`, which is
/// `compute_stream` unless it crosses the bus, or the host's own threads.
pub(crate) fn route<'a>(
    device: &'a Arc<Device>,
    compute_stream: usize,
    spaces: &[Space],
) -> Runner<'a> {
    let info = device.info();
    match spaces {
        [Space::Host] | [Space::Host, Space::Host] if info.sharing <= Sharing::Discrete => {
            (None, 0)
        }
        [Space::Host, Space::Device] if info.copy_streams > 0 => {
            (Some(device), info.compute_streams)
        }
        [Space::Device, Space::Host] if info.copy_streams > 0 => (Some(device), info.streams() - 1),
        _ => (Some(device), compute_stream),
    }
}
