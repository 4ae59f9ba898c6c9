//! The ways to get data to a kernel and back.

use usm::{Device, raw};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Strategy {
    PlainCopy,
    StagedCopy,
    PinnedCopy,
    HostInPlace,
    Shared,
    DriverShared,
    DriverPrefetch,
}

impl Strategy {
    pub(super) const ALL: [Self; 7] = [
        Self::PlainCopy,
        Self::StagedCopy,
        Self::PinnedCopy,
        Self::HostInPlace,
        Self::Shared,
        Self::DriverShared,
        Self::DriverPrefetch,
    ];

    /// Which to advise among those that are equally fast: the easiest to write comes first.
    pub(super) const BY_EASE: [Self; 7] = [
        Self::Shared,
        Self::StagedCopy,
        Self::HostInPlace,
        Self::PinnedCopy,
        Self::PlainCopy,
        Self::DriverShared,
        Self::DriverPrefetch,
    ];

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::PlainCopy => "plain copy",
            Self::StagedCopy => "staged copy",
            Self::PinnedCopy => "pinned copy",
            Self::HostInPlace => "host in place",
            Self::Shared => "shared",
            Self::DriverShared => "driver shared",
            Self::DriverPrefetch => "driver prefetch",
        }
    }

    /// What a program of this style uses. It reads on from "use".
    pub(super) fn summary(self) -> &'static str {
        match self {
            Self::PlainCopy => "a Vec and a DeviceArray, with staging off",
            Self::StagedCopy => "a Vec and a DeviceArray, with upload and download",
            Self::PinnedCopy => "a HostArray and a DeviceArray",
            Self::HostInPlace => "a HostArray in place",
            Self::Shared => "a SharedArray",
            Self::DriverShared => "a shared allocation of usm::raw",
            Self::DriverPrefetch => "a shared allocation of usm::raw, with prefetches",
        }
    }

    /// Why the device lacks it, if it does.
    pub(super) fn absence(self, device: &Device) -> Option<String> {
        let is_raw = matches!(self, Self::DriverShared | Self::DriverPrefetch);
        (is_raw && !raw::offers(device, raw::Kind::Shared)).then(|| match device.backend() {
            "cuda" => "usm uses no managed memory".into(),
            _ => format!("the device has none in its memory mode ({})", device.memory_mode()),
        })
    }

    /// Whether it keeps a second copy of the data, in the device's memory.
    pub(super) fn has_device_copy(self, shared_is_mirrored: bool) -> bool {
        match self {
            Self::PlainCopy | Self::StagedCopy | Self::PinnedCopy => true,
            Self::HostInPlace => false,
            Self::Shared | Self::DriverShared | Self::DriverPrefetch => shared_is_mirrored,
        }
    }
}
