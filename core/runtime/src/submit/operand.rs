//! Which copy of each array a command works on.

use std::sync::Arc;

use crate::driver::{Advice, Sharing, Space};
use crate::execute::{Device, Kind, Use, View};
use crate::graph::Access;

/// An array whose use the user declares: one that a kernel reaches through stored pointers, or
/// that a host task is given.
#[derive(Clone, Copy)]
pub struct Indirect<'a> {
    /// The array.
    pub view: View<'a>,
    /// Whether it may be written.
    pub writes: bool,
}

impl<'a> Indirect<'a> {
    pub(super) fn access(&self) -> Access {
        if self.writes { Access::Update } else { Access::Read }
    }

    pub(super) fn on(&self, device: &Arc<Device>) -> Operand<'a> {
        Operand::fixed(device, self.view, self.access())
    }

    /// Those of some arrays that are not empty, as `device` uses them.
    pub(super) fn operands<'i>(
        arrays: impl IntoIterator<Item = &'i Self>,
        device: &Arc<Device>,
    ) -> Vec<Operand<'a>>
    where
        'a: 'i,
    {
        let used = arrays.into_iter().filter(|array| array.view.bytes() > 0);
        used.map(|array| array.on(device)).collect()
    }
}

/// A view as one command uses it.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub(super) view: View<'a>,
    pub(super) access: Access,
    pub(super) mirrored: bool,
    /// Whether the caller holds a borrow for this use, which rules out a conflicting guard.
    pub(super) borrowed: bool,
    /// See [`Use::is_elided`].
    pub(super) is_elided: bool,
}

impl<'a> Operand<'a> {
    /// The view, in the copy that always exists.
    pub(super) fn home(view: View<'a>, access: Access) -> Self {
        Self { view, access, mirrored: false, borrowed: true, is_elided: false }
    }

    /// The view, where its address on `device` points. No advice changes that.
    pub(super) fn fixed(device: &Arc<Device>, view: View<'a>, access: Access) -> Self {
        let mirrored = view.bytes() > 0 && view.storage.is_mirrored_on(device);
        Self { mirrored, ..Self::home(view, access) }
    }

    /// The view, wherever the kernels of `device` would find it.
    pub(super) fn on(device: &Arc<Device>, view: View<'a>, access: Access) -> Self {
        let stays_home = view.storage.advice() == Advice::PreferHost
            && device.info().sharing == Sharing::Discrete
            && view.storage.is_allocated_by(device);
        if stays_home { Self::home(view, access) } else { Self::fixed(device, view, access) }
    }

    /// The destination of a copy or a fill. That of a host array is its home, even if it has a mirror.
    pub(super) fn target(device: &Arc<Device>, view: View<'a>) -> Self {
        match view.storage.kind {
            Kind::Shared => Self::on(device, view, Access::Overwrite),
            _ => Self::home(view, Access::Overwrite),
        }
    }

    pub(super) fn to_use(self) -> Use {
        let Self { view, access, mirrored, is_elided, .. } = self;
        Use { storage: view.storage.clone(), range: view.range(), access, mirrored, is_elided }
    }

    /// Whether what it writes is to be sent home at once.
    pub(super) fn writes_through(&self) -> bool {
        self.mirrored && self.access.writes() && self.view.storage.advice() == Advice::ReadMostly
    }

    pub(super) fn space(&self) -> Space {
        if self.mirrored { Space::Device } else { self.view.storage.home().space }
    }
}
